"""What a file imports, and which of the repository's files that means."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tree_sitter import Node

from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.files import FileIndex

Written = Iterator[tuple[str, tuple[str, ...]]]
"""The modules in one statement, each with the names that are taken from it."""


Forbids = Callable[[str, str], bool]
"""Takes the importing file, and the imported one or else the outside package's name."""


class Import(NamedTuple):
    """One module that a file imports."""

    module: str  # As written.
    names: tuple[str, ...]  # What a Python `from` import takes from it.
    line: int
    optional: bool  # Under a `try` or an `if`, so it may be meant for another environment.


class ImportRule(NamedTuple):
    """A rule on imports that a repository declares."""

    name: str
    forbids: Forbids


class Imports:
    """One language's imports. An instance resolves them within one snapshot."""

    name_folders = False  # An import means all of a folder's files, and none in particular.
    line_form = ""  # Where each module gets a line of its own: that line, with {} for the module.

    def __init__(self, files: FileIndex, packages: Callable[[], Mapping[str, str]]) -> None:
        """`packages` gives every language's named packages: one may be built for another."""
        self.files, self.snapshot, self.packages = files, files.snapshot, packages

    @staticmethod
    def written_in(node: Node) -> Written:
        yield from ()

    @staticmethod
    def rules_in(snapshot: Snapshot, path: str) -> Iterator[ImportRule]:
        """Nothing, unless the file configures one of the language's import linters."""
        yield from ()

    def named_packages(self) -> dict[str, str]:
        """The folder of each of the repository's packages, by the name that imports it."""
        return {}

    def targets(self, path: str, imported: Import) -> list[str] | None:
        """Empty if it comes from outside the repository. None if it should be here, and is not."""
        return []

    def is_internal(self, path: str, imported: Import) -> bool:
        """Whether an import with no targets is the repository's own all the same."""
        return False

    def absent_name(self, path: str, imported: Import) -> str | None:
        """The complaint, if it takes a name that the module surely lacks."""
        return None
