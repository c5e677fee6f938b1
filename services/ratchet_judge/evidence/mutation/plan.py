"""The few variants of a patch that are worth a run of the tests each."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ratchet_judge.evidence.changed import Versions
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import hunks, join_lines
from ratchet_repo.syntax.languages import first_fault, syntax_of
from ratchet_repo.syntax.mutants import Mutant, mutants_in

_MOST_ON_A_LINE = 3
_MOST_IN_A_FUNCTION = 6


class Variant(NamedTuple):
    """The patch with one thing broken."""

    line: int
    text: str  # Of its file.
    what: str  # For a person.
    is_gross: bool
    moves_a_boundary: bool = False


def variants_of(
    state: Snapshot, one: Versions, lines: Collection[int], takes_back: bool
) -> list[Variant]:
    """The most telling first. `lines` are the changed ones that tests execute."""
    text, taken = state.text(one.path), Counter[int]()
    mutants = [m for m in mutants_in(one.path, one.new.body) if m.line in lines]
    ranked = []
    for mutant in sorted(mutants, key=lambda mutant: mutant.rank):
        taken[mutant.line] += 1
        ranked += [(taken[mutant.line], mutant)] * (taken[mutant.line] <= _MOST_ON_A_LINE)
    ranked.sort(key=lambda pair: pair[1].rank + pair[0])
    found = [
        Variant(m.line, m.made_in(text), m.told, m.is_gross, m.moves_a_boundary) for _, m in ranked
    ]
    if takes_back and one.old:
        found[1:1] = _taken_back(state, one, lines)
    found = [v for v in found[:_MOST_IN_A_FUNCTION] if not first_fault(one.path, v.text)]
    if (empty := syntax_of(one.path).functions.empty_body) and not any(v.is_gross for v in found):
        emptied = Mutant(0, one.new.body, empty).made_in(text)
        found.append(Variant(one.new.lines.start, emptied, "its whole body left out", True))
    return found


def _taken_back(state: Snapshot, one: Versions, lines: Collection[int]) -> Iterator[Variant]:
    old, new = state.base.lines(state.origin(one.path)), state.lines(one.path)
    for removed, added in hunks(old, new):
        near: Sequence[int] = [n + 1 for n in added] or [added.start, added.start + 1]
        if any(line in lines and line in one.new.lines for line in near):
            text = join_lines([*new[: added.start], *(old[n] for n in removed), *new[added.stop :]])
            yield Variant(near[0], text, "the change there taken back", False)
