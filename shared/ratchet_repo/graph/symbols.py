"""A change by symbol: the functions and classes that it adds, removes or alters."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ratchet.contracts.reviews import Change, Symbol
from ratchet_repo.graph.index import Graph
from ratchet_repo.projects.file_roles import is_test
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import split_lines
from ratchet_repo.syntax.base.outline import walk
from ratchet_repo.syntax.languages import family_of, syntax_of
from ratchet_repo.syntax.statements import running_statements
from ratchet_repo.syntax.structure import units_in


class _Definition(NamedTuple):
    header: str  # Without spacing, which a formatter may change.
    body: list[str]  # Empty for a class, whose members speak for themselves.
    is_public: bool


def changed_symbols(state: Snapshot, graph: Graph) -> Iterator[Symbol]:
    """`graph` is the base's. Tests are left out, and so are a new or removed class's members."""
    sources = [path for path in state.changes if family_of(path) and not is_test(state, path)]
    moves = {new: old for new, old in state.moves.items() if new in sources and old in sources}
    for path in (path for path in sources if path not in moves.values()):
        before = dict(_definitions(state.base, moves.get(path, path)))
        after = dict(_definitions(state, path))
        imported = _imported(state, path)
        for other in sources if imported.intersection(name for name, _ in before) else ():
            moved = _definitions(state, other)  # What is imported back is still here for its users.
            after = {
                k: d for k, d in moved if k in before and k[0].split(".")[0] in imported
            } | after
        whole = {name for name, _ in before.keys() ^ after.keys()}
        for name, variant in {**after, **before}:
            old, new = before.get((name, variant)), after.get((name, variant))
            if (change := _change(old, new)) and name.rpartition(".")[0] not in whole:
                yield Symbol(
                    path=path,
                    name=name,
                    change=change,
                    is_public=any(side and side.is_public for side in (old, new)),
                    users=_users(graph, path, name) if change in ("removed", "signature") else (),
                )


def _imported(state: Snapshot, path: str) -> set[str]:
    statements = running_statements(path, state.text(path))
    bound = {binding.name for statement in statements for binding in statement.bindings}
    passed_on = (s.words for s in statements if {"export", "from"} <= {*s.words} and not s.blocks)
    return bound.union(*passed_on)


def changed_names(path: str, before: str, after: str) -> set[str]:
    """Of all that a file defines, constants included. A class changes with its members."""

    def definitions(text: str) -> set[tuple[str, ...]]:
        lines, units = split_lines(text), walk(units_in(path, text, into_functions=False))
        return {(u.qualified, *u.of(lines)) for u in units if u.names and u.kind != "import"}

    return {name for name, *_ in definitions(before) ^ definitions(after)}


def _change(old: _Definition | None, new: _Definition | None) -> Change | None:
    if not (old and new):
        return "added" if new else "removed"
    return "signature" if old.header != new.header else "body" if old.body != new.body else None


def _definitions(snapshot: Snapshot, path: str) -> Iterator[tuple[tuple[str, str], _Definition]]:
    lines, syntax = snapshot.lines(path), syntax_of(path)
    pending = [(unit, True) for unit in units_in(path, snapshot.text(path), into_functions=False)]
    for unit, is_reachable in pending:
        if not (unit.is_definition and unit.names) or unit.is_test:
            continue
        header = "\n".join(lines[unit.lines.start : max(unit.body, unit.lines.start + 1)])
        header = re.sub(r"\{[^\n)]*$", "", header) if syntax.block_end else header
        is_public = is_reachable and syntax.is_public(unit, header)
        body = unit.of(lines) if unit.kind == "function" else []
        compact = re.sub(r",(?=[)\]])", "", "".join(header.split()))
        yield (unit.qualified, unit.variant), _Definition(compact, body, is_public)
        if unit.kind == "class":
            pending += [(member, is_public or syntax.has_impl_blocks) for member in unit.members]


def _users(graph: Graph, path: str, name: str) -> tuple[str, ...]:
    """The files that import this one and mention the name."""
    parts = name.split(".")
    word = parts[0] if parts[-1] in ("__init__", "constructor") else parts[-1]
    return tuple(
        sorted({user for user in graph.users(path) if word in graph.files[user].references})
    )
