"""Makes the judge's findings the report of a run's folder."""

import hashlib
from collections.abc import Sequence

from ratchet.contracts.judging import Answer
from ratchet.contracts.runs import Report
from ratchet.redaction import redact, redacted
from ratchet.service.endings import Ending
from ratchet.text import counted, printable
from ratchet_workspace.artifacts.write import Artifacts
from ratchet_workspace.commit_message import as_subject
from ratchet_workspace.task import Task

NO_PATCH = Report(verdict="rejected", reasons=("No usable patch was made.",))


def ended(report: Report, ending: Ending, is_judged: bool) -> Report:
    """With why the work stopped. A failure is an error, unless a green patch was judged first."""
    report = report.model_copy(update={"interrupted": ending.interrupted})
    if report.verdict == "accepted" or report.is_met:
        return report
    if (failure := ending.failure) is None:
        first = ("The run was interrupted.",) if ending.interrupted else ()
        if first and not report.changed_files:  # There is nothing to hold against anyone.
            return report.model_copy(update={"verdict": "error", "reasons": first})
        return report.model_copy(update={"reasons": (*first, *report.reasons, *ending.reasons)})
    if report.verdict == "needs_review" and is_judged:
        return report.model_copy(update={"reasons": (*report.reasons, failure.message)})
    error = {"verdict": "error", "fault": failure.fault, "reasons": (failure.message,)}
    return report.model_copy(update=error)


def filed(
    report: Report, task: Task, artifacts: Artifacts, notes: Sequence[str], seconds: float
) -> Report:
    """With its names and places, and without secrets."""
    outcome = f"{counted(len(report.changed_files), 'file')} changed"
    outcome += f" in {counted(len(report.attempts), 'attempt')}" if report.attempts else ""
    title = report.commit_message.partition("\n")[0] or as_subject(task.card.title)
    unverified = tuple(Answer(statement=s, status="unverified") for s in task.card.acceptance)
    report = report.model_copy(
        update={
            "run_id": artifacts.run_id,
            "slug": task.slug,
            "summary": f"{title.rstrip('.')}: {outcome}.",
            "notes": tuple(notes),
            "artifacts_dir": str(artifacts.folder),
            "base_commit": task.commit,
            "patch_sha256": hashlib.sha256(artifacts.patch()).hexdigest(),
            "acceptance": report.acceptance or unverified,
            "seconds": round(seconds, 1),
        }
    )
    names = {"slug", "artifacts_dir", "changed_files"}  # Masking one would make it point nowhere.
    safe = redacted(report.model_dump(exclude=names), lambda text: printable(redact(text)))
    return Report.model_validate(safe | report.model_dump(include=names))
