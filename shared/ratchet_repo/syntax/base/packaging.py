"""How a language's projects are found, and what their manifests say."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from types import MappingProxyType
from typing import Any, NamedTuple

from ratchet.contracts.findings import Gate
from ratchet_repo.paths import folder_of, folders_above, name_of
from ratchet_repo.snapshot import Snapshot

ALWAYS = {"": ""}


class Tool(NamedTuple):
    """A formatter, linter, type checker or test runner that a project may use."""

    gate: Gate
    signs: Mapping[str, str]  # Globs for files, and what one of them says if the tool is in use.
    is_opaque: bool = False  # A script that gives an exit status, and no test's own result.


class Code(NamedTuple):
    """What a repository has of one language."""

    marked: set[str]  # The folders that have a manifest.
    files: list[str]
    test_modules: list[str]


class Packaging:
    """A language's manifests, locks and tools. With no `markers`, it has no projects."""

    markers: tuple[str, ...] = ()  # Files that make a project of their folder.
    tools: Mapping[str, Tool] = MappingProxyType({})  # By the name of its checker or runner.
    builds: Mapping[str, str] = MappingProxyType({})  # Tools that are only named, by their file.
    program_folders: tuple[str, ...] = ()  # Where a project keeps the programs that it installs.

    osv_name = ""  # Of the registry. The security gate reads the next two.
    manifests: tuple[str, ...] = ()
    locks: tuple[str, ...] = ()

    # Globs for names in lower case.
    declarations: tuple[str, ...] = ()  # Files that have a say in the dependencies.
    tool_configs: tuple[str, ...] = ()  # Files that configure a gate, from end to end.
    tool_config_folders: tuple[str, ...] = ()
    hooks = ""  # A pattern for paths that a runner would load unasked, or in place of its own code.

    def project_folders(self, snapshot: Snapshot, code: Code) -> list[str]:
        return sorted(code.marked)

    def has_tests(self, tests: Sequence[str], modules: Sequence[str]) -> bool:
        """`tests` has all that exists for a project's tests, and `modules` those named as tests."""
        return bool(tests)

    def tools_of(self, snapshot: Snapshot, folder: str, tests: Sequence[str]) -> list[str]:
        return self.tools_shown(snapshot, [folder])

    def tools_shown(self, snapshot: Snapshot, folders: Sequence[str]) -> list[str]:
        """Those with a sign in one of these folders."""
        files = [path for path in snapshot.paths if folder_of(path) in folders]

        def says(name: str, pattern: str) -> bool:
            named = (path for path in files if fnmatchcase(name_of(path), name))
            return not name or any(
                not pattern or re.search(pattern, snapshot.text(p), re.M) for p in named
            )

        return [
            name
            for name, tool in self.tools.items()
            if any(map(says, tool.signs, tool.signs.values()))
        ]

    def is_dependency_list(self, path: str) -> bool:
        """For a manifest that has no fixed name."""
        return False

    def locks_of(self, manifest: str) -> Sequence[str]:
        """The names of the files that may pin what it declares."""
        return self.locks

    def dependency_names(self, snapshot: Snapshot, path: str) -> set[str]:
        """Empty for a file that is not one of this language's manifests."""
        return set()

    def providers(self, module: str) -> Sequence[str]:
        """Other names under which an imported module may be declared."""
        return ()

    def stub_providers(self, module: str) -> Sequence[str]:
        """The packages that declare only its types."""
        return ()

    def migrations(self, snapshot: Snapshot, folder: str) -> list[str]:
        """The shell commands with which a package's test script readies its database."""
        return []

    def gate_settings(self, snapshot: Snapshot, path: str) -> dict[str, Any]:
        """The parts of a manifest that belong to the gates. Empty for any other file."""
        return {}


def outermost(folders: set[str]) -> list[str]:
    return sorted(f for f in folders if not f or folders.isdisjoint(folders_above(f)))
