"""A ticket: all that is known about one run, from its trigger to a person's decision.

A pull request's security checks have a ticket too, with `check` in place of `run`.
"""

from typing import Any, Literal, Self

from pydantic import AwareDatetime, Field

from ratchet.contracts import Contract, learning
from ratchet.contracts.jobs import Failure, Job
from ratchet.contracts.pushes import may_be_pushed
from ratchet.contracts.runs import Report, RunRequest, RunResult
from ratchet.contracts.security import CheckReport, CheckRequest
from ratchet_dispatch.outbound.forge import Ending, Pull

StepName = Literal[
    "comment", "slack", "start", "status", "confirm", "push", "issue", "check", "reward"
]
Choice = Literal["push", "fix", "reject"]
_LONGEST_DIFF = 60_000  # No comment shows more, and the builder has it all.


class Decision(Contract):
    """What a person chose for a patch."""

    choice: Choice
    by: str
    time: float
    is_confirmed: bool = False  # The forge has said that the head is still the same.
    push_id: str | None = None


class Outcome(Contract):
    """What came of a decision."""

    state: Literal["pushed", "fixing", "rejected", "stale", "failed"]
    detail: str = ""  # The commit that was pushed, or why none was.


class Lease(Contract):
    """One execution's right to do one step. When it lapses, another takes the step."""

    id: str
    step: StepName
    version: str
    was_unsure: bool
    taken_at: float
    until: float


class Check(Contract):
    """The security check of a pull request's commit."""

    round: int
    request: CheckRequest
    job_id: str | None = None
    report: CheckReport | None = None


class Ticket(Contract):
    """The state of one trigger. Its next step follows from these fields alone."""

    schema_version: int = 1
    id: str
    pull: Pull
    created_at: float
    notice: str | None = None  # The ticket only answers a label that could not be obeyed.

    check: Check | None = None
    run: RunRequest | None = None
    builder: str | None = None
    started_at: float | None = None
    run_id: str | None = None
    checked_at: float = 0
    result: RunResult | None = None
    finished_at: float = 0
    decision: Decision | None = None
    outcome: Outcome | None = None
    ending: Ending | None = None

    comment_id: int | None = None
    comment_url: str | None = None
    result_shown_at: AwareDatetime | None = None  # By the forge's clock, as a label's time is.
    slack_message: tuple[str, str] | None = None  # The channel's id, and the message's.
    issue_url: str | None = None
    shown: dict[StepName, str] = Field(default_factory=dict)  # The version that each place has.
    # Steps that may have taken effect unseen, with the page on which to look for the effect.
    unsure: dict[StepName, int] = Field(default_factory=dict)
    lease: Lease | None = None

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @property
    def report(self) -> Report | None:
        return self.result.report if self.result else None

    @property
    def holds_a_secret(self) -> bool:
        """Then the patch is neither shown nor linked to: a comment can be public."""
        errors = self.report.security_errors if self.report else ()
        return any(error.rule.startswith("secrets/") for error in errors)

    @property
    def choices(self) -> tuple[Choice, ...]:
        """What a person may decide now. A push that failed may be approved again."""
        report = self.report
        is_decided = self.decision and not (self.outcome and self.outcome.state == "failed")
        if report is None or self.run_id is None or is_decided:
            return ()
        is_pushable = may_be_pushed(report) and not self.pull.fork
        return ("push", "fix", "reject") if is_pushable else ("fix", "reject")

    @property
    def last_word(self) -> learning.Decision | None:
        """What people made of the patch. One that was never pushed has no part in a merge."""
        if not (self.run_id and self.outcome) or self.outcome.state in ("stale", "failed"):
            return None
        if self.outcome.state != "pushed" or (self.ending and not self.ending.is_merged):
            return learning.Decision(run_id=self.run_id, choice="rejected")
        if self.ending is None:
            return learning.Decision(run_id=self.run_id, choice="approved")
        edited = None if self.ending.head == self.outcome.detail else self.ending.head
        return learning.Decision(run_id=self.run_id, choice="merged", edited=edited)

    def decided(self, choice: Choice, by: str, now: float) -> Self:
        outcome = Outcome(state="rejected") if choice == "reject" else None
        return self.but(decision=Decision(choice=choice, by=by, time=now), outcome=outcome)

    def finished(self, job: Job[RunResult], now: float) -> Self:
        """The first word of a run's end stands. It may come before word of its start."""
        if self.result:
            return self
        ticket = self.but(run_id=job.id, started_at=self.started_at or now)
        if job.result is None:
            cancelled = Failure(fault="environment", message="The run was cancelled.")
            return ticket.failed((job.error or cancelled).message, now)
        diff = "" if self.but(result=job.result).holds_a_secret else job.result.diff[:_LONGEST_DIFF]
        return ticket.but(result=job.result.model_copy(update={"diff": diff}), finished_at=now)

    def checked(self, job_id: str | None, report: CheckReport | None) -> Self:
        """The first word of a round's end stands."""
        assert self.check
        news = self.check.model_copy(update={"job_id": job_id, "report": report})
        return self if self.check.report else self.but(check=news)

    def failed(self, message: str, now: float) -> Self:
        report = Report(verdict="error", reasons=(message,))
        return self.but(result=RunResult(report=report), finished_at=now)
