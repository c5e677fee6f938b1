"""Node's toolchain, and how node_modules is lent to a copy."""

import os
import re
import shutil
from collections.abc import Mapping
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
_PACKAGE = re.compile(r"(@[\w.-]+/)?\w[\w.-]*")
_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".ratchet")


@dataclass(frozen=True)
class NodeModules(Mount):
    """Tools write caches into node_modules, so a copy gets a real folder of links to this one."""

    folder: str  # The one that has the node_modules.
    local: tuple[tuple[str, str], ...] = ()  # The names and folders of dependencies on a path.

    @classmethod
    def at(cls, folder: str, source: Path, local: Mapping[str, str]) -> Self:
        return cls(str(Path(folder, "node_modules", _LENT)), source, folder, tuple(local.items()))

    def prepare(self, copy: Path) -> None:
        links = copy / self.folder / "node_modules"
        if not os.path.lexists(links) and links.parent.resolve() == links.parent:
            (links / _LENT).mkdir(parents=True)
            _link_entries(self.source, links, Path(_LENT))
            for name, home in self.local:  # Some managers copy these, and would hide a patch.
                if _PACKAGE.fullmatch(name) and (link := links / name).is_symlink():
                    link.unlink()
                    link.symlink_to(os.path.relpath(copy / home, link.parent))


def _link_entries(source: Path, links: Path, lent: Path) -> None:
    for entry in os.scandir(source):
        link = links / entry.name
        if entry.is_symlink():  # A workspace's link must lead to the copy's own package.
            link.symlink_to(Path(entry).readlink())
        elif (entry.name.startswith("@") or entry.name == ".bin") and entry.is_dir():
            link.mkdir()
            _link_entries(Path(entry), link, ".." / lent / entry.name)
        elif source.name == ".bin" and entry.is_file():  # A shim finds its program from its place.
            shutil.copy(entry, link)
        elif entry.name not in _CACHES:
            link.symlink_to(lent / entry.name)
