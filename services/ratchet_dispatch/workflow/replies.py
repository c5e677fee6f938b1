"""What a ticket learns from the reply to a step, or from a builder's callback."""

from datetime import datetime
from typing import Any

from ratchet.contracts.jobs import UNFINISHED, Job
from ratchet.contracts.pushes import PushResult
from ratchet.contracts.runs import RunResult
from ratchet.contracts.security import CheckReport
from ratchet_dispatch.messages.comments import marker
from ratchet_dispatch.messages.links import Links
from ratchet_dispatch.outbound.calls import Reply
from ratchet_dispatch.outbound.pulls import Pull
from ratchet_dispatch.tickets.ticket import Lease, Outcome, StepName, Ticket
from ratchet_dispatch.workflow import review_posts
from ratchet_dispatch.workflow.steps import reference, version

BUILDER_STEPS = ("start", "push", "check")


def is_search(lease: Lease) -> bool:
    """The step looked for what an earlier try may have made, and made nothing itself."""
    return lease.was_unsure and lease.step in ("comment", "issue", "open")


def after_success(ticket: Ticket, lease: Lease, reply: Reply, links: Links, now: float) -> Ticket:
    step = lease.step
    if is_search(lease):
        return _after_search(ticket, step, reply)
    if step == "review":
        return review_posts.after_success(ticket, lease, reply, links)
    ticket = ticket.sure_of(step)
    if step in BUILDER_STEPS:
        return after_job(ticket, reply.body, now)
    if step in ("unlabel", "cancel"):
        return _tidied(ticket, lease)
    if step == "confirm":
        return _after_confirming(ticket.but(is_head_checked=True), Pull.of(reply.body))
    ticket = ticket.but(shown={**ticket.shown, step: lease.version})
    if step == "slack":
        return ticket.but(slack_message=(reply.body["channel"], reply.body["ts"]))
    is_result = step == ("status" if ticket.review else "comment") and ticket.result
    if is_result and lease.version == version(ticket, step) and not ticket.result_shown_at:
        time = reply.body.get("updated_at") or reply.body["completed_at"]  # A check run's.
        ticket = ticket.but(result_shown_at=datetime.fromisoformat(time))
    return ticket if step in ("status", "reward") else _knowing(ticket, step, reply.body)


def after_job(ticket: Ticket, job: dict[str, Any], now: float) -> Ticket:
    """News of a job counts once, in whatever order it comes."""
    if job["reference"] != reference(ticket) or ticket.outcome:
        return ticket
    ticket = ticket.but(checked_at=now)
    if ticket.check:
        check = Job[CheckReport].model_validate(job)
        why = check.error.message if check.error else "the check was cancelled"
        ending = None if check.state in UNFINISHED else CheckReport.unanswered(why)
        return ticket.checked(check.id, check.result or ending)
    if ticket.decision is None:
        run = Job[RunResult].model_validate(job)
        if run.state in UNFINISHED:
            return ticket.but(run_id=run.id, stage=job.get("stage"))
        return ticket.finished(run, now)
    push = Job[PushResult].model_validate(job)
    if push.state in UNFINISHED:
        return ticket.but(decision=ticket.decision.model_copy(update={"push_id": push.id}))
    if push.result is None:
        outcome = Outcome(state="failed", detail=push.error.message if push.error else "Cancelled.")
    elif push.result.commit is None:
        outcome = _moved(ticket)
    else:
        outcome = Outcome(state="pushed", detail=push.result.commit)
    return ticket.but(outcome=outcome)


