"""The functions to call on both sides, and what their code suggests trying."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from tree_sitter import Node

from ratchet_judge.evidence.changed import Versions, versions_in
from ratchet_judge.evidence.protocol import Change
from ratchet_repo.graph.index import Graph
from ratchet_repo.graph.symbols import changed_names
from ratchet_repo.source import words_in
from ratchet_repo.syntax.base.trees import descendants, text_of
from ratchet_repo.syntax.languages import parse, syntax_of

_MOST_WATCHED = 16
_MOST_FILES = 40
_LONGEST_PIECE = 24


@dataclass
class Hints:
    """The constants and names in the changed code, those of the changed lines first."""

    texts: list[str] = field(default_factory=list)
    numbers: list[float] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Watched:
    """The changed functions first, and then their callers."""

    functions: dict[str, Versions]
    changed: frozenset[str]
    callers: frozenset[str]  # Those that call a changed one themselves.
    callees: dict[str, set[str]]  # Among these, however indirectly.
    hints: Hints
    ignored: frozenset[str]  # The names that only one side has.


def watched_for(
    change: Change, graph: Graph, paths: Sequence[str], edited: Sequence[Versions]
) -> Watched:
    state, is_test = change.state, change.gates.baseline.is_test
    files = [p for p in graph.users_of(paths) if state.has(p) and not is_test(p)][:_MOST_FILES]
    every = [one for path in files for one in versions_in(state, path)]
    known = {one.new.title for one in every} | {one.new.title.partition(".")[0] for one in every}
    values = {n for p in paths for n in changed_names(p, state.base.text(p), state.text(p))} - known
    shorts = {name.rpartition(".")[2] for name in values}
    readers = (one for one in every if one.new.kind != "closure" and one.new.mentions & shorts)
    changed = {one.id: one for one in (*edited, *readers)}
    found, callees = dict(changed), {name: set[str]() for name in changed}
    pending = list(changed.values())
    for callee in pending:
        for one in (one for one in every if _calls(one, callee) and one.new.kind != "closure"):
            callees.setdefault(one.id, set()).update({callee.id, *callees[callee.id]})
            pending += [one] * (one.id not in found and len(pending) < 10 * _MOST_WATCHED)
            found.setdefault(one.id, one)
    tested = {n for path in graph.files if is_test(path) for n in graph.files[path].references}
    ranked = sorted(
        found.values(),
        key=lambda one: (one.id not in changed, known_as(one) not in tested, not one.new.is_public),
    )
    sides = [words_in(map(side.text, paths)) for side in (state.base, state)]
    return Watched(
        {one.id: one for one in ranked[:_MOST_WATCHED]},
        frozenset(changed),
        frozenset(one.id for one in ranked if any(_calls(one, c) for c in changed.values())),
        callees,
        _hints(change, paths, list(changed.values())),
        frozenset(sides[0] ^ sides[1]),
    )


def known_as(one: Versions) -> str:
    is_made = one.new.short_name in syntax_of(one.path).functions.constructors
    return one.new.title.split(".")[-1 - is_made]


def _calls(one: Versions, callee: Versions) -> bool:
    """A method with no parameters may be a property, which is only mentioned."""
    may_be_read = callee.new.kind == "method" and not callee.new.parameters
    return one.id != callee.id and known_as(callee) in (
        one.new.mentions if may_be_read else one.new.calls
    )


def _hints(change: Change, paths: Sequence[str], changed: Sequence[Versions]) -> Hints:
    state, nodes = change.state, list[Node]()
    names = {name for one in changed for f in (one.new, one.old) if f for name in f.mentions}
    for path in paths:
        sides = (state.text(path), state.base.text(state.origin(path)))
        for text, other in (sides, sides[::-1]):
            lines, kept = text.split("\n"), set(other.split("\n"))
            leaves = descendants(parse(path, text))
            nodes += (n for n in leaves if lines[n.start_point.row] not in kept and _is_constant(n))
    functions = [f.node for one in changed for f in (one.new, one.old) if f]
    for path in paths:  # The constants at the top that they read.
        tops = parse(path, state.text(path)).named_children
        functions += (n for n in tops if _defined_by(n) in names)
    nodes += (n for function in functions for n in descendants(function) if _is_constant(n))
    values = [value for node in nodes for value in _values(node)]
    return Hints(
        list(dict.fromkeys(value for value in values if isinstance(value, str))),
        list(dict.fromkeys(value for value in values if not isinstance(value, str))),
        names,
    )


def _defined_by(statement: Node) -> str:
    found = re.match(r"(?:export )?(?:const |let |var )?([\w$]+)[^=\n(]*=", text_of(statement))
    return found[1] if found else ""


def _is_constant(node: Node) -> bool:
    is_note = node.parent and node.parent.type == "expression_statement"
    return node.type in ("string", "regex_pattern", "integer", "float", "number") and not is_note


def constant_of(node: Node) -> str | float | None:
    """Python reads nearly all of the other languages' literals too."""
    with suppress(ValueError, SyntaxError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        value = ast.literal_eval(text_of(node)) if _is_constant(node) else None
        value = value.decode("latin-1") if isinstance(value, bytes) else value
        return value if isinstance(value, str | int | float) else None
    return None


def _values(node: Node) -> Iterator[str | float]:
    """A text may be a pattern, so its words and signs are tried by themselves too."""
    value = text_of(node) if node.type == "regex_pattern" else constant_of(node)
    if isinstance(value, str):
        plain = re.sub(r"\\[a-zA-Z]|\\|\(\?(P?<\w+>|[:=!])", "", value)
        yield from [value] * (0 < len(value) <= _LONGEST_PIECE and node.type == "string")
        if value.count(" ") < 3:  # Otherwise it is a message.
            yield from re.findall(r"\w+|\W", plain)[:_LONGEST_PIECE]
            yield from (*plain[-2:], *map(int, re.findall(r"(?<=[{,])\d{1,4}", value)))
    elif value is not None and abs(value) < 1e30:
        yield value
