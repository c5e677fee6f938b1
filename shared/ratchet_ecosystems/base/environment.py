"""A project together with the toolchain and dependencies that run it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ratchet_ecosystems.python.interpreter import Interpreter
from ratchet_repo.projects.probe import Project

# Tools write caches into node_modules, so the copy gets a real folder of links to the lent one.
_LENT = ".ratchet/node_modules"
_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".ratchet")


@dataclass(frozen=True)
class Environment(Project):
    versions: Mapping[str, str] = field(default_factory=dict)  # Of what is installed, by name.
    programs: tuple[Path, ...] = ()  # Host folders for PATH.
    readable: tuple[Path, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    node_modules: Mapping[str, Path] = field(default_factory=dict)  # By the folder that has it.
    python: Interpreter | None = None
    import_roots: tuple[str, ...] = ()  # Python's, from the repository's root.
    fault: str = ""  # Why nothing can run here.

    @classmethod
    def of(cls, project: Project, **equipment: Any) -> Self:
        return cls(**vars(project), **equipment)

    @property
    def lent(self) -> dict[str, Path]:
        homes = self.node_modules.items()
        return {str(Path(folder, "node_modules", _LENT)): source for folder, source in homes}

    def furnish(self, copy: Path) -> None:
        """Ready a fresh copy for the site's tools."""
        for folder, source in self.node_modules.items():
            links = copy / folder / "node_modules"
            if not os.path.lexists(links) and links.parent.resolve() == links.parent:
                (links / _LENT).mkdir(parents=True)
                _link_entries(source, links, Path(_LENT))
        if self.language == "rust":  # cargo rebuilds only what is newer than its last build.
            for parent, _, names in os.walk(copy / self.folder):
                for name in names:
                    os.utime(Path(parent, name), follow_symlinks=False)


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
