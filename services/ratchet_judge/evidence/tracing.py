"""Traces the changed lines, under the likeliest tests first."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set

from ratchet.concurrency import off_loop
from ratchet.contracts.findings import Coverage
from ratchet_ecosystems.base.results import SuiteRun, file_of
from ratchet_ecosystems.registry import usable_runners
from ratchet_gates.inspection import Gates
from ratchet_gates.testing.impact import QUICK_SUITE_SECONDS, namesakes
from ratchet_judge.diff.unrunnable import cannot_run, deciding_lines
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.structure import statements_in

Changed = dict[str, list[range]]
"""The changed statements, by path."""

_SLOW_TEST_SECONDS = 0.25  # Traced, such a test can cost more than starting its runner again.


def statements_at(state: Snapshot, lines: Mapping[str, Set[int]]) -> Changed:
    return {
        path: [span for span in statements_in(state, path) if not ours.isdisjoint(span)]
        for path, ours in lines.items()
        if state.has(path)
    }


def is_traceable(gates: Gates, path: str) -> bool:
    owners = (package for package in gates.baseline.environments if package.owns(path))
    return any(
        runner.can_trace(package) for package in owners for runner in usable_runners(package)
    )


def to_trace(gates: Gates, state: Snapshot, changed: Changed) -> dict[str, Sequence[int] | None]:
    """With every other source file of their languages, to see whether the tracer sees any."""
    families = set(map(family_of, changed))
    return {
        path: [
            n
            for span in changed.get(path, ())
            for n in (*span, *deciding_lines(state, path, span.start))
        ]
        for path in state.paths
        if family_of(path) in families and not gates.baseline.is_test(path)
    }


def rings(
    gates: Gates, state: Snapshot, changed: Changed, tests: SuiteRun, closest: Collection[str]
) -> Iterator[set[str]]:
    """Of those that pass: the closest, and then ever further, with each ring's slow tests last."""
    families = {*map(family_of, changed), None}
    passing = {r.id for r in tests.having("passed") if family_of(r.path) in families}
    yield passing.intersection(closest)
    slow = {test for test in passing if tests.results[test].seconds > _SLOW_TEST_SECONDS}
    for ring in _further(gates, state, changed, passing.difference(closest)):
        yield ring - slow
        yield ring & slow


def _further(
    gates: Gates, state: Snapshot, changed: Changed, others: set[str]
) -> Iterator[set[str]]:
    """Those named after the code, its importers, and the rest."""
    if gates.baseline.tests.seconds < QUICK_SUITE_SECONDS:
        yield others
        return
    starts = {path: [span.start for span in spans] for path, spans in changed.items()}
    yield (named := namesakes(state, starts, others))
    files = set(gates.graph.impacted_tests(changed))
    yield (impacted := {test for test in others - named if file_of(test) in files})
    yield others - named - impacted


async def trace_on(
    gates: Gates, state: Snapshot, changed: Changed, traced: SuiteRun, outwards: Iterator[set[str]]
) -> SuiteRun:
    """Tracing is slow, so it goes ring by ring, and stops once nothing is missed."""
    while changed.keys() - traced.entered or tally(state, changed, traced)[0].missed:
        if (ring := await off_loop(next, outwards, None)) is None:
            break
        if ring := ring.difference(traced.results):
            lines = await off_loop(to_trace, gates, state, changed)
            traced |= await gates.run(state, set(map(file_of, ring)), sorted(ring), lines)
    return traced


def tally(state: Snapshot, changed: Changed, traced: SuiteRun) -> tuple[Coverage, list[str]]:
    """With the places that owe nothing."""
    executed: dict[str, tuple[int, ...]] = {}
    missed: dict[str, tuple[int, ...]] = {}
    excused, known = [], {path for path, _ in traced.executable}
    for path, found in changed.items():
        for lines in found:
            places = {(path, line) for line in lines}
            has_run = not places.isdisjoint(traced.executed)
            if not has_run and cannot_run(state, path, lines.start, traced):
                excused.append(f"{path}:{lines.start}")
            elif path not in known or not places.isdisjoint(traced.executable):
                side = executed if has_run else missed
                side[path] = (*side.get(path, ()), lines.start)
    return Coverage(executed=executed, missed=missed), excused
