"""Asks the failing tests where the fault lies."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import cast

from ratchet.concurrency import off_loop
from ratchet_builder.context.rank import Clues, Spectrum
from ratchet_ecosystems.base.results import Result, SuiteRun, concerns, file_of
from ratchet_ecosystems.registry import ecosystem_for
from ratchet_gates.inspection import Gates
from ratchet_gates.testing.source import source_of_tests
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of

# Tracing is slow, so a few tests stand for all.
_FAILING = 6
_PASSING = 60
_SLOWEST_SECONDS = 0.25
_SECONDS = 1


def leads(gates: Gates) -> list[Result]:
    """The base's red tests that the card names; all that the code could mend if it names none."""
    if selectors := gates.card.tests:
        return [result for result in gates.baseline.tests.red if concerns(selectors, result)]
    beside = beside_the_point(gates)
    return [result for result in gates.baseline.tests.red if result.id not in beside]


def beside_the_point(gates: Gates) -> frozenset[str]:
    """The tests that fail for their surroundings, such as the lack of a network."""
    return frozenset(r.id for r, cure in gates.baseline.stopped if cure and r.status == "failed")


async def gather_clues(
    gates: Gates, state: Snapshot, red: Sequence[Result], sources: Sequence[str]
) -> Clues:
    failing = [result for result in red if result.status == "failed"][:_FAILING]
    failed, passed = await _spectra(gates, state, failing, sources)
    # Where the card names no test, the red ones may have nothing to do with it.
    names = [result.id.rpartition("::")[2] for result in failing if gates.card.tests]
    return Clues(
        wording="\n".join([gates.card.wording, *names]),
        test_code=source_of_tests(state, (result.id for result in red[:_FAILING])),
        failing=failed,
        passing=passed,
        tracebacks=[result.frames for result in red[:_FAILING]],
    )


async def _spectra(
    gates: Gates, state: Snapshot, failing: list[Result], sources: Sequence[str]
) -> tuple[list[Spectrum], list[Spectrum]]:
    files = {result.path for result in failing}
    groups = {result.id.partition("[")[0].rpartition("::")[0] for result in failing}
    neighbours = [
        result.id
        for result in gates.baseline.tests.having("passed")
        if result.path in files and result.seconds < _SLOWEST_SECONDS
    ]
    neighbours.sort(key=lambda test: test.partition("[")[0].rpartition("::")[0] not in groups)
    by_test = all(ecosystem_for(family_of(path)).traces_each_test for path in files)
    spent = accumulate(gates.baseline.tests.results[test].seconds for test in neighbours)
    quick = [test for test, total in zip(neighbours, spent, strict=True) if total < _SECONDS]
    only = [*(result.id for result in failing), *(quick[:_PASSING] if by_test else ())]
    traced = await _traced(gates, state, only, sources)
    if not by_test:
        return [traced.executed], []
    failed, passed = ([r.lines for r in traced.having(status)] for status in ("failed", "passed"))
    return failed, passed


async def _traced(
    gates: Gates, state: Snapshot, tests: Sequence[str], sources: Sequence[str]
) -> SuiteRun:
    """The base's trace is kept for the next try at the card. It only says where to look."""
    question, memory = repr(("trace", tests, sources)), state.memory
    with suppress(KeyError):
        if not state.changes:
            return cast(SuiteRun, await off_loop(memory.read, question))
    traced = await gates.run(state, set(map(file_of, tests)), tests, trace=dict.fromkeys(sources))
    if traced.executed and not state.changes:
        await off_loop(memory.write, question, traced)
    return traced
