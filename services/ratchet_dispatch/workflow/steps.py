"""The steps that a ticket still owes.

They follow from the ticket alone, so any execution of n8n can take up where another was killed.
"""

from typing import cast

from ratchet_dispatch.messages.links import Links
from ratchet_dispatch.tickets.ticket import Lane, StepName, Ticket
from ratchet_dispatch.workflow import review_posts

_DOING: dict[StepName, str] = {
    "comment": "write a comment",
    "review": "write a review",
    "unlabel": "take a label off",
    "slack": "tell Slack",
    "start": "start a run",
    "cancel": "reach a builder",
    "status": "set a commit status",
    "confirm": "read a pull request",
    "push": "have a patch pushed",
    "issue": "open an issue",
    "open": "open a pull request",
    "check": "reach a builder",
    "reward": "tell learning of a decision",
}
STEPS = tuple(_DOING)
_LANES = {"review": "comment", "unlabel": "comment", "open": "issue", "cancel": "check"}


def lane_of(step: StepName) -> Lane:
    return cast(Lane, _LANES.get(step, step))


def is_for_the_forge(step: StepName) -> bool:
    return lane_of(step) in ("comment", "status", "confirm", "issue")


def doing(ticket: Ticket, step: StepName) -> str:
    is_for_security = ticket.check and step in ("start", "check")
    return "reach the security service" if is_for_security else _DOING[step]


def version(ticket: Ticket, step: StepName) -> str:
    """Changes whenever what the step would show does."""
    if ticket.check:
        return f"{ticket.check.round} {'finished' if ticket.check.report else 'queued'}"
    if ticket.review:
        is_finished = step == "status" and ticket.result
        return review_posts.version(ticket) + " finished" * bool(is_finished)
    if ticket.result is None:
        return " ".join(filter(None, ("queued", ticket.stage, ticket.notice and "notice")))
    state = ticket.outcome.state if ticket.outcome else None
    decided_at = ticket.decision.time if ticket.decision else None
    url = ticket.opened.url if ticket.opened else ticket.issue_url
    particulars: dict[StepName, object] = {
        "comment": (state and (state, decided_at), url),
        "slack": (state, decided_at),
        "reward": ticket.last_word and ticket.last_word.choice,
    }
    return f"finished {particulars.get(step)}"


def owed(ticket: Ticket, links: Links) -> list[StepName]:
    if check := ticket.check:
        needs: dict[StepName, object] = {
            "comment": check.report and _is_behind(ticket, "comment"),
            "status": _is_behind(ticket, "status"),
            "start": not (check.job_id or check.report),
            "check": check.job_id and not check.report,
        }
    elif (
        ticket.review and ticket.ending and (not ticket.report or ticket.report.verdict == "error")
    ):
        needs = {}  # It was merged or closed first, and its branch may be gone.
    elif review := ticket.review:
        needs = {
            "status": not review.is_outranked and _is_behind(ticket, "status"),
            "cancel": review.obsolete_job,
            "start": ticket.request and not (ticket.run_id or ticket.result),
            "review": review_posts.next_move(ticket, links),
            "check": ticket.run_id and not ticket.result,
        }
    else:
        needs = _of_a_run(ticket, links)
    needs["unlabel"] = ticket.labels
    return [step for step, is_needed in needs.items() if is_needed]


def reference(ticket: Ticket) -> str:
    """Names the builder's current job for the ticket, and is its idempotency key."""
    if ticket.check:
        return f"{ticket.id} check {ticket.check.round}"
    if ticket.review:
        return f"{ticket.id} review {ticket.review.round}"
    return f"{ticket.id} push {ticket.decision.time}" if ticket.decision else ticket.id


def _of_a_run(ticket: Ticket, links: Links) -> dict[StepName, object]:
    settings, report = links.settings, ticket.report
    state = ticket.outcome.state if ticket.outcome else None
    pending = None if state else ticket.decision
    is_news = ticket.run_id and report and not (ticket.pull.is_issue or report.is_met)
    is_carried = ticket.is_to_be_carried or state == "carried"
    is_for_slack = ticket.slack_message or (is_news and not is_carried)
    is_unaccepted = is_news and report and report.verdict != "accepted" and not is_carried
    is_learning = settings.learning and settings.learning_url
    return {
        "confirm": not ticket.is_head_checked or (pending and not pending.is_confirmed),
        "comment": state != "carried" and _is_behind(ticket, "comment"),
        "slack": settings.slack_channel and is_for_slack and _is_behind(ticket, "slack"),
        "start": ticket.request and not (ticket.run_id or report),
        "push": pending and pending.is_confirmed and not pending.push_id,
        "open": ticket.pull.is_issue and state == "pushed" and not ticket.opened,
        "issue": settings.open_issues and is_unaccepted and not ticket.issue_url,
        "check": (ticket.run_id and not report) or (pending and pending.push_id),
        "reward": is_learning and ticket.last_word and _is_behind(ticket, "reward"),
    }


def _is_behind(ticket: Ticket, step: StepName) -> bool:
    return ticket.shown.get(step) != version(ticket, step)
