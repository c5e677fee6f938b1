"""What each file defines, mentions and imports, kept by its content."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from sys import intern
from typing import NamedTuple, Self

from ratchet.interruption import stop_if_interrupted
from ratchet_repo.file_names import INSTALLED
from ratchet_repo.graph.cache import Cache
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
_MOST_SINGLE = 200  # After so many, it is quicker to fetch all at once.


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


class Files(Mapping[str, Facts]):
    """A snapshot's source files. The facts of each are fetched when they are first wanted."""

    def __init__(self, snapshot: Snapshot, cache_folder: Path) -> None:
        self._snapshot, self._cache = snapshot, Cache(cache_folder / _CACHE_FILE)
        self._loaded: dict[str, Facts] = {}
        base, changes = snapshot.base, snapshot.changes
        self._keys = base.recalled("source files", lambda: _keys(base, base.paths))
        if changes:
            kept = {path: key for path, key in self._keys.items() if path not in changes}
            self._keys = dict(sorted((kept | _keys(snapshot, changes)).items()))

    def __getitem__(self, path: str) -> Facts:
        if path not in self._loaded:
            self._load(self._keys if len(self._loaded) >= _MOST_SINGLE and path in self else [path])
        return self._loaded[path]

    def __contains__(self, path: object) -> bool:
        return path in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def _load(self, paths: Iterable[str]) -> None:
        keys = {path: self._keys[path] for path in paths if path not in self._loaded}
        stored = self._cache.get(keys.values())
        unread = {key: path for path, key in keys.items() if key not in stored}
        fresh = {
            key: json.dumps(Facts.read(path, self._snapshot.text(path)), default=sorted)
            for key, path in unread.items()
        }
        if fresh:
            self._cache.put(fresh)
        for path, key in keys.items():
            stop_if_interrupted()
            self._loaded[path] = Facts.loads(stored.get(key) or fresh[key])


def _keys(snapshot: Snapshot, paths: Iterable[str]) -> dict[str, str]:
    found = digests(snapshot, filter(family_of, paths))
    return {path: f"{suffix_of(path)} {is_test_module(path):d} {digest}" for path, digest in found}


def digests(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Of those files that are neither installed, nor links, nor too large to be hand-written."""
    for path in paths:
        if INSTALLED.isdisjoint(path.split("/")) and snapshot.is_small(path):
            yield path, hashlib.sha256(snapshot.read(path) or b"").hexdigest()