def despite_failure(ticket: Ticket, lease: Lease, reply: Reply) -> Ticket | None:
    """None if the failure is a fault, and not just news."""
    match lease.step:
        case "comment" if ticket.comment_id is not None and reply.status == 404:
            return ticket.but(comment_id=None)  # Someone deleted it.
        case "unlabel" if reply.status in (404, 422):
            return _tidied(ticket, lease)
        case "cancel":  # At worst, a builder finishes a review that nobody reads.
            return _tidied(ticket, lease)
        case "confirm" if not ticket.is_head_checked:  # An approval asks again.
            return ticket.but(is_head_checked=True)
        case "review" if not reply.is_passing:
            return review_posts.after_refusal(ticket, lease, reply)
        case "start" | "check" if ticket.review and lease.version != version(ticket, lease.step):
            return ticket  # It was about an earlier round.
    return None


def after_refusal(ticket: Ticket, lease: Lease, reply: Reply) -> Ticket:
    """The step certainly had no effect this time."""
    # A builder looks for the idempotency key before it says that it is full.
    is_full = lease.step == "start" and reply.status == 429
    if lease.was_unsure and not is_full:
        return ticket
    ticket = ticket.sure_of(lease.step)
    if lease.step == "start" and (request := ticket.request) and not ticket.run_id:
        needs_its_builder = request.continues or request.carries
        return ticket.but(started_at=None, builder=ticket.builder if needs_its_builder else None)
    return ticket


def given_up(ticket: Ticket, step: StepName, reply: Reply, now: float) -> Ticket:
    """People are waiting for a run or a push, so one that cannot happen gets an ending."""
    if step == "open":
        why = f"It is on the branch {ticket.pull.branch}, and the forge said: {reply.problem}"
        return ticket.but(outcome=Outcome(state="failed", detail=why))
    if step not in (*BUILDER_STEPS, "confirm") or ticket.outcome:
        return ticket
    if ticket.check:
        return ticket.checked(None, CheckReport.unanswered(f"the service failed: {reply.problem}"))
    party = "forge" if step == "confirm" else "builder"
    message = f"The {party} failed: {reply.problem}"
    if ticket.decision:
        return ticket.but(outcome=Outcome(state="failed", detail=message))
    return ticket if ticket.result else ticket.failed(message, now)


def _after_search(ticket: Ticket, step: StepName, reply: Reply) -> Ticket:
    for entry in reply.body or ():
        # A reply that quotes ours has the marker too, but not on a line of its own.
        if marker(ticket) in (entry.get("body") or "").splitlines():
            return _knowing(ticket.sure_of(step), step, entry)
    if reply.has_next_page:
        return ticket.but(unsure={**ticket.unsure, step: ticket.unsure[step] + 1})
    return ticket.sure_of(step)


def _tidied(ticket: Ticket, lease: Lease) -> Ticket:
    if lease.step == "cancel" and ticket.review:
        return ticket.but(review=ticket.review.but(obsolete_job=None))
    return ticket.but(labels=tuple(one for one in ticket.labels if one.name != lease.move))


def _knowing(ticket: Ticket, step: StepName, made: dict[str, Any]) -> Ticket:
    if step == "open":
        return ticket.but(opened=Pull.of(made).but(description=""))
    if step == "issue":
        return ticket.but(issue_url=made["html_url"])
    return ticket.but(comment_id=int(made["id"]), comment_url=made["html_url"])


def _after_confirming(ticket: Ticket, pull: Pull) -> Ticket:
    ticket = ticket.reopened(pull).seeing(pull) if pull.is_open else ticket.but(moved=None)
    if ticket.decision is None or ticket.outcome:
        return ticket
    if not pull.is_open:
        return ticket.but(outcome=Outcome(state="stale", detail="the pull request is closed."))
    if ticket.decision.choice == "fix" and (ticket.moved or pull.head == ticket.pull.head):
        return ticket.but(outcome=Outcome(state="fixing"))
    if pull.head != ticket.pull.head:
        return ticket.but(outcome=_moved(ticket))
    return ticket.but(decision=ticket.decision.model_copy(update={"is_confirmed": True}))


def _moved(ticket: Ticket) -> Outcome:
    return Outcome(state="stale", detail=f"the branch is no longer at {ticket.pull.head[:10]}.")
