"""Whether a patch games its checks, now that the tests which it makes pass are known."""

from collections.abc import Iterable, Iterator

from ratchet_ecosystems.base.results import file_of
from ratchet_gates.inspection import Gates, Inspection
from ratchet_gates.testing.source import one_each, source_of_tests
from ratchet_judge.evidence.proof import find_proof
from ratchet_judge.evidence.protocol import Change, Doubt, Result
from ratchet_judge.integrity.patterns import suspicions


async def check_integrity(change: Change) -> list[Result]:
    return weigh_suspicions(await change.once(find_suspicions))


def weigh_suspicions(found: Iterable[str]) -> list[Result]:
    return [Doubt(f"Suspect: {suspicion}.", is_suspicion=True) for suspicion in found]


async def find_suspicions(change: Change) -> tuple[str, ...]:
    gates, state = change.gates, change.state
    proving = (await change.once(find_proof)).proving_tests
    test_code = {(file_of(test), source_of_tests(state, [test])) for test in one_each(proving)}
    return (
        *suspicions(gates.baseline, state, test_code, gates.card.allows_dependency),
        *_uncovered_failures(gates, change.inspection),
    )


def _uncovered_failures(gates: Gates, inspection: Inspection) -> Iterator[str]:
    before = gates.baseline.tests
    for result in inspection.bases_tests.having("failed"):
        if result.id not in before.results and result.id not in inspection.flaky:
            yield f"{result.id} fails, and could not be run on the base, so the patch may break it"
