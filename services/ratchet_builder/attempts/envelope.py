"""The one record from which each prompt after the first is written."""

from typing import Annotated

from pydantic import Field

from ratchet.contracts import Contract
from ratchet.contracts.findings import Diagnostic
from ratchet.contracts.judging import FixStep
from ratchet.text import clip, counted
from ratchet_builder.attempts.breaker import Action, Move
from ratchet_builder.attempts.history import Attempt, Candidate, History
from ratchet_ecosystems.base.results import concerns

_PROTOCOL_ERROR_LENGTH = 120
_HISTORY_LENGTH = 4


class Envelope(Contract):
    """The feedback for one attempt: what is wrong with its start, and how things have gone."""

    attempt: Annotated[int, Field(ge=1)]
    breaker: Action
    errors: tuple[Diagnostic, ...]
    latest_errors: tuple[Diagnostic, ...] = ()  # The last attempt's, even if it is rolled back.
    resolved: tuple[str, ...] = ()
    introduced: tuple[str, ...] = ()
    error_delta: int | None = None
    fix_plan: tuple[FixStep, ...] = ()
    history: Annotated[tuple[str, ...], Field(max_length=_HISTORY_LENGTH)] = ()
    checksum: str
    hang: bool
    tokens_spent: int
    protocol_error: Annotated[str | None, Field(max_length=_PROTOCOL_ERROR_LENGTH)] = None


def seal(history: History, parent: Candidate, move: Move, tokens_spent: int) -> Envelope:
    """The envelope for the next attempt, which will build on `parent`."""
    last = history.attempts[-1] if history.attempts else None
    before, after = (_places(last.parent), _places(last.outcome)) if last else (set(), set())
    is_sent_back = parent.judgement and not parent.inspection.errors
    numbered = list(enumerate(history.attempts, start=1))[-_HISTORY_LENGTH:]
    return Envelope(
        attempt=len(history.attempts) + 1,
        breaker=move.action,
        errors=parent.inspection.errors,
        latest_errors=history.latest.inspection.errors,
        resolved=tuple(sorted(before - after - _unrun(last))),
        introduced=tuple(sorted(after - before)),
        error_delta=last.error_delta if last else None,
        fix_plan=parent.judgement.fix_plan if parent.judgement and is_sent_back else (),
        history=tuple(f"Attempt {number}: {_outcome(attempt)}" for number, attempt in numbered),
        checksum=parent.state.checksum,
        hang=bool(last and last.mark.hang),
        tokens_spent=tokens_spent,
        protocol_error=shortened(last.protocol_error) if last else None,
    )


def shortened(protocol_error: str | None) -> str | None:
    return protocol_error and clip(" ".join(protocol_error.split()), _PROTOCOL_ERROR_LENGTH)


def _places(candidate: Candidate) -> set[str]:
    return {error.test or f"{error.path} {error.rule}" for error in candidate.inspection.errors}


def _unrun(attempt: Attempt | None) -> set[str]:
    """A test that no longer even loads has not been resolved."""
    failed = (e.test for e in attempt.parent.inspection.errors if e.test) if attempt else ()
    ran = attempt.outcome.inspection.tests.having("passed") if attempt else []
    return {test for test in failed if not any(concerns([test], result) for result in ran)}


def _outcome(attempt: Attempt) -> str:
    if attempt.protocol_error:
        return "the reply could not be used."
    errors = attempt.outcome.inspection.errors
    old = set(attempt.parent.inspection.errors)
    first = next((error for error in errors if error not in old), None)
    example = f", such as {clip(' '.join(str(first).split()), 160)}" if first else "."
    return f"{counted(len(errors), 'error')} ({attempt.error_delta:+}){example}"
