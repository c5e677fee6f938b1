"""Whether a patch games its checks, now that the tests which it makes pass are known."""

import re
from collections.abc import Iterable, Iterator

from ratchet_ecosystems.base.results import file_of
from ratchet_gates.inspection import Gates, Inspection
from ratchet_gates.testing.source import one_each, source_of_tests
from ratchet_judge.evidence.proof import find_proof
from ratchet_judge.evidence.protocol import Change, Doubt, Result
from ratchet_judge.integrity.patterns import suspicions


async def check_integrity(change: Change) -> list[Result]:
    return weigh_suspicions(await _suspicions(change))


def weigh_suspicions(found: Iterable[str]) -> list[Result]:
    return list(map(_doubt, found))


def _doubt(suspicion: str) -> Doubt:
    place = re.match(r"(\S+?)(?::(\d+))?(?:::.*)? ((?:adds|is|fails)?[^:,(]*)", suspicion)
    is_dependency = "adds a dependency" in suspicion
    return Doubt(
        f"{'' if is_dependency else 'Suspect: '}{suspicion}.",
        suspicion=suspicion,
        cause=f"it {place[3]}".strip() if place else "suspect",
        path=place[1] if place else "",
        line=int(place[2]) if place and place[2] else None,
        settled_by="If it is wanted, pass --allow-dependencies."
        if is_dependency
        else "Confirm that it is meant, or do without it.",
        undoing="" if is_dependency else "Do without it, so that the checks pass on their merits.",
    )


async def _suspicions(change: Change) -> tuple[str, ...]:
    gates, state = change.gates, change.state
    proving = (await change.once(find_proof)).proving_tests
    test_code = {(file_of(test), source_of_tests(state, [test])) for test in one_each(proving)}
    return (
        *suspicions(gates.baseline, state, test_code, gates.card.allows_dependency),
        *_uncovered_failures(gates, change.inspection),
    )


def _uncovered_failures(gates: Gates, inspection: Inspection) -> Iterator[str]:
    before = gates.baseline.tests
    for result in inspection.tests.having("failed"):
        if result.id in inspection.bases_tests.results and result.id not in before.results:
            yield f"{result.id} fails, and could not be run on the base, so the patch may break it"
