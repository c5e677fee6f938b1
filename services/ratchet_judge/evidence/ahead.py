"""Starts on the likely evidence while the gates run. A wrong guess costs only idle time."""

from contextlib import suppress

from ratchet.concurrency import off_loop, together
from ratchet.errors import RatchetError
from ratchet_ecosystems.base.results import SuiteRun, concerns, file_of, is_about_one_test
from ratchet_gates.inspection import Gates
from ratchet_gates.testing.split import tests_half
from ratchet_judge.diff.unrunnable import is_aside
from ratchet_judge.evidence.proof import MOST_RERUN
from ratchet_judge.evidence.protocol import Ahead, Change
from ratchet_judge.evidence.roles import find_roles
from ratchet_judge.evidence.tracing import (
    Changed,
    is_traceable,
    rings,
    statements_at,
    to_trace,
    trace_on,
)

_START_SECONDS = 0.5  # Tests that take less cost less than starting their runner again.


async def look_ahead(change: Change) -> Ahead:
    """The change has no inspection yet. Any fault here shows again when the checks run."""
    gates, state = change.gates, change.state
    lines = (await change.once(find_roles)).code.lines if gates.room > 1 else {}
    found = (await off_loop(statements_at, state, lines)).items()
    changed = {path: spans for path, spans in found if spans and is_traceable(gates, path)}
    if all(is_aside(state, path) for path in changed):
        return Ahead()
    without = tests_half(state, gates.baseline.is_test)
    files = set(filter(without.has, gates.test_files_in(state)))

    async def new_tests_on_base() -> SuiteRun:
        return await gates.run(without, files) if files else SuiteRun()

    with suppress(RatchetError):
        traced, on_base = await together(_trace(change, changed, files), new_tests_on_base())
        before = gates.baseline.tests | on_base
        proving = [result.id for result in traced.having("passed") if before.failed(result.id)]
        traced, _ = await together(
            _trace_the_rest(change, changed, traced, bool(proving)),
            gates.flakes.failing_steadily(without, proving[:MOST_RERUN]),
        )
        return Ahead(traced, files, on_base)
    return Ahead()


async def _trace(change: Change, changed: Changed, files: set[str]) -> SuiteRun:
    gates, state = change.gates, change.state
    lines = await off_loop(to_trace, gates, state, changed)
    if files:
        return await gates.run(state, files, None, lines)
    nearest = filter(None, rings(gates, state, changed, gates.baseline.tests, ()))
    tests = _failing(gates) or await off_loop(next, nearest, set[str]())
    if not tests:
        return SuiteRun()
    files = set(map(file_of, tests))
    neighbours = [r for r in gates.baseline.tests.having("passed") if r.path in files]
    if sum(result.seconds for result in neighbours) < _START_SECONDS:
        tests = {*tests, *(result.id for result in neighbours)}
    return await gates.run(state, files, sorted(tests), lines)


async def _trace_the_rest(
    change: Change, changed: Changed, traced: SuiteRun, is_proven: bool
) -> SuiteRun:
    """Only where the checks would: not if the patch looks wrong, or its proof is still to come."""
    gates, state, before = change.gates, change.state, change.gates.baseline.tests
    is_unsure = traced.red or (before.having("failed") and not is_proven)
    if is_unsure or any(is_aside(state, path) for path in changed):
        return traced
    outwards = rings(gates, state, changed, before.keeping(lambda r: state.has(r.path)), ())
    return await trace_on(gates, state, changed, traced, outwards)


def _failing(gates: Gates) -> set[str]:
    """On the base: the card's, or else any few for which the code may be to blame."""
    stopped = {result.id for result, _ in gates.baseline.stopped}
    failed = [r for r in gates.baseline.tests.having("failed") if is_about_one_test(r.id)]
    others = {result.id for result in failed} - stopped
    named = {result.id for result in failed if concerns(gates.card.tests, result)}
    return named or (others if len(others) <= MOST_RERUN else set())
