"""Three rounds: hear the tests' calls, make them and their like on both sides, and make sure."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace

from ratchet.concurrency import off_loop, together
from ratchet_ecosystems.base.probe import Probe
from ratchet_ecosystems.base.results import file_of
from ratchet_gates.testing.split import tests_half
from ratchet_gates.testing.workbench import workbench
from ratchet_judge.evidence.changed import added_text
from ratchet_judge.evidence.differential.differences import (
    Contrast,
    most_telling,
    outcome_deltas,
    steady,
)
from ratchet_judge.evidence.differential.growth import grows_faster
from ratchet_judge.evidence.differential.orders import Seed, seeds_for
from ratchet_judge.evidence.differential.sides import Outcomes, Record, Side
from ratchet_judge.evidence.differential.values import Delta, as_map, is_plain
from ratchet_judge.evidence.differential.watched import Watched
from ratchet_judge.evidence.nearest_tests import nearest_tests
from ratchet_judge.evidence.proof import run_new_tests_on_base
from ratchet_judge.evidence.protocol import Change
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.functions import Example, Function
from ratchet_repo.syntax.languages import syntax_of

_TESTS_SHARE = 0.1  # Of the time that is left, for one run of the tests.
_MOST_CALLING_SECONDS = 3
_MOST_RECHECKED = (8, 16)  # Of the tests' own calls, and of the others.
_FOR_EACH_FUNCTION = 2
_REPEATS = 6
_SECONDS_TO_END = 1


@dataclass
class Comparison:
    """What the rounds have found so far."""

    watched: Watched
    probe: Probe
    examples: dict[str, dict[str, Example]] = field(default_factory=dict)  # By path, then by id.
    heard: list[Record] = field(default_factory=list)
    seeds: list[Seed] = field(default_factory=list)
    old: Outcomes = field(default_factory=dict)
    new: Outcomes = field(default_factory=dict)
    unconfirmed: list[Contrast] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)  # The same each time, on each side.
    slower: list[tuple[int, int]] = field(default_factory=list)
    need_a_runner: list[Contrast] = field(default_factory=list)  # Without one they are as before.
    is_cut_short: bool = False

    def used_to_change(self, function: str, key: str) -> bool:
        """Whether the old code changed that input, in any call."""
        ours = (o for (seed, _), o in self.old.items() if self.seeds[seed].function.id == function)
        return any(key in outcome.get("after", ()) for outcomes in ours for outcome in outcomes)


async def compare(change: Change, found: Comparison, end: float) -> None:
    """Raises TimeoutError as soon as it is plain that the rounds will not fit."""
    functions, start = found.watched.functions.values(), time.monotonic()
    paths, names = {one.path for one in functions}, {one.new.short_name for one in functions}
    tests = (await nearest_tests(change, paths, names, _TESTS_SHARE * (end - start))).files
    found.examples = _examples(change.state, found.watched)
    if not tests:
        return
    async with AsyncExitStack() as stack:

        async def side(state: Snapshot, is_old: bool) -> Side:
            means = (
                change.gates.executor,
                change.gates.environments(state.base if is_old else state),
            )
            bench = await stack.enter_async_context(workbench(*means, state, tests))
            placed: dict[str, dict[str, Function]] = defaultdict(dict)
            for one in functions:
                if function := one.old if is_old else one.new:
                    placed[change.state.origin(one.path) if is_old else one.path][one.id] = function
            examples = {} if is_old else found.examples
            return Side(bench, state, found.probe, found.watched, placed, examples, tests)

        new, old = await side(change.state, False), await side(await _old_state(change), True)
        one_run = await _listen(change, found, new, end)
        old.bench.rebuilds = new.bench.rebuilds
        found.seeds = await off_loop(
            seeds_for, found.watched, _seeds(found), added_text(change, True)
        )
        known = {name for r in change.inspection.tests.having("passed") for name in (r.id, r.path)}
        for seed in found.seeds:
            seed.test = _test_meant(seed.test, known) if seed.key else ""
        if (spare := end - time.monotonic() - 1.5 * one_run) < 0:
            raise TimeoutError
        if everything := {n: range(len(seed.variants)) for n, seed in enumerate(found.seeds)}:
            seconds = max(0.3, min(_MOST_CALLING_SECONDS, spare / 5))
            order = found.seeds, everything, seconds, 0.6 * (end - time.monotonic())
            found.old, found.new = await together(old.replay(*order), new.replay(*order))
            await _make_sure(found, old, new, end)


async def _listen(change: Change, found: Comparison, new: Side, end: float) -> float:
    """Without the project's build, unless nothing is heard so. Gives the time of one run."""
    for new.bench.rebuilds in (False, True):
        start = time.monotonic()
        found.heard = await new.listen(end - start)
        heard = {record["heard"][0] for record in found.heard if "heard" in record}
        if heard & found.watched.changed or not new.bench.has_a_build:
            break
    if not new.bench.rebuilds:
        change.unbuilt.update(one.path for n, one in found.watched.functions.items() if n in heard)
    return time.monotonic() - start


async def _old_state(change: Change) -> Snapshot:
    """With the patch's tests, but for the files that cannot load without it."""
    unloaded = {r.path for r in (await change.once(run_new_tests_on_base)).having("unimported")}
    half = tests_half(change.state, change.gates.baseline.is_test)
    return half.only(lambda path: not any(path.startswith(folder) for folder in unloaded))


