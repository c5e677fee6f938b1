"""Turns what a run has gathered, however far it got, into its report."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import Any

from ratchet.contracts.findings import Diagnostic
from ratchet.contracts.judging import Answer, Verdict
from ratchet.contracts.runs import AttemptReport, Report, TestReport
from ratchet.contracts.usage import Usage
from ratchet.redaction import redact, redacted
from ratchet.text import clip, counted, printable
from ratchet_builder.attempts.envelope import shortened
from ratchet_builder.attempts.history import Candidate, History
from ratchet_builder.peers.judge import JudgeClient
from ratchet_builder.run.explanation import conventions_of
from ratchet_builder.run.outcome import Record
from ratchet_ecosystems.base.results import is_about_one_test
from ratchet_gates.fitness import against, fitness_of
from ratchet_judge.review.pack import review_of
from ratchet_repo.projects.requirements import dependency_names
from ratchet_repo.syntax.languages import family_of
from ratchet_workspace.artifacts.write import Artifacts
from ratchet_workspace.task import Task


def compile_report(
    record: Record, task: Task, artifacts: Artifacts, notes: Sequence[str], seconds: float
) -> Report:
    verdict, reasons = _verdict(record)
    patch, best = artifacts.patch(), record.best
    attempts = record.history.attempts if record.history else []
    changed = tuple(best.state.changes) if best else ()
    outcome = f"{counted(len(changed), 'file')} changed"
    outcome += f" in {counted(len(attempts), 'attempt')}" if attempts else ""
    report = Report(
        run_id=artifacts.run_id,
        slug=task.slug,
        verdict=verdict,
        fault=record.failure.fault if record.failure and verdict == "error" else None,
        interrupted=record.interrupted,
        reasons=tuple(reasons),
        summary=f"{clip(task.card.title, 100).rstrip('.')}: {outcome}.",
        notes=tuple(notes),
        artifacts_dir=str(artifacts.folder),
        base_commit=task.commit,
        patch_sha256=hashlib.sha256(patch).hexdigest(),
        changed_files=changed,
        acceptance=tuple(Answer(statement=s, status="unverified") for s in task.card.acceptance),
        mantra=record.mantra,
        rebases=task.request.rebases,
        is_met=record.is_met,
        author=next((a.model for a in attempts if a.outcome is best), None),
        repairs=best.repairs if best else (),
        attempts=tuple(
            AttemptReport(
                errors=attempt.mark.errors,
                error_delta=attempt.error_delta,
                model=attempt.model,
                move=attempt.move.action,
                candidates=attempt.candidates,
                hang=attempt.mark.hang,
                lint_rules=_lint_rules(attempt.outcome),
                protocol_error=shortened(attempt.protocol_error),
            )
            for attempt in attempts
        ),
        usage=sum(record.bills, Usage()),
        citations=tuple(dict.fromkeys(e.url for e in record.lookups.cited))
        if record.lookups
        else (),
        seconds=round(seconds, 1),
    )
    if best and record.judge and record.history:
        report = report.model_copy(update=_findings(best, record.judge, record.history))
    if best and record.judge and (changed or task.request.explain):
        fit = conventions_of(best, record.judge.gates, record.shown_lines, task.request.explain)
        report = report.model_copy(update=fit)
    if best and record.judge and changed:
        report = report.model_copy(update={"review": review_of(best, record.judge.gates)})
    if best:
        report = report.model_copy(update=fitness_of(report, best))
    if rival := task.request.improves:
        report = report.model_copy(update=against(report, rival))
    names = {"slug", "artifacts_dir", "changed_files"}  # Masking one would make it point nowhere.
    safe = redacted(report.model_dump(exclude=names), lambda text: printable(redact(text)))
    return Report.model_validate(safe | report.model_dump(include=names))


def _lint_rules(found: Candidate) -> tuple[str, ...]:
    return tuple(sorted({error.rule for error in found.inspection.errors if error.gate == "lint"}))


def _verdict(record: Record) -> tuple[Verdict, list[str]]:
    if record.is_met:
        return "needs_review", ["The card's tests pass already, so nothing was changed."]
    best, history = record.best, record.history
    verdict: Verdict = "rejected"
    reasons = ["No usable patch was made."]
    if best and best.judgement:
        verdict, reasons = best.judgement.verdict, list(best.judgement.reasons)
    elif best and best.state.changes:
        verdict = "rejected" if best.inspection.errors else "needs_review"
        reasons = ["The run ended before its last patch was judged."]
    if verdict == "accepted":
        return verdict, reasons
    if record.failure:
        is_spared = verdict == "needs_review" and best is not None and best.judgement is not None
        message = record.failure.message
        return (verdict, [*reasons, message]) if is_spared else ("error", [message])
    if best and history and record.judge and verdict == "rejected":
        reasons += _questions(best, history, record.judge)
    if history:
        refusals = dict.fromkeys(
            a.protocol_error for a in history.attempts[-2:] if a.protocol_error
        )
        reasons += [f"A reply was refused: {clip(refusal, 400)}" for refusal in refusals]
        reasons += [clip(history.ending.strip(), 800)] if history.ending else []
    reasons += [f"Stopped: {record.stop}."] if record.stop else []
    return verdict, ["The run was interrupted.", *reasons] if record.interrupted else reasons


def _findings(best: Candidate, judge: JudgeClient, history: History) -> dict[str, Any]:
    inspection, evidence, errors = best.inspection, best.evidence, best.inspection.errors
    coverage = evidence.coverage.percent if evidence and evidence.coverage else None
    has_parsed = len(inspection.gates_run) > 1 or (bool(inspection.gates_run) and not errors)
    findings = {
        "compiled": has_parsed and not any(map(_is_the_compilers, errors)),
        "lint_errors": tuple(e for e in errors if e.gate in ("syntax", "format", "lint")),
        "schema_errors": tuple(e for e in errors if e.gate == "schema"),
        "boundary_errors": tuple(e for e in errors if e.gate == "boundaries"),
        "security_errors": tuple(e for e in errors if e.gate == "security"),
        "evidence_seconds": round(judge.evidence_seconds, 1),
        "type_errors": tuple(e for e in errors if e.gate == "types"),
        "test": TestReport(
            passed=len(inspection.tests.having("passed")),
            failed=sum(error.gate in ("tests", "smoke") for error in errors),
            failing_already=sum(
                result.id not in {error.test for error in errors} for result in inspection.tests.red
            ),
            coverage_pct=coverage,
            proving=evidence.proving_tests if evidence else (),
            flaky=(*inspection.flaky, *(evidence.unsteady if evidence else ())),
            dropped=tuple(history.dropped),
            errors=tuple(e for e in errors if e.gate in ("tests", "smoke")),
        ),
        "checked": (*inspection.gates_run, *(["coverage"] if coverage is not None else [])),
        "not_checked": tuple(_not_checked(best, judge)),
        "baseline_errors": (history.unrepaired or history.start).mark.errors,
    }
    if best.judgement:
        findings |= {"scores": best.judgement.scores, "acceptance": best.judgement.acceptance}
    return findings


def _is_the_compilers(error: Diagnostic) -> bool:
    is_compiled = family_of(error.path) in ("go", "rust", "java")
    return error.rule == "compile" or (error.rule == "unimported" and is_compiled)


def _not_checked(best: Candidate, judge: JudgeClient) -> Iterator[str]:
    inspection, evidence = best.inspection, best.evidence
    yield from judge.gates.baseline.not_checked
    yield from inspection.not_checked
    yield from (f"{test}: it is excused" for test in sorted(judge.gates.excused))
    if "smoke" in inspection.gates_run:
        yield "tests: a package has none, so a generated smoke test loaded the changed modules"
    elif not judge.gates.baseline.tests.results:
        yield "existing tests: none were found"
    for path in filter(family_of, best.state.changes):
        if not any(environment.owns(path) for environment in judge.gates.baseline.environments):
            yield f"the tools for {path}: it is in no known package (see the packages setting)"
    for script in filterfalse(is_about_one_test, inspection.tests.results):
        yield f"single tests: {script} gives only an exit status, which proves nothing"
    if best.state.changes and not inspection.whole_suite:
        yield "the whole test suite: earlier gates were red"
    if evidence and evidence.coverage is None:
        yield "coverage: the tracer saw none of the repository's code run"
    if evidence and evidence.untraceable:
        yield f"coverage of {clip(', '.join(evidence.untraceable), 200)}: no tool is at hand"


def _questions(best: Candidate, history: History, judge: JudgeClient) -> Iterator[str]:
    """What only a person can settle about a rejected patch."""
    state, before = best.state, judge.gates.baseline.tests
    added = {
        n
        for p in state.changes
        for n in dependency_names(state, p) - dependency_names(state.base, p)
    }
    if added:
        yield (
            f"The patch adds {', '.join(sorted(added))}, and Ratchet installs only what is "
            "committed. To consent, commit the new dependency and install it, then run again."
        )
    broken = [
        {e.test or "" for e in a.outcome.inspection.errors}
        for a in history.attempts
        if a.mark.checksum
    ]
    always = sorted(set.intersection(*broken)) if len(broken) > 1 else []
    if always and all(before.passed(test) for tests in broken for test in tests):
        yield (
            f"Every attempt breaks {always[0]}. Does it contradict the card? "
            "If it is out of date, put its file under allowTestChanges."
        )
