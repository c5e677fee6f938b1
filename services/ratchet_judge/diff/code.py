"""Which of a patch's lines run otherwise than before. Comments, types, layout and moves do not."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ratchet_gates.testing.split import code_text
from ratchet_repo.paths import folder_of, name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import hunks, split_lines
from ratchet_repo.syntax.base.running import Binding
from ratchet_repo.syntax.languages import family_of, syntax_of
from ratchet_repo.syntax.statements import Statement, running_statements
from ratchet_repo.syntax.structure import units_in

_VALUE = re.compile(r'[\d.].*|"\S+|[Tt]rue|[Ff]alse|[<>]=?|[=!]==?|[-+*/%]=?|//|&&|\|\||and|or')
_NO_BEHAVIOUR = re.compile(r"(?i)version|^(require|import|from|export)$")


class OtherValue(NamedTuple):
    """A statement that is the same but for one constant or operator."""

    path: str
    line: int
    old: str
    new: str


@dataclass
class CodeChange:
    """By path, the lines that a test should execute. A file with none changes only as it loads."""

    lines: dict[str, set[int]] = field(default_factory=dict)
    values: list[OtherValue] = field(default_factory=list)


class _Part(NamedTuple):
    """A statement at the top of a file, with all that is inside it."""

    statements: tuple[Statement, ...]
    name: str
    is_private: bool

    @property
    def key(self) -> str:
        return "\n".join(statement.key for statement in self.statements)

    @property
    def words(self) -> set[str]:
        return {word.lstrip('"') for statement in self.statements for word in statement.words}

    @property
    def bindings(self) -> tuple[Binding, ...]:
        return self.statements[0].bindings


def code_change(state: Snapshot, paths: Sequence[str]) -> CodeChange:
    """`paths` are the changed source files."""
    sides = {
        path: (_parts(state.base, state.origin(path)), _parts(state, path))
        for path in paths
        if path not in state.moves.values()
    }
    moved, found = _moved(sides), CodeChange()
    names = {part.name for _, new in sides.values() for part in new if part.key in moved}
    for path, (before, after) in sides.items():
        keys = [{part.key for part in side} for side in (before, after)]
        old = [p for p in before if p.key in keys[1] or not _is_idle(state, p, moved, 0)]
        new = [p for p in after if p.key in keys[0] or not _is_idle(state, p, moved, 1)]
        was = dict(_imports(state, state.base, state.origin(path), old, names))
        now = dict(_imports(state, state, path, new, names))
        has_other_imports = any((was | now)[binding] for binding in was.keys() ^ now.keys())
        lines = _differing(state, path, old, new, found.values)
        if lines is not None or has_other_imports or path in state.modes:
            found.lines[path] = lines or set()
    return found


def _parts(snapshot: Snapshot, path: str) -> list[_Part]:
    text, syntax = code_text(snapshot, path), syntax_of(path)
    units = {n + 1: unit for unit in units_in(path, text, False) for n in unit.lines}
    groups, lines = list[list[Statement]](), split_lines(text)
    for statement in running_statements(path, text):
        groups += [[]] * (not statement.depth)
        groups[-1] = [*groups[-1], statement]
    parts = []
    for group in groups:
        unit = units.get(group[0].line)
        unit = unit if unit and len(unit.names) == 1 and unit.kind != "import" else None
        is_private = unit and not syntax.is_public(unit, lines[group[0].line - 1])
        # A decorator or a call may do anything as the file loads.
        has_effects = any(
            w == "@" or re.match(" (call|new|await)", w)
            for s in group
            if not s.function
            for w in s.words
        )
        parts.append(
            _Part(tuple(group), unit.names[0] if unit else "", bool(is_private) and not has_effects)
        )
    return parts


def _moved(sides: dict[str, tuple[list[_Part], list[_Part]]]) -> set[str]:
    """The definitions that go to another file, and find there all that they need."""

    def bound(parts: list[_Part]) -> set[str]:
        return {name for p in parts for name in (p.name, *(b.name for b in p.bindings)) if name}

    gone: dict[str, set[str]] = {}
    for old, new in sides.values():
        kept, names = {part.key for part in new}, bound(old)
        gone |= {p.key: p.words & names for p in old if p.name and p.key not in kept}
    return {
        part.key
        for old, new in sides.values()
        for part in new
        if part.key in gone and gone[part.key] <= bound(new)
        if all(part.key != other.key for other in old)
    }


def _is_idle(state: Snapshot, part: _Part, moved: set[str], mentions: int) -> bool:
    """Whether it only moves, or is private and has no more mentions than its own."""
    if part.key in moved or not part.is_private:
        return part.key in moved
    word = re.compile(rf"(?<!\w){re.escape(part.name)}(?!\w)")
    files = (p for p in (*state.edited, *sorted(state.tracked - {*state.changes})) if family_of(p))
    count = 0
    return all((count := count + len(word.findall(state.text(p)))) <= mentions for p in files)


def _imports(
    state: Snapshot, side: Snapshot, path: str, parts: list[_Part], moved: set[str]
) -> Iterator[tuple[Binding, bool]]:
    """Each with whether it counts. One that only serves types, or follows a move, does not."""
    used = {word for part in parts if not part.bindings for word in part.words}
    stems = {name_of(p).partition(".")[0] for pair in state.moves.items() for p in pair}
    stems |= {name_of(folder_of(p)) for pair in state.moves.items() for p in pair}
    text, is_facade = side.text(path), name_of(path) in syntax_of(path).facades
    for binding in (binding for part in parts for binding in part.bindings):
        name, mentions = binding.name, re.findall(rf"(?<!\w){re.escape(binding.name)}(?!\w)", text)
        is_for_types = name and name not in used and len(mentions) > 1 and not is_facade
        has_moved = {path, state.origin(path)} & {*state.moves, *state.moves.values()}
        follows = has_moved or not stems.isdisjoint(re.split(r"[./]+", binding.module)[-2:])
        known = binding._replace(module="") if follows and binding.item else binding
        yield known, not (is_for_types or name in moved)


def _differing(
    state: Snapshot, path: str, before: list[_Part], after: list[_Part], values: list[OtherValue]
) -> set[int] | None:
    """None if the two run alike. The order of functions does not count."""

    def statements(parts: list[_Part]) -> list[Statement]:
        return [
            s
            for part in parts
            if not part.bindings and part.key not in same
            for s in part.statements
        ]

    counts = [
        Counter(p.key for p in side if any(s.function for s in p.statements) and p.name)
        for side in (before, after)
    ]
    same = {key for key in counts[0] if counts[0][key] == counts[1][key]}
    old, new = statements(before), statements(after)
    changes = list(hunks([s.key for s in old], [s.key for s in new]))
    edited, lines = state.changed_lines(path), set[int]()
    for removed, added in changes:
        for number in added:
            lines |= (new[number].lines & edited) or {new[number].line}
            body = new[
                number + 1 : number + 2
            ]  # A new header is tried by running what is below it.
            lines |= {s.line for s in body if s.function and not new[number].function}
        if not added and (first := old[removed.start]).function:
            near = [*new[added.start :][:1], *new[: added.start][-1:]]
            lines |= {
                s.line
                for s in sorted(
                    near, key=lambda s: (s.depth, s.branch) != (first.depth, first.branch)
                )[:1]
            }
        if len(removed) == len(added):
            pairs = zip(old[removed.start :], new[added.start : added.stop], strict=False)
            values += (value for pair in pairs if (value := _other_value(path, *pair)))
    return lines if changes else None


def _other_value(path: str, old: Statement, new: Statement) -> OtherValue | None:
    def plain(word: str) -> str:
        return re.sub(r"(?<=[=!]=)=|(?<=\d)_(?=\d)|\.0$|\\", "", word)

    if len(old.words) != len(new.words) or any(map(_NO_BEHAVIOUR.search, new.words[:6])):
        return None
    pairs = zip(old.words, new.words, strict=True)
    others = [(a, b) for a, b in pairs if plain(a) != plain(b) and a[0] != " "]
    if len(others) != 1 or not all(map(_VALUE.fullmatch, others[0])) or "require" in new.words:
        return None
    return OtherValue(path, new.line, *(word.lstrip('"') for word in others[0]))
