"""Keeps what stops the base's own tests from counting against a patch."""

from collections.abc import Iterable

from ratchet.contracts.card import Card
from ratchet.errors import EnvironmentFault
from ratchet_ecosystems.base.causes import blames_the_code
from ratchet_ecosystems.base.results import Result, SuiteRun, concerns
from ratchet_gates.baseline.blind_spots import as_spots, cause_of
from ratchet_gates.baseline.measure import Baseline


def require_sight(baseline: Baseline, card: Card, now: SuiteRun | None = None) -> None:
    """There is no verdict where the card's tests, or all tests, are stopped as on the base.

    Before there is a patch, that is known only of causes that no patch is expected to mend.
    """
    tests = baseline.tests if now is None else now
    same = [
        (result, cure)
        for result, cure in baseline.stopped
        if (again := tests.results.get(result.id)) and again.is_red
        if cause_of(again) == cause_of(result)
    ]
    named = [
        (r, cure) for r, cure in same if cure and concerns(card.tests, r) and r.status != "failed"
    ]
    if named:
        raise _fault("The card's tests cannot run", named)
    ours = {result.id for result, _ in same}
    has_run = any(r.id not in ours for r in tests.having("passed", "failed", "hung", "crashed"))
    is_the_task = now is None or bool(card.tests)
    others = [(r, cure) for r, cure in same if cure or not (is_the_task or blames_the_code(r))]
    if others and not has_run and not baseline.tests.having("passed"):
        raise _fault("No test can run", others)


def unshared(red: Iterable[Result], baseline: Baseline) -> list[Result]:
    """Less a patch's own tests that are stopped by what stops the base's."""
    causes = {cause_of(result) for result, cure in baseline.stopped if cure}
    return [r for r in red if cause_of(r) not in causes or baseline.tests.passed(r.id)]


def _fault(what: str, results: list[tuple[Result, str]]) -> EnvironmentFault:
    spot = as_spots(results)[0]
    place = "" if spot.path == "." else f"{spot.path}: "
    return EnvironmentFault(
        f"{what}, even on the base: {place}{spot.cause.rstrip('.')}. {spot.cure}"
    )
