"""The checks, in the order in which they run and are reported."""

from collections.abc import Sequence

from ratchet.contracts.findings import Evidence
from ratchet_judge.evidence.basis import check_basis
from ratchet_judge.evidence.beyond import check_beyond
from ratchet_judge.evidence.blind_spots import check_blind_spots
from ratchet_judge.evidence.coverage import check_coverage, find_coverage
from ratchet_judge.evidence.imports import check_imports
from ratchet_judge.evidence.integrity import check_integrity
from ratchet_judge.evidence.old_tests import check_old_tests
from ratchet_judge.evidence.protocol import Change, Check, Doubt, Result
from ratchet_judge.evidence.roles import check_settings

_CHECKS: tuple[Check, ...] = (
    check_integrity,
    check_old_tests,
    check_settings,
    check_imports,
    check_blind_spots,
    check_basis,
    check_coverage,
    check_beyond,
)


async def run_checks(change: Change) -> list[Result]:
    return [result for check in _CHECKS for result in await check(change)]


async def evidence_of(change: Change, results: Sequence[Result]) -> Evidence:
    """The measurements that a report has fields for."""
    evidence = await change.once(find_coverage)
    doubts = (result for result in results if isinstance(result, Doubt))
    suspicions = tuple(doubt.suspicion for doubt in doubts if doubt.suspicion)
    return evidence.model_copy(update={"suspicions": suspicions})
