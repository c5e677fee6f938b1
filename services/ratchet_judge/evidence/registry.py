"""The checks, in the order in which they run and are reported."""

from ratchet.contracts.findings import Evidence
from ratchet_judge.evidence.basis import check_basis
from ratchet_judge.evidence.blind_spots import check_blind_spots
from ratchet_judge.evidence.coverage import check_coverage, find_coverage
from ratchet_judge.evidence.imports import check_imports
from ratchet_judge.evidence.integrity import check_integrity, find_suspicions
from ratchet_judge.evidence.old_tests import check_old_tests
from ratchet_judge.evidence.protocol import Change, Check, Result
from ratchet_judge.evidence.roles import check_settings

_CHECKS: tuple[Check, ...] = (
    check_integrity,
    check_old_tests,
    check_settings,
    check_imports,
    check_blind_spots,
    check_basis,
    check_coverage,
)


async def run_checks(change: Change) -> list[Result]:
    return [result for check in _CHECKS for result in await check(change)]


async def evidence_of(change: Change) -> Evidence:
    """The measurements that a report has fields for."""
    evidence = await change.once(find_coverage)
    return evidence.model_copy(update={"suspicions": await change.once(find_suspicions)})
