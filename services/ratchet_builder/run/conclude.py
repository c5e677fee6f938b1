"""A run's last stage: its report, its branch, its experience and its folder."""

from ratchet.concurrency import off_loop
from ratchet.contracts.runs import Report, RunResult
from ratchet.git.command import GitError
from ratchet.service.endings import Ending
from ratchet_builder.run.context import Run
from ratchet_builder.run.experience import experience_of
from ratchet_builder.run.outcome import Outcome
from ratchet_builder.run.replay import recording_of
from ratchet_builder.run.report import compile_report
from ratchet_builder.run.write import keep_patch
from ratchet_gates.artifact_details import with_results
from ratchet_workspace.artifacts.prune import prune
from ratchet_workspace.artifacts.write import Details
from ratchet_workspace.branch import commit_to_branch


async def conclude(run: Run, outcome: Outcome | None, ending: Ending, seconds: float) -> RunResult:
    """There is no outcome if the run ended before its base was measured."""
    task, artifacts, learning = run.task, run.artifacts, run.learning
    if outcome and (outcome.best.state.changes or not artifacts.patch()):
        await keep_patch(run, outcome)
    patch, noted = artifacts.patch(), len(run.progress.notes)
    report = await off_loop(compile_report, run, outcome, ending, seconds)
    is_dry = task.request.dry_run or task.is_rehearsal or report.outdone_by
    if report.verdict == "accepted" and task.is_checkout and not is_dry:
        report = await _with_branch(run, report, patch)
    if learning.origin and (task.exercise or not (task.is_rehearsal or report.is_met)):
        facts = run, learning.origin, outcome, ending, report, patch
        await learning.record(await off_loop(experience_of, *facts))
        report = report.model_copy(update={"notes": (*report.notes, *run.progress.notes[noted:])})
    details = await off_loop(_details, run, outcome)
    await off_loop(artifacts.close, report, details, await run.progress.history())
    await off_loop(prune, artifacts.root, task.settings.kept_days)
    # A reviewed patch is the pull request itself, which may be too large for a callback.
    diff = "" if task.request.reviews else patch.decode(errors="replace")
    return RunResult(report=report, diff=diff)


async def _with_branch(run: Run, report: Report, patch: bytes) -> Report:
    try:
        branch = await off_loop(
            commit_to_branch, run.task, patch, run.artifacts.run_id, report.commit_message
        )
    except GitError as error:
        return report.model_copy(update={"notes": (*report.notes, f"No branch was made: {error}")})
    return report.model_copy(update={"branch": branch})


def _details(run: Run, outcome: Outcome | None) -> Details:
    models, start = run.models, (outcome.start_patch, outcome.asked_since) if outcome else (b"", ())
    heard = recording_of(run.task, models.configured, models.learned, *start, run.learning.heard)
    details = Details(
        heard.model_copy(update={"mutants": run.mutants.screened, "patience": models.patience}),
        models=[model.name for model in models.all],
        calls=[call for model in models.all for call in model.calls],
    )
    if outcome is None:
        return details
    return with_results(
        details, outcome.judge.gates, outcome.best.inspection, outcome.best.evidence
    )
