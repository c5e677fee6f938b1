"""Runs the tests on a patch's mutants, and says which ones they let by."""

import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from ratchet.contracts.findings import Evidence
from ratchet.contracts.reviews import Risk
from ratchet.text import counted, listed
from ratchet_ecosystems.base.results import SuiteRun, file_of
from ratchet_ecosystems.base.runner import Selection
from ratchet_gates.testing.workbench import Workbench, workbench
from ratchet_judge.evidence.changed import Versions, find_changed
from ratchet_judge.evidence.coverage import find_coverage
from ratchet_judge.evidence.mutation.plan import Variant, variants_of
from ratchet_judge.evidence.nearest_tests import Nearest, nearest_tests
from ratchet_judge.evidence.protocol import Change, NotChecked, Result, doubt_about
from ratchet_judge.evidence.roles import find_roles
from ratchet_repo.source import hunks
from ratchet_repo.syntax.structure import statements_in

_ENOUGH = 8  # Mutants, after which only functions with none noticed go on.
_MOST_FUNCTIONS_LISTED = 2
_SHARE = 0.25  # Of the time that is left, for one run of the tests.
_SECONDS_TO_END = 0.5
_STRENGTHEN = "Make a test assert what it should give."


@dataclass
class _Trial:
    function: Versions
    variants: list[Variant]
    is_noticed: bool = False
    tried: int = 0
    survivors: list[Variant] = field(default_factory=list)


async def try_mutants(change: Change, end: float) -> AsyncIterator[Result]:
    evidence = await change.once(find_coverage)
    if not (trials := await _trials(change, evidence)):
        return
    paths, names = {t.function.path for t in trials}, {t.function.new.short_name for t in trials}
    near = await nearest_tests(change, paths, names, _SHARE * (end - time.monotonic()))
    gates, state = change.gates, change.state
    if near.files:
        async with workbench(gates.executor, gates.environments(state), state, near.files) as bench:
            bench.rebuilds = not paths <= change.unbuilt
            tests = _Tests(change, bench, near, set(map(file_of, evidence.proving_tests)), end)
            try:
                await _try_all(trials, tests)
            except TimeoutError:
                left = sum(len(trial.variants) - trial.tried for trial in trials)
                yield NotChecked(f"{counted(left, 'mutant')}: out of time (beyond_seconds)")
    for result in _results(trials, near):
        yield result


async def _trials(change: Change, evidence: Evidence) -> list[_Trial]:
    state, code = change.state, (await change.once(find_roles)).code
    changed, trials = await change.once(find_changed), []
    outer = [one for one in changed if not any(_is_inside(one, other) for other in changed)]
    edits = sum(len([*hunks(state.base.lines(p), state.lines(p))]) for p in code.lines)
    for one in outer:
        executed = evidence.coverage.executed.get(one.path, ()) if evidence.coverage else ()
        spans = (s for s in statements_in(state, one.path) if s.start in executed)
        lines = code.lines[one.path] & {*one.new.lines}
        if one.path not in evidence.untraceable:
            lines &= {n for span in spans for n in span}
        is_proven = bool(evidence.proving_tests)
        if lines or (is_proven and not one.old and len(outer) == 1):
            variants = variants_of(state, one, lines, takes_back=is_proven and edits > 1)
            # The proof has shown that the tests notice this function as it was.
            trials.append(_Trial(one, variants, is_proven and bool(one.old) and len(outer) == 1))
    return trials


def _is_inside(one: Versions, other: Versions) -> bool:
    inner, outer = one.new.node, other.new.node
    is_within = outer.start_byte < inner.start_byte and inner.end_byte <= outer.end_byte
    return one.path == other.path and is_within


@dataclass
class _Tests:
    change: Change
    bench: Workbench
    near: Nearest
    proving: set[str]
    end: float
    slowest: float = 0

    async def notice(self, path: str, variant: Variant) -> bool | None:
        """None if it does not compile or load. The files with the proof go first."""
        state, before = (
            self.change.state.rewritten(path, variant.text),
            self.change.inspection.tests,
        )
        first = [file for file in self.near.files if file in self.proving]
        for files in filter(None, (first, [f for f in self.near.files if f not in first])):
            left = self.end - time.monotonic() - _SECONDS_TO_END
            if left < self.slowest / 2:
                raise TimeoutError
            longest = max(
                (r.seconds for r in before.results.values() if r.path in files), default=0
            )
            limit = min(left, 3 + 3 * self.slowest) if self.slowest else left
            selection = Selection(2 + 5 * longest, limit, files)
            run = await self.bench.run(state, selection)
            if limit == left and run.having("hung") and run.seconds >= limit:
                raise TimeoutError
            self.slowest = max(self.slowest, 0 if run.having("hung") else run.seconds)
            if (outcome := _noticed(run, before)) is not False:
                return outcome
        return False


def _noticed(run: SuiteRun, before: SuiteRun) -> bool | None:
    red = {result.status for result in run.red if not before.failed(result.id)}
    return True if red - {"unimported"} else None if red or not run.having("passed") else False


async def _try_all(trials: list[_Trial], tests: _Tests) -> None:
    """Each function's first mutant, then each one's second."""
    rounds = zip_longest(*([(trial, v) for v in trial.variants] for trial in trials))
    for number, (trial, variant) in enumerate(pair for pairs in rounds for pair in pairs if pair):
        if not (trial.is_noticed and (number >= _ENOUGH or len(trial.survivors) > 1)):
            is_noticed = await tests.notice(trial.function.path, variant)
            trial.is_noticed |= bool(is_noticed)
            trial.survivors += [variant] * (is_noticed is False)
        trial.tried += 1


def _results(trials: list[_Trial], near: Nearest) -> Iterator[Result]:
    tests = "The tests" if near.are_all else f"The tests in {listed(near.files, 2)}"
    listed_so_far = 0
    for trial in (trial for trial in trials if trial.survivors):
        (path, function, old), first = trial.function, trial.survivors[0]
        told = ", and with ".join(f"{v.what} ({path}:{v.line})" for v in trial.survivors[:2])
        is_whole = trial.tried == len(trial.variants) and (near.are_all or not old)
        is_blind = is_whole and not trial.is_noticed and any(v.is_gross for v in trial.survivors)
        lead = f"No mutant of {function.title} is noticed" if is_blind else "A mutant survives"
        text = f"{lead}. {tests} still pass with {told}"
        edge = next(
            (f"{v.what} ({path}:{v.line})" for v in trial.survivors if v.moves_a_boundary), ""
        )
        risk = Risk(kind="tests", text=text, path=path, line=first.line, boundary=edge)
        if is_blind:
            yield from (risk, doubt_about(risk, "the tests notice no mutant", _STRENGTHEN))
        elif (listed_so_far := listed_so_far + 1) <= _MOST_FUNCTIONS_LISTED or edge:
            yield risk
