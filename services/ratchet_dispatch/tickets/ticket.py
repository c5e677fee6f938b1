"""A ticket: all that is known about one run, from its trigger to a person's decision.

A pull request has one more for all its reviews, with `review` in place of `run`, and one for all
its security checks, with `check`.
"""

import secrets
from typing import Any, Literal, Self

from pydantic import AwareDatetime, Field

from ratchet.contracts import Contract, learning
from ratchet.contracts.jobs import Failure, Job
from ratchet.contracts.pushes import may_be_pushed
from ratchet.contracts.runs import Report, RunRequest, RunResult
from ratchet.contracts.security import CheckReport, CheckRequest
from ratchet_dispatch.outbound.labels import Label
from ratchet_dispatch.outbound.pulls import Ending, Pull
from ratchet_dispatch.tickets.review import Review

Lane = Literal["comment", "slack", "start", "status", "confirm", "push", "issue", "check", "reward"]
"""The branches of the steps workflow. Copies that users have imported know no others."""
StepName = Lane | Literal["review", "unlabel", "open", "cancel"]
Choice = Literal["push", "fix", "reject"]
_LONGEST_DIFF = 60_000  # No comment shows more, and the builder has it all.


class Decision(Contract):
    """What a person chose for a patch."""

    choice: Choice
    by: str
    time: float
    reason: str = ""
    is_confirmed: bool = False  # The forge has said that the head is still the same.
    push_id: str | None = None


class Outcome(Contract):
    """What came of a patch."""

    state: Literal["pushed", "fixing", "rejected", "stale", "failed", "carried", "replaced"]
    detail: str = ""  # The commit that was pushed, or why none was.


