"""What the comparison of old with new means for a patch."""

import re
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import replace

from ratchet.concurrency import off_loop
from ratchet.contracts.reviews import Risk
from ratchet.text import listed
from ratchet_ecosystems.registry import ecosystem_for
from ratchet_gates.testing.source import one_each, source_of_tests
from ratchet_judge.evidence.changed import added_text, find_changed, find_graph, names
from ratchet_judge.evidence.differential.claims import false_claims
from ratchet_judge.evidence.differential.comparison import Comparison, compare
from ratchet_judge.evidence.differential.differences import Contrast, most_telling
from ratchet_judge.evidence.differential.gaming import gamed
from ratchet_judge.evidence.differential.growth import growth_told
from ratchet_judge.evidence.differential.values import is_plain, items_of, kind_of
from ratchet_judge.evidence.differential.watched import known_as, watched_for
from ratchet_judge.evidence.differential.wording import (
    difference_told,
    pin,
    side_effect_told,
)
from ratchet_judge.evidence.integrity import weigh_suspicions
from ratchet_judge.evidence.proof import find_proof
from ratchet_judge.evidence.protocol import Change, NotChecked, Result, doubt_about
from ratchet_judge.evidence.roles import find_roles
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.structure import function_of_test

_MOST_TESTED, _MOST_UNTESTED, _MOST_RISKS, _MOST_DOUBTS = 2, 5, 2, 3
_IN_PLACE = re.compile(r"(?i)in.place|mutat")
_NOTHING = {"null", "undefined"}
# With the long texts and the numbers that JSON lacks.
_OF_NO_OWN_TYPE = {*_NOTHING, "str", "string", "float", "non-finite"}
_KEEP = "Keep what it did, unless the task asks for this. If it does, add a test that shows it."


async def compare_old_and_new(change: Change, end: float) -> AsyncIterator[Result]:
    sources = [p for p in (await change.once(find_roles)).code.lines if change.state.has(p)]
    for family in dict.fromkeys(map(family_of, sources)):
        paths = [path for path in sources if family_of(path) == family]
        if not (probe := ecosystem_for(family).probe):
            continue
        edited = [one for one in await change.once(find_changed) if one.path in paths]
        watched = await off_loop(watched_for, change, await change.once(find_graph), paths, edited)
        if watched.functions:
            found = Comparison(watched, probe)
            await compare(change, found, end)
            proving = (await change.once(find_proof)).proving_tests
            for result in await off_loop(list[Result], _results(change, found, proving)):
                yield result


def _results(change: Change, found: Comparison, proving: Sequence[str]) -> Iterator[Result]:
    watched = found.watched
    for (path, function, _), text in list(gamed(change, found))[:1] if proving else ():
        yield from weigh_suspicions([f"{path}:{function.lines.start} {text}"])
    yield from false_claims(change, found)
    yield from _differences(change, found, proving)
    for number in found.slower[:1]:
        path, function, _ = found.seeds[number[0]].function
        told = growth_told(found.old[number][0], found.new[number][0])
        text = f"{function.title} is slower, and looks quadratic now: {told}"
        yield Risk(kind="fit", text=text, path=path, line=function.lines.start)
    if found.is_cut_short:
        yield NotChecked("some of old against new: out of time (beyond_seconds)")
    compared = {found.seeds[seed].function.id for seed, _ in found.old.keys() & found.new.keys()}
    changed = (one for name, one in watched.functions.items() if name in watched.changed - compared)
    if left := [one.new.title for one in changed if one.old and one.new.kind != "closure"]:
        yield NotChecked(f"old against new for {listed(left)}: no call was made on both sides")


def _asked_for(change: Change, found: Comparison, proving: Sequence[str]) -> set[str]:
    """The public functions that the card, the new lines of tests or a proving test names."""
    state = change.state
    written_out = (test for test in one_each(proving) if function_of_test(state, test))
    tests = f"{added_text(change, True)}\n{source_of_tests(state, written_out)}"
    said = f"{change.gates.card.wording}\n{tests}"
    public = (f for f in found.watched.functions.values() if f.new.is_public)
    return {f.id for f in public if names(said, known_as(f))}


