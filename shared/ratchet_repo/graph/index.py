"""The code graph: which files import which, and which tests reach them."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from ratchet.interruption import stop_if_interrupted
from ratchet_repo.file_names import is_prose
from ratchet_repo.graph.facts import Facts, Files
from ratchet_repo.graph.resolve import Resolver
from ratchet_repo.paths import folder_of, name_of
from ratchet_repo.projects.file_roles import is_configuration
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of, syntax_of

_ANY = "*"
_FOLDERS_OWN = ("index", "__init__", "mod", "lib", "main")  # An import need not name these.


class Graph:
    """Reads the whole repository only when it is first asked something, and once for each base."""

    def __init__(self, snapshot: Snapshot, cache_folder: Path) -> None:
        self.snapshot = snapshot
        self.resolver = Resolver(snapshot)
        self.cache_folder = cache_folder

    @cached_property
    def files(self) -> Mapping[str, Facts]:
        return Files(self.snapshot, self.cache_folder)

    @cached_property
    def imported(self) -> Mapping[str, tuple[str, ...]]:
        """For each file, the repository's files that it imports."""
        state = self.snapshot
        if not state.changes:
            return state.recalled("imports", lambda: self._resolved(self.files))
        base = Graph(state.base, self.cache_folder)
        if (due := base.redirected_by(state)) is None:
            return self._resolved(self.files)
        kept = {path: found for path, found in base.imported.items() if path not in state.changes}
        return kept | self._resolved(p for p in (*due, *state.changes) if p in self.files)

    def redirected_by(self, state: Snapshot) -> set[str] | None:
        """The files whose imports could mean something else with these changes. None for any."""
        if any(is_configuration(p) or not (family_of(p) or is_prose(p)) for p in state.changes):
            return None
        moved = [path for path in state.changes if state.has(path) != self.snapshot.has(path)]
        stems = {name_of(path).partition(".")[0] for path in moved}
        if not stems.isdisjoint(_FOLDERS_OWN):
            return None
        users = {user for path in moved for user in self._importers.get(path, ())}
        words = {*stems, *(part for path in moved for part in self._scopes(path)), _ANY}
        spelt = self.snapshot.recalled("import words", self._words).items() if moved else ()
        return users | {path for path, text in spelt if any(word in text for word in words)}

    def _scopes(self, path: str) -> list[str]:
        """The names of those folders above it that an import could stand for."""
        parts = path.split("/")[:-1]
        folders = ("/".join(parts[: depth + 1]) for depth in range(len(parts)))
        homes = self.snapshot.recalled("folders", lambda: set(map(folder_of, self.snapshot.paths)))
        is_scope = syntax_of(path).folder_is_scope or syntax_of(path).imports.name_folders
        return [name_of(folder) for folder in folders if is_scope or folder not in homes]

    def _words(self) -> dict[str, str]:
        """An import that finds nothing, or has no name in it, could come to mean any file."""

        def spelt(path: str) -> Iterable[str]:
            stop_if_interrupted()
            for item in self.files[path].imports:
                is_open = self.resolver.targets(path, item) is None
                yield _ANY * (is_open or not re.search(r"\w", item.module + "".join(item.names)))
                yield from (item.module, *(name for name in item.names if name != _ANY))

        return {path: " ".join(spelt(path)) for path in self.files}

    def _resolved(self, paths: Iterable[str]) -> dict[str, tuple[str, ...]]:
        def targets(path: str) -> tuple[str, ...]:
            stop_if_interrupted()
            found = (self.resolver.targets(path, item) for item in self.files[path].imports)
            return tuple(sorted({target for some in found for target in some or ()}))

        return {path: targets(path) for path in paths}

    def impacted_tests(self, changed: Collection[str]) -> list[str]:
        """The files with tests that can reach these files, the nearest first."""
        return [path for path in self.users_of(changed) if self.files.get(path, Facts()).tests]

    def users_of(self, changed: Collection[str]) -> Collection[str]:
        """These files and all that can reach them, the nearest first."""
        seen, ring = dict.fromkeys(changed), list(changed)
        while ring:
            ring = sorted({user for path in ring for user in self.users(path)} - seen.keys())
            seen |= dict.fromkeys(ring)
        return seen

    def users(self, path: str) -> Iterable[str]:
        yield from self._importers.get(path, ())
        if syntax_of(path).folder_is_scope and path in self.files:
            names = {name.rpartition(".")[2] for name in self.files[path].definitions}
            for other in self._packages[_package_of(path)]:
                if not names.isdisjoint(self.files[other].references):
                    yield other

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path, targets in self.imported.items():
            for target in targets:
                found.setdefault(target, []).append(path)
        return found

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.files:
            found.setdefault(_package_of(path), []).append(path)
        return found


def _package_of(path: str) -> str:
    return folder_of(path).replace("src/test/", "src/main/")
