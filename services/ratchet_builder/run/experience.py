"""Turns a finished run into experience."""

import time
from collections.abc import Iterator
from dataclasses import replace

from ratchet.contracts.learning import (
    LARGEST_PATCH,
    Experience,
    Fix,
    Origin,
    Pair,
    Signals,
    Symptom,
    Try,
)
from ratchet.contracts.runs import Report, RunRequest
from ratchet.render.report import evidence
from ratchet.service.endings import Ending
from ratchet.text import clip
from ratchet_builder.attempts.history import Candidate, History
from ratchet_builder.context.guidance import Guidance
from ratchet_builder.repairs.remembered import signatures_of_task
from ratchet_builder.repairs.rewrites import rewrite_for
from ratchet_builder.repairs.signatures import exact_signature, fingerprint, general_signature, gist
from ratchet_builder.run.context import Run
from ratchet_builder.run.lessons import restated, steps_in
from ratchet_builder.run.outcome import Outcome
from ratchet_builder.task import RunTask

_MOST_SYMPTOMS = 20


def experience_of(
    run: Run, origin: Origin, outcome: Outcome | None, ending: Ending, report: Report, patch: bytes
) -> Experience:
    task, learning, history = run.task, run.learning, outcome.history if outcome else None
    situation, arm, served_by = learning.advised or (None, None, "")
    states = _states(history) if history else []
    kept = [repair for state in states for repair in state.repairs]
    counts = report.baseline_errors, *(attempt.errors for attempt in report.attempts)
    experience = Experience(
        run_id=report.run_id or "",
        time=time.time(),
        origin=origin,
        case=_case(task),
        kind=situation.kind if situation else "",
        language=situation.language if situation else "",
        verdict=report.verdict,
        signals=Signals.of(report)
        if _is_telling(task, outcome, ending, report, bool(arm))
        else None,
        arm=arm,
        served_by=served_by,
        attempts=len(report.attempts),
        errors=tuple(count for count in counts if count is not None),
        facts=evidence(report),
        usage=report.usage,
        seconds=report.seconds,
        patch=patch.decode(errors="replace") if len(patch) <= LARGEST_PATCH else "",
        branch=report.branch,
        symptoms=tuple(_symptoms(states if report.attempts else []))[:_MOST_SYMPTOMS],
        tried={
            learning.recalled[description]: any(repair.endswith(description) for repair in kept)
            for description in learning.offered
        },
        author=report.author or "",
        tries=tuple(_tries(history)) if history else (),
        source="practice" if task.exercise else "run",
        exercise=task.exercise,
        steps=steps_in(run.artifacts.conversation()) if task.exercise else (),
    )
    if not (report.verdict == "accepted" and report.attempts and outcome):
        return experience
    sample, pairs = run.replies.teachings(outcome.best)
    again, more = None, list[Pair]()
    if outcome.focus:
        focus = replace(outcome.focus, guidance=Guidance(learning.rules))
        again, more = restated(focus, outcome.history, outcome.best.state)
    fixes = {fix.id: fix for fix in _fixes(outcome, experience, experience.patch.encode() == patch)}
    lessons = {"sample": sample, "restated": again, "pairs": (*pairs, *more)}
    return experience.model_copy(update={**lessons, "fixes": tuple(fixes.values())})


def _case(task: RunTask) -> RunRequest:
    if remote := task.request.remote:
        return RunRequest(remote=remote, card=task.card, slug=task.slug)
    return RunRequest(repo=str(task.repo), base=task.commit, card=task.card, slug=task.slug)


def _is_telling(
    task: RunTask, outcome: Outcome | None, ending: Ending, report: Report, has_model: bool
) -> bool:
    """Whether the outcome was the model's own doing, and can be believed."""
    was_cut_short = ending.failure or ending.interrupted or (task.exercise and ending.reasons)
    was_never_asked = has_model and not report.usage.model_calls
    is_suspect = outcome is None or outcome.best.is_suspect or task.is_foreign
    return not (was_cut_short or was_never_asked or is_suspect)


def _tries(history: History) -> Iterator[Try]:
    """Of each round, every author's best."""
    for attempt in history.attempts:
        for author, refusal in attempt.refusals.items():
            mistake = "its reply is refused", clip(refusal, 300)
            yield Try(author=author, verdict="rejected", mistakes=(mistake,))
        yield from (Try.of(author, found.report) for author, found in attempt.entries.items())


def _states(history: History) -> list[Candidate]:
    return [history.start, *(attempt.outcome for attempt in history.attempts)]


def _symptoms(states: list[Candidate]) -> Iterator[Symptom]:
    errors = {
        general_signature(error) or exact_signature(error): error
        for state in states
        for error in state.inspection.errors
    }
    for signature, error in errors.items():
        label = error.rule if general_signature(error) else error.test or error.path
        text = gist(error) if label == "failed" else f"{label}: {gist(error)}"
        rule = error.rule if error.gate == "lint" else ""
        yield Symptom(signature=signature, text=clip(text, 200), lint_rule=rule)


def _fixes(outcome: Outcome, run: Experience, is_whole: bool) -> Iterator[Fix]:
    blank = Fix(id="", signatures=(), run_id=run.run_id, time=run.time)
    if is_whole and (signatures := tuple(signatures_of_task(outcome.judge.gates))):
        whole = {"patch": run.patch, "card": run.case.card, "slug": run.case.slug}
        key = fingerprint(run.origin.repository, run.patch)
        yield blank.model_copy(update={"id": key, "signatures": signatures, **whole})
    for state in _states(outcome.history):
        for error in state.inspection.errors[:_MOST_SYMPTOMS]:
            signature = general_signature(error)
            if signature and (rewrite := rewrite_for(error, state.state, outcome.best.state)):
                key = fingerprint(run.origin.repository, signature, rewrite.model_dump())
                yield blank.model_copy(
                    update={"id": key, "signatures": (signature,), "rewrite": rewrite}
                )
