"""A project together with the toolchain and dependencies that run it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ratchet_repo.paths import folders_above, joined
from ratchet_repo.projects.probe import Project
from ratchet_repo.syntax.languages import LANGUAGES


@dataclass(frozen=True)
class Mount:
    """A folder of this machine that is lent, read-only, at a place in each copy."""

    place: str  # From the repository's root.
    source: Path

    def prepare(self, copy: Path) -> None:
        """Make what must surround it in a fresh copy."""


@dataclass(frozen=True)
class Step:
    """A shell command that generates or builds something. It runs with no network."""

    run: str
    folder: str  # From the repository's root.
    ignores: tuple[str, ...] = ()  # The endings of the files that have no say in what it makes.


@dataclass(frozen=True)
class Environment(Project):
    """The programs, variables and mounts that a project's commands get."""

    versions: Mapping[str, str] = field(default_factory=dict)  # Of what is installed, by name.
    programs: tuple[Path, ...] = ()  # Host folders for PATH.
    readable: tuple[Path, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    mounts: tuple[Mount, ...] = ()
    build: tuple[Step, ...] = ()  # What they make is in every copy, made from that copy's files.
    checks: tuple[str, ...] = ()  # The project's shell commands that check by their exit status.
    not_checked: tuple[str, ...] = ()
    fault: str = ""  # Why nothing can run here.

    @classmethod
    def of(cls, project: Project, **equipment: Any) -> Self:
        return cls(**{**vars(project), **equipment})

    @property
    def local_programs(self) -> list[str]:
        """Folders of the copy for PATH, the nearest first. Own commands get every language's."""
        ours = (syntax for syntax in LANGUAGES if self.language in ("", syntax.family))
        names = [name for syntax in ours for name in syntax.packaging.program_folders]
        return [joined(home, name) for home in folders_above(self.outer(".")) for name in names]

    def furnish(self, copy: Path) -> None:
        """Ready a fresh copy for the project's tools."""
        for mount in self.mounts:
            mount.prepare(copy)
