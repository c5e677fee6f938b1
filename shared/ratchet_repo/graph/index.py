"""The code graph: what each file defines, mentions and imports, and which tests reach it."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from sys import intern
from typing import NamedTuple, Self

from ratchet_repo.file_names import INSTALLED
from ratchet_repo.graph.cache import Cache
from ratchet_repo.graph.resolve import Resolver
from ratchet_repo.paths import folder_of
from ratchet_repo.projects.file_roles import is_test_module, reads_as_generated
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.imports import Import
from ratchet_repo.syntax.base.outline import walk
from ratchet_repo.syntax.base.trees import suffix_of
from ratchet_repo.syntax.languages import family_of, syntax_of
from ratchet_repo.syntax.names import Name, names_among
from ratchet_repo.syntax.queries import captures_in
from ratchet_repo.syntax.structure import imports_among, units_in

_CACHE_FILE = "graph-2.db"  # A new number whenever the facts for the same text would differ.


class Facts(NamedTuple):
    """What one file defines, mentions and imports."""

    definitions: tuple[str, ...] = ()  # Qualified names.
    tests: tuple[str, ...] = ()
    references: frozenset[str] = frozenset()
    imports: tuple[Import, ...] = ()
    names: tuple[Name, ...] = ()  # Every declaration, down to local variables.
    is_generated: bool = False

    @classmethod
    def read(cls, path: str, text: str) -> Self:
        outer = walk(units_in(path, text, into_functions=False))
        units = [unit for unit in outer if unit.names and unit.kind != "import"]
        is_test, in_module = syntax_of(path).tests.is_test, is_test_module(path)
        marked = (unit for unit in units if is_test(unit, in_module))
        tests = [unit for unit in marked if unit.kind == "function"]
        captures = captures_in(path, text)
        statements = sorted(captures.get("import", ()), key=lambda node: node.start_byte)
        mentioned = {node.text or b"" for node in captures.get("reference", ())}
        return cls(
            tuple(unit.qualified for unit in units if not unit.is_test),
            tuple(unit.qualified for unit in tests),
            frozenset(name.decode(errors="replace") for name in mentioned),
            tuple(imports_among(path, statements)),
            tuple(names_among(path, captures, {unit.names[0] for unit in tests})),
            reads_as_generated(text),
        )

    @classmethod
    def loads(cls, stored: str) -> Self:
        definitions, tests, references, imports, names, is_generated = json.loads(stored)
        return cls(
            tuple(definitions),
            tuple(tests),
            frozenset(map(intern, references)),
            tuple(Import(module, tuple(taken), *rest) for module, taken, *rest in imports),
            tuple(Name(intern(text), role, line) for text, role, line in names),
            is_generated,
        )


class Graph:
    """Reads the whole repository only when it is first asked something."""

    def __init__(self, snapshot: Snapshot, cache_folder: Path) -> None:
        self.snapshot = snapshot
        self.resolver = Resolver(snapshot)
        self.cache_folder = cache_folder

    @cached_property
    def files(self) -> dict[str, Facts]:
        cache, keys = Cache(self.cache_folder / _CACHE_FILE), dict(self._keys())
        stored = cache.get(keys.values())
        unread = {key: path for path, key in keys.items() if key not in stored}
        fresh = {
            key: json.dumps(Facts.read(path, self.snapshot.text(path)), default=sorted)
            for key, path in unread.items()
        }
        cache.put(fresh)
        return {path: Facts.loads(stored.get(key) or fresh[key]) for path, key in keys.items()}

    @cached_property
    def imported(self) -> dict[str, set[str]]:
        """For each file, the repository's files that it imports."""
        return {
            path: {t for item in facts.imports for t in self.resolver.targets(path, item) or ()}
            for path, facts in self.files.items()
        }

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

    def _keys(self) -> Iterator[tuple[str, str]]:
        for path, digest in digests(self.snapshot, filter(family_of, self.snapshot.paths)):
            yield path, f"{suffix_of(path)} {is_test_module(path):d} {digest}"


def digests(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Of those files that are neither installed, nor links, nor too large to be hand-written."""
    for path in paths:
        if INSTALLED.isdisjoint(path.split("/")) and snapshot.is_small(path):
            yield path, hashlib.sha256(snapshot.read(path) or b"").hexdigest()


def _package_of(path: str) -> str:
    return folder_of(path).replace("src/test/", "src/main/")