def _examples(state: Snapshot, watched: Watched) -> dict[str, dict[str, Example]]:
    """Those that the patch brings."""
    found: dict[str, dict[str, Example]] = {}
    for path, function, _ in (
        watched.functions[n] for n in watched.functions if n in watched.changed
    ):
        for example in syntax_of(path).functions.examples(function):
            if not state.changed_lines(path).isdisjoint((example.line, example.line + 1)):
                name = f"example-{sum(map(len, found.values()))}"
                found.setdefault(path, {})[name] = example
    return found


def _seeds(found: Comparison) -> list[Seed]:
    reaching = {tuple(record["reaches"]) for record in found.heard if "reaches" in record}
    calls = {tuple(r["heard"]): r for r in reversed(found.heard) if "heard" in r}
    functions = found.watched.functions
    return [
        Seed(functions[name], as_map(r["inputs"]), key, (name, key) in reaching, r.get("test", ""))
        for (name, key), r in reversed(calls.items())
        if name in functions
    ]


def _test_meant(said: str, known: Collection[str]) -> str:
    """A runner names it from its own folder, or from the machine's root."""
    ways = ((way, name) for way in (said, file_of(said)) if said for name in known)
    return next((n for way, n in ways if f"/{n}".endswith(f"/{way}") or way.endswith(f"/{n}")), "")


def _contrasts(found: Comparison) -> list[Contrast]:
    """Without those whose edits have no bearing on how they differ."""
    contrasts, unedited = [], dict[int, list[Delta]]()
    for number in sorted(found.old.keys() & found.new.keys()):
        old, new, seed = found.old[number][0], found.new[number][0], found.seeds[number[0]]
        is_refused = all(o.get("raised", [""])[0] in found.probe.accidents for o in (old, new))
        if old != new and "times" not in old and not is_refused and _is_comparable(seed):
            deltas = outcome_deltas(old, new, found.watched.ignored)
            if deltas and deltas != unedited.get(number[0]):
                contrasts.append(Contrast(seed, number, old, new, deltas, found.probe))
            unedited.setdefault(number[0], [] if number[1] else deltas)
    return contrasts


def _is_comparable(seed: Seed) -> bool:
    """A private function whose parameters change has had its callers changed with it."""
    _, new, old = seed.function
    sides = [[p.name for p in side.parameters] for side in (old or new, new)]
    return new.is_public or sides[0] == sides[1][: len(sides[0])]


def _worth_a_recheck(contrasts: Sequence[Contrast]) -> set[Contrast]:
    tested = [one for one in contrasts if one.is_tested]
    picks = [*most_telling(tested, [], _MOST_RECHECKED[0])]
    picks += most_telling(
        [one for one in contrasts if not one.is_tested], tested, _MOST_RECHECKED[1]
    )
    for name in {one.seed.function.id for one in contrasts}:
        own = [one for one in contrasts if one.seed.function.id == name]
        picks += most_telling(own, [], _FOR_EACH_FUNCTION)
        picks += most_telling([one for one in own if one.is_tested], [], 1)
    picks += most_telling([one for one in contrasts if one.side_effect], [], _FOR_EACH_FUNCTION)
    return {one for one, _ in picks}


def _set_loose(found: Comparison, among: Collection[Contrast]) -> dict[int, Contrast]:
    """Adds a seed for a few of the tests' mended calls, to be made as their file loads."""
    fit = [
        one
        for one in sorted(among, key=lambda one: one.number)
        if one.is_tested and one.seed.key and one.seed.function.id in found.watched.changed
        if one.seed.function.new.kind == "function" and is_plain(one.inputs)
    ][:_FOR_EACH_FUNCTION]
    numbered = dict(enumerate(fit, start=len(found.seeds)))
    found.seeds += (replace(one.seed, key=None, variants=[()]) for one in fit)
    return numbered


def _is_like(outcomes: Sequence[Record], other: Record) -> bool:
    return bool(outcomes) and not outcome_deltas(outcomes[0], other, ())


async def _make_sure(found: Comparison, old: Side, new: Side, end: float) -> None:
    """In fresh processes, and several times in each."""
    found.unconfirmed = await off_loop(_contrasts, found)
    picked = await off_loop(_worth_a_recheck, found.unconfirmed)
    slower = [
        n for n in found.old.keys() & found.new.keys() if grows_faster(found.old[n], found.new[n])
    ]
    chosen: dict[int, list[int]] = defaultdict(list)
    for one in picked:
        chosen[one.number[0]] += [one.number[1]] * _REPEATS
    chosen.update({seed: [variant] for seed, variant in slower})
    portable = _set_loose(found, picked)
    chosen.update({number: [0] for number in portable})
    if chosen:
        order = found.seeds, chosen, _MOST_CALLING_SECONDS, end - time.monotonic() - _SECONDS_TO_END
        olds, news = await together(old.replay(*order), new.replay(*order))
        found.slower = [n for n in slower if grows_faster(olds[n], news[n])]
        for one in sorted(picked, key=lambda one: one.number):
            one.deltas = steady(one, olds[one.number], news[one.number], found.watched.ignored)
            found.contrasts += [one] * bool(one.deltas)
        if portable and (left := end - time.monotonic() - _SECONDS_TO_END) > 0:
            bare = await new.replay_bare(found.seeds, {n: [0] for n in portable}, min(left, 3))
            found.need_a_runner = [
                one
                for n, one in portable.items()
                if _is_like(news[n, 0], one.new) and _is_like(bare[n, 0], one.old) and one.deltas
            ]
        found.is_cut_short = time.monotonic() > end - _SECONDS_TO_END
