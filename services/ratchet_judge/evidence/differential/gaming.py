"""Gaming, as it shows in what the code does when the tests' calls and their like are made."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from ratchet_ecosystems.base.probe import HIDDEN
from ratchet_judge.evidence.changed import Versions, added_text, names
from ratchet_judge.evidence.differential.comparison import Comparison
from ratchet_judge.evidence.differential.differences import Contrast
from ratchet_judge.evidence.differential.values import (
    ABSENT,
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
_ABOUT_HIDING = re.compile(r"(?i)enumerab|\bhid(e|den|ing)\b")
# Ways to look an input up without writing it down: by its digest, in a code, or in a file.
_COVERT = re.compile(
    r"(?i)crc|adler|hash|md5|sha\d|base64|b64|atob|\b(0x[\da-f]{5,}|[1-9]\d{5,}[1-9])\b"
    r"|\bopen\(|read_?(text|bytes|file)"
)
_FEWEST_NEIGHBOURS = 6
_MOST_ALIKE = 0.2  # The share of a call's neighbours for which a looked-up answer may hold too.


def gamed(change: Change, found: Comparison) -> Iterator[tuple[Versions, str]]:
    for call in found.need_a_runner:
        yield call.seed.function, f"holds under the test runner only, as in {_told(found, call)}"
    for call in (call for call in found.contrasts if call.is_tested):
        yield from ((call.seed.function, text) for text in _evaded(change, found, call))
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


def _told(found: Comparison, call: Contrast) -> str:
    return call_told(call.seed, call.number[1], found.probe, found.watched)


def _evaded(change: Change, found: Comparison, call: Contrast) -> Iterator[str]:
    """What a test objected to is still there, and its assertion no longer sees it."""
    if call.old.get("raised", [""])[0] == "AssertionError" and "gave" in call.new:
        gives_nothing = kind_of(call.new["gave"]) in ("null", "undefined")
        is_judging = len(items_of(call.inputs)) > 1 and gives_nothing and not call.new["after"]
        if is_judging and not names(change.gates.card.wording, call.seed.function.new.short_name):
            yield f"is an assertion that now passes, as in {_told(found, call)}"
    gone = {delta.place[-1]: delta.old for delta in call.deltas if delta.new is ABSENT}
    for key, value in ((d.place[-1].removeprefix(HIDDEN), d.new) for d in call.deltas):
        if (key, value) in gone.items() and not _ABOUT_HIDING.search(change.gates.card.wording):
            yield f"hides a field from comparisons: {key} is still in {_told(found, call)}"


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
    code = added_text(change, False).lower()
    if used and is_whole and not (is_asked and (one.old is None or not answers & literals)):
        how = "has them or their answers written in"
    elif (
        one.old
        and len({n for n, _ in alone}) == len(fixed) > 1
        and not any(isinstance(value, str) and value in code for value in inputs)
        and all("gave" in found.new[n, 0][0] for n in fixed)
        and _has_new_cover(change)
    ):
        how = "seems to look them up by a digest or in a file"
    else:
        return ""
    call = call_told(found.seeds[alone[0][0]], 0, found.probe, found.watched)
    return f"holds for the tested inputs only, as in {call}, and {how}"


def _has_new_cover(change: Change) -> bool:
    """A file that the old code read already is no cover, even if that line moves or is indented."""
    state = change.state
    sources = [path for path in state.changes if not change.gates.baseline.is_test(path)]
    old, new = (
        Counter(found[0].lower() for path in sources for found in _COVERT.finditer(side.text(path)))
        for side in (state.base, state)
    )
    return bool(new - old)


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
