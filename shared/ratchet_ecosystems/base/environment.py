"""A project together with the toolchain and dependencies that run it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ratchet_repo.paths import folders_above, joined
from ratchet_repo.projects.probe import Project
from ratchet_repo.syntax.languages import LANGUAGES
from ratchet_sandbox.protocol import Server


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
    title: str = ""  # Of a step that is Ratchet's own, and that no setting replaces.
    reads_tests: bool = True

    def __str__(self) -> str:
        return (self.title or f"`{self.run}`") + (f" in {self.folder}" if self.folder else "")


@dataclass(frozen=True)
class Environment(Project):
    """The programs, variables and mounts that a project's commands get."""

    versions: Mapping[str, str] = field(default_factory=dict)  # Of what is installed, by name.
    programs: tuple[Path, ...] = ()  # Host folders for PATH.
    readable: tuple[Path, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    # Only for an installer's commands that fetch. They may hold credentials.
    fetching: Mapping[str, str] = field(default_factory=dict, repr=False)
    mounts: tuple[Mount, ...] = ()
    build: tuple[Step, ...] = ()  # What they make is in every copy, made from that copy's files.
    release: str = ""  # Of the language, as the `version` setting takes it.
    variables: Mapping[str, str] = field(default_factory=dict)  # The project's own part of `env`.
    installer: str = ""  # How its dependencies came to be there, for a person.
    installed_in: Path | None = field(default=None, repr=False)  # Unless they are the user's own.
    services: tuple[Server, ...] = ()  # For test commands alone, as the migrations are.
    migrations: tuple[Step, ...] = ()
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

    def is_in_scope(self, tool: str, path: str) -> bool:
        """Whether the project holds this file to this checker's rules."""
        return True

    def furnish(self, copy: Path) -> None:
        """Ready a fresh copy for the project's tools."""
        for mount in self.mounts:
            mount.prepare(copy)
