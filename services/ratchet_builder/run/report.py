"""The builder's part of a report: the attempts, what they cost, and why they stopped."""

from collections.abc import Iterator
from dataclasses import replace

from ratchet.contracts.runs import AttemptReport, Report, Rival, is_measurable
from ratchet.contracts.usage import Usage
from ratchet.service.endings import Ending
from ratchet.text import clip
from ratchet_builder.attempts.envelope import shortened
from ratchet_builder.attempts.history import Attempt
from ratchet_builder.run.context import Run
from ratchet_builder.run.explanation import explain
from ratchet_builder.run.outcome import Outcome
from ratchet_gates.fitness import with_conventions, with_fitness
from ratchet_workspace.artifacts.report import NO_PATCH, ended, filed
from ratchet_workspace.commit_message import message_for_patch, recent_subjects


def compile_report(run: Run, outcome: Outcome | None, ending: Ending, seconds: float) -> Report:
    request = run.task.request
    report = _of(run, outcome, ending) if outcome else ended(NO_PATCH, ending, is_judged=False)
    usage = sum(run.models.bills, outcome.judge.usage if outcome else Usage())
    report = report.model_copy(update={"usage": usage, "rebases": request.rebases})
    if request.carries and outcome and outcome.given and not report.changed_files:
        met = {"verdict": "needs_review", "reasons": ("This commit has the patch already.",)}
        report = report.model_copy(update={**met, "concerns": (), "is_met": True})
    if request.improves:
        report = _against(report, request.improves)
    return filed(report, run.task, run.artifacts, run.progress.notes, seconds)


def _of(run: Run, outcome: Outcome, ending: Ending) -> Report:
    best, history, gates = outcome.best, outcome.history, outcome.judge.gates
    errors_before = outcome.errors_before_repairs
    report = best.report.model_copy(
        update={
            "mantra": outcome.mantra,
            "author": next((a.model for a in history.attempts if a.outcome is best), None),
            "repairs": best.repairs,
            "attempts": tuple(map(_attempt, history.attempts)),
            "citations": tuple(dict.fromkeys(extract.url for extract in outcome.lookups.cited)),
            "baseline_errors": history.start.mark.errors
            if errors_before is None
            else errors_before,
            "evidence_seconds": round(outcome.judge.evidence_seconds, 1),
            "test": best.report.test.model_copy(update={"dropped": outcome.dropped}),
        }
    )
    ending = replace(ending, reasons=(*_why_it_stopped(outcome), *ending.reasons))
    report = ended(report, ending, is_judged=best.judgement is not None)
    if best.state.changes and not run.task.request.is_verification:
        subjects = recent_subjects(run.task.repo, run.task.commit)
        said = message_for_patch(best.message, run.task.card, best.state, subjects)
        report = report.model_copy(update={"commit_message": said})
    # A repository's first score reads every file, and Ctrl-C must not wait for that.
    if (best.state.changes and not ending.interrupted) or run.task.request.explain:
        report = with_conventions(report, gates, best.state, best.reformatted)
    if run.task.request.explain:
        explanation = explain(best.state, gates, run.shown_lines, report.hints)
        report = report.model_copy(update={"explanation": explanation})
    return with_fitness(report, best.state, best.evidence)


def _attempt(attempt: Attempt) -> AttemptReport:
    errors = attempt.outcome.inspection.errors
    return AttemptReport(
        errors=attempt.mark.errors,
        error_delta=attempt.error_delta,
        model=attempt.model,
        move=attempt.move.action,
        candidates=attempt.candidates,
        hang=attempt.mark.hang,
        lint_rules=tuple(sorted({error.rule for error in errors if error.gate == "lint"})),
        protocol_error=shortened(attempt.protocol_error),
    )


def _why_it_stopped(outcome: Outcome) -> Iterator[str]:
    attempts, before = outcome.history.attempts, outcome.judge.gates.baseline.tests
    broken = [
        {e.test or "" for e in a.outcome.inspection.errors} for a in attempts if a.mark.checksum
    ]
    always = sorted(set.intersection(*broken)) if len(broken) > 1 else []
    is_rejected = outcome.best.report.verdict == "rejected"
    if is_rejected and always and all(before.passed(test) for tests in broken for test in tests):
        yield (
            f"Every attempt breaks {always[0]}. Does it contradict the card? "
            "If it is out of date, put its file under allowTestChanges."
        )
    for refusal in dict.fromkeys(a.protocol_error for a in attempts[-2:] if a.protocol_error):
        yield f"A reply was refused: {clip(refusal, 400)}"
    if outcome.ending:
        yield clip(outcome.ending.strip(), 800)


def _against(report: Report, rival: Rival) -> Report:
    is_better = report.verdict == "accepted" and is_measurable(report.fitness - rival.fitness)
    return report.model_copy(update={"replaces" if is_better else "outdone_by": rival.run_id})
