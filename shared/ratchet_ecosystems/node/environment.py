"""Node's toolchain, and how node_modules is lent to a copy."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ratchet_ecosystems.base.environment import Mount
from ratchet_ecosystems.base.toolchains import Toolchain

NODE = Toolchain(
    "node",
    "Node.js",
    ("node", "-p", "path.join(process.execPath, '../..')"),
    "node -p \"'node ' + process.versions.node\"",
    {},
)
_LENT = ".ratchet/node_modules"
_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".ratchet")


@dataclass(frozen=True)
class NodeModules(Mount):
    """Tools write caches into node_modules, so a copy gets a real folder of links to this one."""

    folder: str  # The one that has the node_modules.

    @classmethod
    def at(cls, folder: str, source: Path) -> Self:
        return cls(str(Path(folder, "node_modules", _LENT)), source, folder)

    def prepare(self, copy: Path) -> None:
        links = copy / self.folder / "node_modules"
        if not os.path.lexists(links) and links.parent.resolve() == links.parent:
            (links / _LENT).mkdir(parents=True)
            _link_entries(self.source, links, Path(_LENT))


def _link_entries(source: Path, links: Path, lent: Path) -> None:
    for entry in os.scandir(source):
        link = links / entry.name
        if entry.is_symlink():  # A workspace's link must lead to the copy's own package.
            link.symlink_to(Path(entry).readlink())
        elif entry.name.startswith("@") and entry.is_dir():
            link.mkdir()
            _link_entries(Path(entry), link, ".." / lent / entry.name)
        elif entry.name not in _CACHES:
            link.symlink_to(lent / entry.name)
