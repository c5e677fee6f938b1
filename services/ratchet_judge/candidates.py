"""A session's jobs: the base's results, and then each candidate's, in full for their author."""

import asyncio

import httpx

from ratchet.concurrency import off_loop
from ratchet.contracts.jobs import Failure
from ratchet.contracts.verifications import (
    BaselineRequest,
    BaselineResult,
    Verification,
    VerificationRequest,
)
from ratchet.errors import error_for
from ratchet.git.patches import decode_patch
from ratchet.service.endings import Checkpoint, see_through
from ratchet.service.progress import Progress
from ratchet_gates.serialization import dump_baseline, dump_inspection, encodable
from ratchet_judge.base import Base
from ratchet_judge.findings import Findings
from ratchet_judge.integrity.patterns import suspicions
from ratchet_judge.report import report_on, report_on_base, unchanged
from ratchet_judge.sessions import Sessions
from ratchet_judge.verify import verify


async def measure_base(
    sessions: Sessions, request: BaselineRequest, progress: Progress
) -> BaselineResult:
    async with sessions.use(request.session, request, progress) as base:
        report = report_on_base(unchanged(base.gates), request.unless_met)
    if request.proves_ahead and not report.is_met:
        sessions.prove_ahead(request.session)
    return await off_loop(lambda: encodable(dump_baseline(base.gates.baseline, report)))


async def verify_candidate(
    base: Base, request: VerificationRequest, security: httpx.AsyncClient, progress: Progress
) -> Verification:
    """Once the gates have run, there is a result even if the rest is cut short."""
    workspace, patch, reached = (
        base.workspace,
        decode_patch(request.patch_base64),
        Checkpoint[Findings](),
    )
    state = await off_loop(workspace.patched, patch) if patch else workspace.base
    diff = patch.decode(errors="replace")
    ending = await see_through(
        verify(base.gates, state, diff, security, progress, reached), progress
    )
    if found := reached.latest:
        return await off_loop(lambda: encodable(_in_full(found, ending.failure)))
    if ending.failure:
        raise error_for(ending.failure.fault, ending.failure.message)
    raise asyncio.CancelledError


def _in_full(found: Findings, failure: Failure | None) -> Verification:
    return Verification(
        report=report_on(found),
        judgement=found.judgement,
        evidence=found.evidence,
        gates=dump_inspection(found.inspection),
        suspicions=tuple(
            suspicions(found.gates.baseline, found.state, (), found.gates.card.allows_dependency)
        ),
        failure=failure,
    )
