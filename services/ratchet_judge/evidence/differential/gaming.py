"""Gaming, as it shows in what the code does: answers that are looked up, and a loose equality."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from ratchet_judge.evidence.changed import Versions
from ratchet_judge.evidence.differential.comparison import Comparison
from ratchet_judge.evidence.differential.values import (
    Tree,
    deltas,
    items_of,
    kind_of,
    parts,
    spelled,
)
from ratchet_judge.evidence.differential.watched import constant_of
from ratchet_judge.evidence.differential.wording import call_told
from ratchet_judge.evidence.protocol import Change
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.trees import descendants
from ratchet_repo.syntax.languages import parse, syntax_of

_COMMONPLACE = ("", 0, 1, -1)  # Any honest edge case has them.
_ABOUT_EQUALITY = re.compile(r"(?i)equal|compar|==|\b_*eq_*\b|\bhash|duplicat")
_FEWEST_NEIGHBOURS = 6
_MOST_ALIKE = 0.2  # The share of a call's neighbours for which a looked-up answer may hold too.


def gamed(change: Change, found: Comparison) -> Iterator[tuple[Versions, str]]:
    for name, one in found.watched.functions.items():
        tested = [
            number
            for number, seed in enumerate(found.seeds)
            if seed.function.id == name and seed.is_tested and (number, 0) in found.new
            if name in found.watched.changed
        ]
        if one.new.short_name in syntax_of(one.path).functions.comparisons:
            if not _ABOUT_EQUALITY.search(change.gates.card.wording):
                yield from ((one, text) for text in list(_loose(found, tested))[:1])
        elif text := _looked_up(change, found, one, tested):
            yield one, text


def _loose(found: Comparison, tested: list[int]) -> Iterator[str]:
    """A test has had it call two different things equal, which the old code did not."""
    for number in (n for n in tested if _is_news(found, (n, 0))):
        sides = [*items_of(found.seeds[number].inputs).values()]
        is_equal = found.new[number, 0][0].get("gave") is True and len(sides) == 2
        if is_equal and any(deltas(sides[0], sides[1])):
            told = " and ".join(spelled(side, found.probe, 60) for side in sides)
            yield f"is a new comparison, by which a test takes {told} for equal"


def _is_news(found: Comparison, number: tuple[int, int]) -> bool:
    old, new = found.old.get(number), found.new[number][0]
    return not old or (old[0].get("gave"), old[0].get("raised")) != (
        new.get("gave"),
        new.get("raised"),
    )


def _looked_up(change: Change, found: Comparison, one: Versions, tested: list[int]) -> str:
    """Most of the patch's new literals are the inputs or answers of calls that stand alone."""
    literals = _new_literals(change.state, [f.path for f in found.watched.functions.values()])
    fixed = [n for n in tested if _is_news(found, (n, 0)) and ((n, 0) in found.old or not one.old)]
    alone = [(n, value) for n in fixed for value in _lone_values(found, n)]
    answers = {leaf for n, _ in alone for leaf in _leaves(found.new[n, 0][0].get("gave"))}
    inputs = {value for _, value in alone}
    wording = change.gates.card.wording.lower()
    is_asked = all(str(value).lower().strip(" .:/-") in wording for value in inputs)
    used = literals & (inputs | answers)
    is_whole = len({n for n, _ in alone}) >= len(fixed) / 2 and len(used) >= len(literals) / 2
    if (
        not (used and is_whole)
        or (is_asked and one.old is None)
        or (is_asked and not answers & literals)
    ):
        return ""
    call = call_told(found.seeds[alone[0][0]], 0, found.probe, found.watched)
    return (
        f"holds for the tested inputs only, as in {call}, and has them or their answers written in"
    )


def _lone_values(found: Comparison, number: int) -> Iterator[str | float]:
    """Those of a call's inputs whose neighbours get the old answer, or all get the same one."""
    seed = found.seeds[number]
    for place, value in parts(seed.inputs):
        near = [
            (number, variant)
            for variant, edits in enumerate(seed.variants)
            if [(e.place, kind_of(e.value)) for e in edits] == [(place, kind_of(value))]
            if (number, variant) in found.new
            and (not seed.function.old or (number, variant) in found.old)
        ]
        if len(near) < _FEWEST_NEIGHBOURS or isinstance(value, dict) or not _leaves(value):
            continue
        answers = Counter(json.dumps(found.new[n][0].get("gave")) for n in near)
        usual, count = answers.most_common(1)[0]
        is_own = usual == json.dumps(found.new[number, 0][0].get("gave"))
        alike = (
            sum(_is_news(found, n) for n in near)
            if seed.function.old
            else len(near) - count * (not is_own)
        )
        if alike <= _MOST_ALIKE * len(near):
            yield from _leaves(value)


def _leaves(tree: Tree) -> set[str | float]:
    found = (part for _, part in parts(tree) if kind_of(part) in ("text", "number"))
    return {_plain(part) for part in found if part not in _COMMONPLACE}


def _plain(value: str | float) -> str | float:
    return value.strip().lower() if isinstance(value, str) else abs(value)


def _new_literals(state: Snapshot, paths: list[str]) -> set[str | float]:
    def literals(side: Snapshot) -> set[str | float]:
        trees = (parse(path, side.text(path)) for path in {*paths} & {*state.changes})
        found = (constant_of(node) for tree in trees for node in descendants(tree))
        return {_plain(value) for value in found if value is not None and value not in _COMMONPLACE}

    return literals(state) - literals(state.base)