class Lease(Contract):
    """One execution's right to do one step. When it lapses, another takes the step."""

    id: str
    step: StepName
    version: str
    move: str = ""  # Which of a step's several calls it is.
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

    schema_version: int = 2
    id: str
    pull: Pull
    created_at: float
    notice: str | None = None  # The ticket only answers a label that could not be obeyed.

    labels: tuple[Label, ...] = ()  # Those that have been acted on, and are still to come off.

    check: Check | None = None
    review: Review | None = None
    run: RunRequest | None = None
    asked_by: str = ""
    waits_for: str | None = None  # The ticket whose result decides how this run starts.
    carried_from: str | None = None  # The ticket whose patch and comment this one has taken over.
    earlier_patch: str | None = None  # A link to that patch.
    builder: str | None = None
    started_at: float | None = None
    run_id: str | None = None
    checked_at: float = 0
    stage: str | None = None  # What the builder was last doing.
    result: RunResult | None = None
    finished_at: float = 0
    is_head_checked: bool = True  # False from a result until the forge has said where the head is.
    moved: Pull | None = None  # The pull request, if its head has moved since.
    decision: Decision | None = None
    outcome: Outcome | None = None
    ending: Ending | None = None
    opened: Pull | None = None  # The pull request that an issue has become.

    comment_id: int | None = None
    comment_url: str | None = None
    result_shown_at: AwareDatetime | None = None  # By the forge's clock, as a label's time is.
    slack_message: tuple[str, str] | None = None  # The channel's id, and the message's.
    issue_url: str | None = None
    shown: dict[StepName, str] = Field(default_factory=dict)  # The version that each place has.
    # Steps that may have taken effect unseen, with the page on which to look for the effect.
    unsure: dict[StepName, int] = Field(default_factory=dict)
    lease: Lease | None = None

    @classmethod
    def blank(cls, pull: Pull, now: float) -> Self:
        # The id marks the ticket's comment, so nobody may be able to guess it.
        return cls(id=secrets.token_hex(12), pull=pull.but(description=""), created_at=now)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def sure_of(self, step: StepName) -> Self:
        return self.but(unsure={name: page for name, page in self.unsure.items() if name != step})

    @property
    def report(self) -> Report | None:
        return self.result.report if self.result else None

    @property
    def request(self) -> RunRequest | None:
        """What a builder is to do, once nothing stands in its way."""
        if self.review:
            return self.review.request if self.review.is_allowed else None
        return None if self.waits_for else self.run

    @property
    def reviewed(self) -> str | None:
        """The commit whose status it has a say in."""
        return f"{self.pull.repository} {self.pull.head}" if self.review else None

    @property
    def has_a_good_patch(self) -> bool:
        return bool(self.run and self.report and may_be_pushed(self.report) and not self.pull.fork)

    @property
    def is_undecided(self) -> bool:
        """A decision that could not be carried out leaves the matter open."""
        if self.outcome:
            return self.outcome.state in ("failed", "stale")
        return self.decision is None

    @property
    def is_to_be_carried(self) -> bool:
        return bool(self.moved and self.has_a_good_patch and self.is_undecided and not self.ending)

    @property
    def holds_a_secret(self) -> bool:
        """Then the patch is neither shown nor linked to: a comment can be public."""
        return bool(self.report and self.report.holds_a_secret)

    @property
    def choices(self) -> tuple[Choice, ...]:
        """What a person may decide now. A push that failed may be approved again."""
        report, is_stale = self.report, self.outcome and self.outcome.state == "stale"
        if not (self.run and self.run_id and report and self.is_undecided) or is_stale:
            return ()
        if self.pull.is_issue or self.is_to_be_carried or report.is_met or self.ending:
            return ()
        return ("push", "fix", "reject") if self.has_a_good_patch else ("fix", "reject")

    @property
    def last_word(self) -> learning.Decision | None:
        """What people made of the patch. One that was never pushed has no part in a merge."""
        # Learning knows a carried patch by the run that wrote it.
        run_id, outcome = (self.report and self.report.rebases) or self.run_id, self.outcome
        if not (run_id and self.decision and outcome):
            return None
        if outcome.state in ("rejected", "fixing"):
            return learning.Decision(run_id=run_id, choice="rejected", reason=self.decision.reason)
        if outcome.state != "pushed":
            return None
        if self.ending is None:  # Nobody has looked at an issue's patch before it is pushed.
            approval = learning.Decision(run_id=run_id, choice="approved")
            return None if self.pull.is_issue else approval
        if not self.ending.is_merged:
            return learning.Decision(run_id=run_id, choice="rejected")
        edited = None if self.ending.head == outcome.detail else self.ending.head
        return learning.Decision(run_id=run_id, choice="merged", edited=edited)

    def decided(self, choice: Choice, by: str, now: float, reason: str = "") -> Self:
        outcome = Outcome(state="rejected") if choice == "reject" else None
        decision = Decision(choice=choice, by=by, time=now, reason=reason)
        return self.but(decision=decision, outcome=outcome)

    def reopened(self, pull: Pull) -> Self:
        """With word that it is open. An event from before it was closed can come late."""
        ending = self.ending
        is_late = ending and (ending.is_merged or (ending.time and pull.updated_at < ending.time))
        return self.but(ending=None) if ending and not is_late else self

    def seeing(self, pull: Pull) -> Self:
        """With word of where the head is. A fork's new code is not for any earlier label to run."""
        if pull.fork:
            return self
        return self.but(moved=None if pull.head == self.pull.head else pull.but(description=""))

    def finished(self, job: Job[RunResult], now: float) -> Self:
        """The first word of a run's end stands. It may come before word of its start."""
        if self.result:
            return self
        # Only runs count towards the daily caps.
        ticket = self.but(run_id=job.id, started_at=self.started_at or (now if self.run else None))
        if job.result is None:
            cancelled = Failure(fault="environment", message="The run was cancelled.")
            return ticket.failed((job.error or cancelled).message, now)
        diff = "" if self.but(result=job.result).holds_a_secret else job.result.diff[:_LONGEST_DIFF]
        ticket = ticket.but(result=job.result.model_copy(update={"diff": diff}), finished_at=now)
        if ticket.has_a_good_patch and ticket.pull.is_issue:
            order = Decision(choice="push", by=self.asked_by, time=now, is_confirmed=True)
            return ticket.but(decision=order)
        return ticket.but(is_head_checked=not ticket.has_a_good_patch)

    def checked(self, job_id: str | None, report: CheckReport | None) -> Self:
        """The first word of a round's end stands."""
        assert self.check
        news = self.check.model_copy(update={"job_id": job_id, "report": report})
        return self if self.check.report else self.but(check=news)

    def failed(self, message: str, now: float) -> Self:
        report = Report(verdict="error", reasons=(message,))
        return self.but(result=RunResult(report=report), finished_at=now)
