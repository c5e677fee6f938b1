"""One patch to a verdict: gates and security, evidence, the verdict, a second opinion."""

import asyncio
import time
from dataclasses import replace

import httpx

from ratchet.concurrency import beside, together
from ratchet.contracts.reviews import Difference, Risk
from ratchet.contracts.security import CheckReport
from ratchet.redaction import redact
from ratchet.service.endings import Checkpoint
from ratchet.service.progress import Progress
from ratchet_gates.dependencies import may_change_dependencies, with_dependencies
from ratchet_gates.inspection import Gates, Inspection
from ratchet_gates.security_scan import doubts_in, screen
from ratchet_judge.evidence.ahead import look_ahead
from ratchet_judge.evidence.protocol import Ahead, Change, Doubt, Failed, NotChecked, Result
from ratchet_judge.evidence.registry import evidence_of, run_checks
from ratchet_judge.findings import Findings
from ratchet_judge.review.model import second_opinion
from ratchet_judge.scores import scored
from ratchet_judge.security import as_doubts, with_security
from ratchet_judge.verdict import decide
from ratchet_repo.snapshot import Snapshot


async def verify(
    gates: Gates,
    state: Snapshot,
    diff: str,
    security: httpx.AsyncClient,
    progress: Progress,
    reached: Checkpoint[Findings],
) -> None:
    await progress.stage("Running the gates")
    lapses, scan = list[str](), None
    if may_change_dependencies(state):
        scan = await screen(security, gates, state)
        gates, causes = await with_dependencies(gates, state, scan)
        lapses = [f"The patch's dependencies were not installed: {c.rstrip('.')}." for c in causes]
    change, started = Change(gates, state, Inspection(())), asyncio.Event()

    async def once_started() -> Ahead:
        await started.wait()
        return await look_ahead(change)

    async def scanned() -> CheckReport:
        return scan or await screen(security, gates, state)

    async with beside(once_started()) as ahead:
        inspection, scan = await together(gates.inspect(state, started.set), scanned())
        found = reached.save(
            Findings(gates, state, with_security(inspection, scan), uninstalled=tuple(lapses))
        )
        if not found.inspection.errors:
            await progress.stage("Gathering evidence")
            change = replace(change, inspection=found.inspection, ahead=await ahead)
    results = [
        *map(Failed, found.inspection.errors),
        *(Doubt(lapse, cause="its dependencies were not installed") for lapse in lapses),
        *as_doubts(doubts_in(scan)),
    ]
    if not found.inspection.errors:
        found, checked = await _checked(found, change)
        results += checked
    model = gates.executor.settings.reviewer
    judgement = scored(decide(results), gates.card, found.inspection, found.evidence, bool(model))
    asked = judgement, gates.card, redact(diff), model, progress
    judgement, results = await second_opinion(*asked, found)
    reached.save(replace(_noting(found, results), judgement=judgement))


async def _checked(found: Findings, change: Change) -> tuple[Findings, list[Result]]:
    started = time.monotonic()
    results = await run_checks(change)
    errors = tuple(result.error for result in results if isinstance(result, Failed))
    return replace(
        _noting(found, results),
        inspection=replace(found.inspection, errors=errors),
        evidence=await evidence_of(change, results),
        evidence_seconds=time.monotonic() - started,
    ), results


def _noting(found: Findings, results: list[Result]) -> Findings:
    """With those results that the report has and the verdict has not."""
    return replace(
        found,
        risks=(*found.risks, *(one for one in results if isinstance(one, Risk))),
        differences=(*found.differences, *(one for one in results if isinstance(one, Difference))),
        unchecked=(*found.unchecked, *(one.what for one in results if isinstance(one, NotChecked))),
    )
