"""A verification by itself, as `agent verify` asks for it. It leaves a run's folder."""

import time
from pathlib import Path

import httpx

from ratchet.concurrency import off_loop, together
from ratchet.contracts.recordings import Recording, RunMode
from ratchet.contracts.runs import Report
from ratchet.contracts.verifications import Verification, VerificationRequest
from ratchet.errors import InputError
from ratchet.git.patches import decode_patch
from ratchet.models.client import require_reviewer
from ratchet.service.endings import Checkpoint, Ending, see_through
from ratchet.service.progress import Progress
from ratchet_gates.artifact_details import with_results
from ratchet_gates.fitness import with_conventions, with_fitness
from ratchet_gates.serialization import encodable
from ratchet_judge.base import open_base
from ratchet_judge.findings import Findings
from ratchet_judge.report import report_on, report_on_base, unchanged
from ratchet_judge.verify import verify
from ratchet_workspace.artifacts.prune import prune
from ratchet_workspace.artifacts.report import NO_PATCH, ended, filed
from ratchet_workspace.artifacts.write import Artifacts, Details, shaping_settings
from ratchet_workspace.scratch import scratch_folder
from ratchet_workspace.task import Task, open_task


async def verify_alone(
    request: VerificationRequest, security: httpx.AsyncClient, progress: Progress
) -> Verification:
    """Whatever goes wrong once the card is known, the result is a report."""
    started, reached = time.monotonic(), Checkpoint[Findings]()
    patch = decode_patch(request.patch_base64)

    async def judge(task: Task, folder: Path) -> None:
        if not patch.strip():
            raise InputError("The patch is empty.")
        base, state = await open_base(task, folder, progress, security, request.excused, patch)
        gates = base.gates
        reached.save(unchanged(gates))
        diff = await off_loop(base.workspace.diff, state)
        try:
            await verify(gates, state, diff.decode(errors="replace"), security, progress, reached)
        finally:
            if reached.latest and reached.latest.state.changes:
                artifacts.keep_patch(diff)

    async def work(task: Task, folder: Path) -> None:
        await off_loop(artifacts.open, task.card)
        await together(require_reviewer(task.settings, progress), judge(task, folder))

    async with scratch_folder(progress.job_id) as folder:
        await progress.stage("Copying the repository")
        task = await off_loop(open_task, request, folder, request.trusts_checkout, patch)
        artifacts = Artifacts(task.artifacts, task.slug, progress.job_id)
        ending, found = await see_through(work(task, folder), progress), reached.latest
        report = await off_loop(_report, found, ending)
        report = filed(report, task, artifacts, progress.notes, time.monotonic() - started)
        details = await off_loop(_details, request, task, found)
        await off_loop(artifacts.close, report, details, await progress.history())
        await off_loop(prune, artifacts.root, task.settings.kept_days)
    answer = Verification(
        report=report,
        diff=artifacts.patch().decode(errors="replace"),
        judgement=found.judgement if found else None,
        evidence=found.evidence if found else None,
    )
    return encodable(answer)


def _report(found: Findings | None, ending: Ending) -> Report:
    if found is None:
        return ended(NO_PATCH, ending, is_judged=False)
    report = report_on(found) if found.judgement or found.state.changes else report_on_base(found)
    report = ended(report, ending, is_judged=found.judgement is not None)
    if found.state.changes and not ending.interrupted:  # The first score reads every file.
        report = with_conventions(report, found.gates, found.state)
    return with_fitness(report, found.state, found.evidence)


def _details(request: VerificationRequest, task: Task, found: Findings | None) -> Details:
    details = Details(
        Recording(
            settings=shaping_settings(task.settings, ()),
            flags=tuple(sorted(request.settings)),
            judge_model=task.settings.judge_model,
            is_verification=True,
            manner=RunMode(excused=request.excused),
        )
    )
    return (
        with_results(details, found.gates, found.inspection, found.evidence) if found else details
    )