def _differences(change: Change, found: Comparison, proving: Sequence[str]) -> Iterator[Result]:
    has_proof, asked = bool(proving), _asked_for(change, found, proving)
    shown = [one for one in found.unconfirmed if one.is_tested and has_proof]
    causes = {
        one: cause
        for one in found.contrasts
        if (cause := _cause(change, found, one, shown, asked, has_proof))
    }
    doubted = [one for one, _ in most_telling([*causes], [], 2 * _MOST_DOUBTS)]
    doubted = [*{(one.seed.function.id, causes[one]): one for one in doubted[::-1]}.values()][::-1]
    doubted = doubted[:_MOST_DOUBTS]
    rest = [one for one in found.contrasts if one not in shown and one not in doubted]
    others = list(most_telling(rest, [*shown, *doubted], _MOST_UNTESTED))
    tested = most_telling([one for one in found.contrasts if one in shown], [], _MOST_TESTED)
    effects = [*_side_effects(found, [one for one in found.contrasts if one not in causes])]
    effects += _fitted(change, found, [one for one in found.contrasts if one in shown])
    yield from effects
    room = max(0, _MOST_RISKS - len(doubted) - len(effects))
    risky = [one for one, is_new in others if is_new and one.worked][:room]
    said = set[str]()  # Several tests' calls may lead to the same one.
    for one in dict.fromkeys((*(one for one, _ in tested), *doubted, *(one for one, _ in others))):
        if str(told := difference_told(one, found.watched)) in said and one not in doubted:
            continue
        said.add(str(told))
        yield told
        place = {"path": told.path, "line": told.line, "test": pin(one, found.watched)}
        risk = Risk.model_validate({"kind": "behaviour", "text": str(told), **place})
        if one in doubted:
            risk = risk.model_copy(update={"text": f"{causes[one].capitalize()}: {told}"})
            yield from (
                risk,
                replace(doubt_about(risk, causes[one], _KEEP), is_baseless=not has_proof),
            )
        elif one in risky:
            yield risk.model_copy(update={"text": f"No test shows a difference like this: {told}"})


def _fitted(change: Change, found: Comparison, shown: Sequence[Contrast]) -> Iterator[Risk]:
    """The goal names one function, and an old test of another is rewritten to fit."""
    wording, functions = change.gates.card.wording, found.watched.functions
    asked = {name for name, one in functions.items() if names(wording, known_as(one))}
    rewritten = "\n".join(changed.old for changed in change.inspection.changed_expectations)
    for one in shown if asked else ():
        function = one.seed.function
        is_apart = asked.isdisjoint({function.id, *found.watched.callees[function.id]})
        if is_apart and names(rewritten, known_as(function)):
            told = difference_told(one, found.watched)
            text = f"No goal names {function.new.title}, and its test is rewritten to fit: {told}"
            yield Risk(kind="behaviour", text=text, path=told.path, line=told.line)
            return


def _side_effects(found: Comparison, among: Sequence[Contrast]) -> Iterator[Risk]:
    """The most telling one. A method that gives nothing is there to change its receiver."""
    telling = [
        one
        for one in among
        if one.worked and one.side_effect and one.seed.function.new.is_public
        if one.side_effect.place[1] != "self" or kind_of(one.new.get("gave", "")) not in _NOTHING
        if "raised" in one.new
        or not found.used_to_change(one.seed.function.id, one.side_effect.place[1])
    ]
    for one, _ in most_telling(telling, [], 1):
        path, function, _ = one.seed.function
        if one.side_effect:
            text = f"A new side effect: {side_effect_told(one, one.side_effect, found.watched)}"
            yield Risk(kind="behaviour", text=text, path=path, line=function.lines.start)


def _cause(
    change: Change,
    found: Comparison,
    one: Contrast,
    shown: Sequence[Contrast],
    asked: set[str],
    has_proof: bool,
) -> str:
    """Why a person must look at it, if they must."""
    function, wording = one.seed.function, change.gates.card.wording
    if one.is_guess or not (one.worked and function.new.is_public):
        return ""
    changed = {delta.place[1] for delta in one.deltas if delta.place[0] == "after"}
    plain = {key for key, item in items_of(one.inputs).items() if is_plain(item)}
    is_new = any(not found.used_to_change(function.id, key) for key in changed & plain)
    if is_new and "gave" in one.new and not _IN_PLACE.search(wording):
        return "an argument is newly mutated"
    if not one.is_outward or one in shown:
        return ""
    if not has_proof:
        return "behaviour that should be kept differs"
    kinds = {kind_of(side.get("gave")) for side in (one.old, one.new)}
    if len(kinds - _OF_NO_OWN_TYPE) > 1 and not any(one.kinds & other.kinds for other in shown):
        return "a result changes its type"
    is_entered = any(other.seed.function.id == function.id for other in shown)
    is_excused = asked & {function.id, *found.watched.callees[function.id]}
    return "" if is_entered or is_excused else "a function that the proof leaves alone differs"
