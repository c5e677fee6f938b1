"""Generalises a model's mend of one line, and makes the same change to another."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from keyword import iskeyword

from ratchet.contracts.findings import Diagnostic
from ratchet.contracts.learning import Rewrite
from ratchet_builder.repairs.protocol import Mend
from ratchet_builder.repairs.python.imports import (
    Statement,
    import_units,
    statements_of,
    with_import,
)
from ratchet_builder.repairs.scene import Scene, places_of
from ratchet_builder.repairs.signatures import general_signature
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import hunks, join_lines, words_in
from ratchet_repo.syntax.languages import family_of

_TOKEN = re.compile(r"\w+|[=!<>]=+|\S")
_NAME = r"[^\W\d][\w.]*"
_MOST_TOKENS = 16
_MARGINS = ((0, 0), (1, 0), (0, 1), (1, 1), (2, 2), (3, 3))


def rewrite_for(error: Diagnostic, before: Snapshot, after: Snapshot) -> Rewrite | None:
    """What became of the error's line, if that is a small change within it."""
    for place in places_of(error)[:1]:
        old, new, index = before.lines(place.path), after.lines(place.path), place.line - 1
        for removed, added in hunks(old, new):
            if index in removed and len(removed) == len(added):
                mended = new[added[removed.index(index)]]
                rewrite = _between(old[index], mended, words_in([error.message]))
                imports = _imports_for(mended, place.path, before, after)
                return rewrite and rewrite.model_copy(update={"imports": imports})
    return None


def rewritten(line: str, rewrite: Rewrite) -> str | None:
    """None unless exactly one place in the line fits."""
    found = list(_pattern(rewrite.old).finditer(line))
    if len(found) != 1:
        return None
    names = found[0].groupdict()
    new = re.sub(r"\$(\d)", lambda hole: names.get(f"n{hole[1]}", hole[0]), rewrite.new)
    return line[: found[0].start()] + new + line[found[0].end() :]


@dataclass(frozen=True)
class Remembered:
    """A patcher for one remembered rewrite."""

    signatures: Sequence[str]
    rewrite: Rewrite
    description: str
    offered: set[str]  # Gets the description, if a mend is made.

    def notice(self, error: Diagnostic) -> Hashable | None:
        is_known = general_signature(error) in self.signatures
        return next(iter(places_of(error)), None) if is_known else None

    async def mend(self, scene: Scene, error: Diagnostic) -> Mend | None:
        place = places_of(error)[0]
        lines = scene.state.lines(place.path)
        if place.line > len(lines) or not (line := rewritten(lines[place.line - 1], self.rewrite)):
            return None
        text = join_lines([*lines[: place.line - 1], line, *lines[place.line :]])
        for module, item in self.rewrite.imports if family_of(place.path) == "python" else ():
            if Statement(module, item) not in _imported(text):
                text = with_import(text, Statement(module, item))
        self.offered.add(self.description)
        return Mend(scene.written(place.path, text), f"{place.path}: {self.description}")


def _between(old: str, new: str, blamed: set[str]) -> Rewrite | None:
    """The tokens that differ, with the fewest neighbours that make them unmistakable."""
    ours, theirs = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    most = min(len(ours), len(theirs))
    head = next((n for n in range(most) if ours[n][0] != theirs[n][0]), most)
    foot = next((n for n in range(most - head) if ours[~n][0] != theirs[~n][0]), most - head)
    for left, right in _MARGINS:
        start, cut = max(head - left, 0), max(foot - right, 0)
        gone, come = ours[start : len(ours) - cut], theirs[start : len(theirs) - cut]
        if not (gone and come and max(len(gone), len(come)) <= _MOST_TOKENS):
            continue
        shared = sorted(_variables(old, gone) & _variables(new, come) - blamed)[:9]
        holes = {name: f"${number}" for number, name in enumerate(shared, start=1)}
        pieces = re.split(r"(\w+)", new[come[0].start() : come[-1].end()])
        rewrite = Rewrite(
            old=tuple(holes.get(token[0], token[0]) for token in gone),
            new="".join(holes.get(piece, piece) for piece in pieces),
        )
        is_anchored = any(token[0] not in holes for token in gone)
        if is_anchored and rewritten(old, rewrite) == new:
            return rewrite
    return None


def _variables(line: str, tokens: Sequence[re.Match[str]]) -> set[str]:
    """The names that are no keyword, attribute or callee."""
    return {
        token[0]
        for token in tokens
        if token[0].isidentifier() and not iskeyword(token[0])
        if not (line[: token.start()].endswith(".") or line[token.end() :].startswith("("))
    }


def _pattern(tokens: Sequence[str]) -> re.Pattern[str]:
    parts = []
    for index, token in enumerate(tokens):
        if not re.fullmatch(r"\$\d", token):
            parts.append(rf"\b{token}\b" if re.fullmatch(r"\w+", token) else re.escape(token))
        elif token in tokens[:index]:
            parts.append(rf"(?P=n{token[1]})\b")
        else:
            parts.append(rf"(?<![\w.])(?P<n{token[1]}>{_NAME})\b")
    return re.compile(r"\s*".join(parts))


def _imports_for(
    line: str, path: str, before: Snapshot, after: Snapshot
) -> tuple[tuple[str, str], ...]:
    if family_of(path) != "python" or re.match(r"\s*(from|import)\b", line):
        return ()
    new = _imported(after.text(path)) - _imported(before.text(path))
    return tuple(sorted((s.module, s.item) for s in new if s.binds in words_in([line])))


def _imported(text: str) -> set[Statement]:
    return {statement for unit in import_units(text) for statement in statements_of(unit)}
