"""A file's definitions, statements, imports and tests, whatever its language."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tree_sitter import Node

from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.imports import Import
from ratchet_repo.syntax.base.outline import Unit, walk
from ratchet_repo.syntax.base.trees import ancestors, descendants
from ratchet_repo.syntax.languages import LANGUAGES, family_of, parse, syntax_of

_GUARDS = ("try_statement", "if_statement", "with_statement")
# Languages borrow each other's words, so all are looked for in each.
_CONCURRENT = re.compile(
    rf"\b(?:{'|'.join(s.concurrency for s in LANGUAGES if s.concurrency)})\b|[._]lock\b"
)


def units_in(path: str, text: str, into_functions: bool = True) -> tuple[Unit, ...]:
    return syntax_of(path).units(path, text, into_functions)


def functions_in(snapshot: Snapshot, path: str) -> list[Unit]:
    """Functions and methods, without those nested in another function."""
    units = units_in(path, snapshot.text(path)) if family_of(path) else ()
    return [unit for unit in walk(units) if unit.kind == "function"]


def changed_functions(snapshot: Snapshot, path: str) -> list[Unit]:
    changed = snapshot.changed_lines(path)
    units = (unit for unit in functions_in(snapshot, path) if not unit.is_test)
    return [unit for unit in units if any(line + 1 in changed for line in unit.lines)]


def statements_in(snapshot: Snapshot, path: str) -> list[range]:
    """Each executable statement's own lines, from 1."""
    return list(_statements(path, snapshot.text(path)))


@lru_cache(maxsize=64)
def _statements(path: str, text: str) -> tuple[range, ...]:
    return tuple(syntax_of(path).statements(path, text))


def function_of_test(snapshot: Snapshot, test: str) -> Unit | None:
    """None for one that is inherited or generated."""
    path, *names = test.split("::")
    return syntax_of(path).tests.function_named(functions_in(snapshot, path), names)


def imports_in(path: str, text: str) -> list[Import]:
    """At any depth."""
    return imports_among(path, descendants(parse(path, text)))


def imports_among(path: str, nodes: Iterable[Node]) -> list[Import]:
    read = syntax_of(path).imports.written_in
    return [
        Import(module, names, node.start_point.row + 1, _is_guarded(node))
        for node in nodes
        for module, names in read(node)
    ]


def concurrency_words(line: str) -> list[str]:
    return [word.lstrip("._") for word in _CONCURRENT.findall(line)]


def _is_guarded(node: Node) -> bool:
    return any(parent.type in _GUARDS for parent in ancestors(node))
