"""Which of a patch's lines run otherwise than before. Comments, types, layout and moves do not."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ratchet_judge.diff.parts import Part, parts_of
from ratchet_repo.file_names import is_prose
from ratchet_repo.paths import folder_of, name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import hunks
from ratchet_repo.syntax.base.running import Binding
from ratchet_repo.syntax.languages import syntax_of
from ratchet_repo.syntax.statements import Statement

_VALUE = re.compile(r'[\d.].*|"\S+|[Tt]rue|[Ff]alse|[<>]=?|[=!]==?|[-+*/%]=?|//|&&|\|\||and|or')
_NO_BEHAVIOUR = re.compile(r"(?i)^(_*version(_info|_tuple)?_*|require|import|from|export)$")


class OtherValue(NamedTuple):
    """A statement that is the same but for one constant or operator, or is simply gone."""

    path: str
    line: int
    old: str
    new: str


@dataclass
class CodeChange:
    """By path, the lines that a test should execute. A file with none changes only as it loads."""

    lines: dict[str, set[int]] = field(default_factory=dict)
    values: list[OtherValue] = field(default_factory=list)


def code_change(state: Snapshot, paths: Sequence[str]) -> CodeChange:
    """`paths` are the changed source files."""
    moves = {new: old for new, old in state.moves.items() if new in paths and old in paths}
    sides = {
        path: (parts_of(state.base, moves.get(path, path)), parts_of(state, path))
        for path in paths
        if path not in moves.values()
    }
    moved, found = _moved(sides), CodeChange()
    names = {part.name for _, new in sides.values() for part in new if part.key in moved}
    living = {(*s.words,) for _, new in sides.values() for part in new for s in part.statements}
    for path, (before, after) in sides.items():
        keys = [{part.key for part in side} for side in (before, after)]
        old = [p for p in before if p.key in keys[1] or not _is_idle(state, p, moved, 0)]
        new = [p for p in after if p.key in keys[0] or not _is_idle(state, p, moved, 1)]
        was = dict(_imports(state, state.base, moves.get(path, path), old, names))
        now = dict(_imports(state, state, path, new, names))
        others = [binding for binding in was.keys() ^ now.keys() if (was | now)[binding]]
        lines = _differing(state, path, old, new, found.values)
        if lines is not None or others or path in state.modes or _load_otherwise(old, new):
            found.lines[path] = (lines or set()) | _first_uses(others, new)
            found.values += _dropped(state, path, old, new, living)
    return found


def _moved(sides: dict[str, tuple[list[Part], list[Part]]]) -> set[str]:
    """The definitions that go to another file, find all that they need, and are not missed."""

    def bound(parts: list[Part]) -> dict[str, str]:
        imported = {binding.name: "" for part in parts for binding in part.bindings}
        return imported | {part.name: part.key for part in parts if part.name}

    gone: dict[str, dict[str, str]] = {}
    for old, new in sides.values():
        kept, names = {part.key for part in new}, bound(old)
        missed = {w for part in new for w in part.words if "from" not in part.words} - {*bound(new)}
        gone |= {
            part.key: {name: names[name] for name in part.words & names.keys()}
            for part in old
            if part.name and part.key not in kept and part.name not in missed
        }
    return {
        part.key
        for old, new in sides.values()
        for part in new
        if part.key in gone and all(part.key != other.key for other in old)
        if all(bound(new).get(name) in ("", key) for name, key in gone[part.key].items())
    }


def _load_otherwise(old: list[Part], new: list[Part]) -> bool:
    """Whether an import has moved across something that is there for its effects."""

    def order(parts: list[Part]) -> Iterator[tuple[Binding, str]]:
        for number, part in enumerate(parts):
            if not (part.name or any(binding.name for binding in part.bindings)):
                yield from ((b, part.key) for earlier in parts[:number] for b in earlier.bindings)

    shared = {part.key for part in old} & {part.key for part in new}
    before, after = ({*order([p for p in side if p.key in shared])} for side in (old, new))
    return before != after


def _first_uses(imports: list[Binding], parts: list[Part]) -> set[int]:
    """Of the names that now come from another module."""
    origins = {(b.name, b.item, b.module.removeprefix("node:")) for b in imports if b.name}
    counts = Counter(name for name, *_ in origins)
    statements = [s for part in parts if not part.bindings for s in part.statements]
    uses = ([s.line for s in statements if name in s.words] for name in counts if counts[name] > 1)
    return {lines[0] for lines in uses if lines}


def _dropped(
    state: Snapshot, path: str, old: list[Part], new: list[Part], living: set[tuple[str, ...]]
) -> Iterator[OtherValue]:
    """What no test can be seen to miss: a call as the file loads, or a member that overrides."""
    lines, kept = state.base.lines(state.origin(path)), {part.name for part in new}
    for removed, added in hunks(lines, state.lines(path)):
        for part in old if not added and state.has(path) else ():
            inherits = part.name and part.name in kept and part.has_effects
            for s in part.statements:
                is_call = not (s.depth or s.blocks or part.name) and part.has_effects
                is_member = inherits and s.depth == 1 and not s.function
                if (is_call or is_member) and s.line - 1 in removed and (*s.words,) not in living:
                    yield OtherValue(path, max(added.start, 1), lines[s.line - 1].strip(), "")


def _is_idle(state: Snapshot, part: Part, moved: set[str], mentions: int) -> bool:
    """Whether it only moves, or is private and has no more mentions than its own."""
    if part.key in moved or not part.is_private:
        return part.key in moved
    word = re.compile(rf"(?<!\w){re.escape(part.name)}(?!\w)")
    files = (
        p
        for p in (*state.edited, *sorted(state.tracked - {*state.changes}))
        if state.is_small(p) and not is_prose(p)
    )
    count = 0
    return all((count := count + len(word.findall(state.text(p)))) <= mentions for p in files)


def _imports(
    state: Snapshot, side: Snapshot, path: str, parts: list[Part], moved: set[str]
) -> Iterator[tuple[Binding, bool]]:
    """Each with whether it counts. One that only serves types, or follows a move, does not."""
    used = {word for part in parts if not part.bindings for word in part.words}
    stems = {name_of(p).partition(".")[0] for pair in state.moves.items() for p in pair}
    stems |= {name_of(folder_of(p)) for pair in state.moves.items() for p in pair}
    own = {line for part in parts if part.bindings for line in part.statements[0].lines}
    others = (line for number, line in enumerate(side.lines(path), start=1) if number not in own)
    text = re.sub(r"(#(?! type:)|//).*", "", "\n".join(others))
    is_facade = name_of(path) in syntax_of(path).facades
    for binding in (binding for part in parts for binding in part.bindings):
        name, mentions = binding.name, re.findall(rf"(?<!\w){re.escape(binding.name)}(?!\w)", text)
        is_for_types = name and name not in used and mentions and not is_facade
        has_moved = {path, state.origin(path)} & {*state.moves, *state.moves.values()}
        follows = has_moved or not stems.isdisjoint(re.split(r"[./]+", binding.module)[-2:])
        known = binding._replace(module="") if follows and binding.item else binding
        yield known, not (is_for_types or name in moved)


def _differing(
    state: Snapshot, path: str, before: list[Part], after: list[Part], values: list[OtherValue]
) -> set[int] | None:
    """None if the two run alike. The order of plain functions does not count."""

    def statements(parts: list[Part]) -> list[Statement]:
        return [
            s
            for part in parts
            if not part.bindings and part.key not in same
            for s in part.statements
        ]

    def are_free(side: list[Part]) -> Iterator[str]:
        names = Counter(part.name for part in side)
        for part in (part for part in side if part.name and names[part.name] == 1):
            if any(s.function for s in part.statements) and not part.has_effects:
                yield part.key

    same = {*are_free(before)} & {*are_free(after)}
    old, new = statements(before), statements(after)
    changes = list(hunks([s.key for s in old], [s.key for s in new]))
    edited, lines = state.changed_lines(path), set[int]()
    for removed, added in changes:
        for number in added:
            lines |= (new[number].lines & edited) or {new[number].line}
            body = new[number + 1 : number + 2]  # A new header is tried by what is below it.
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
