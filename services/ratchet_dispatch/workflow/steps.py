"""The steps that a ticket still owes, and the request for each.

They follow from the ticket alone, so any execution of n8n can take up where another was killed.
"""

from datetime import UTC, datetime, timedelta

from ratchet.contracts.jobs import JobRequest
from ratchet.contracts.pushes import PushRequest
from ratchet.settings.load import Settings
from ratchet_dispatch.messages import comments, slack
from ratchet_dispatch.messages.links import Links
from ratchet_dispatch.outbound.calls import Call
from ratchet_dispatch.outbound.forge import Forge
from ratchet_dispatch.tickets.ticket import Check, StepName, Ticket

_DOING: dict[StepName, str] = {
    "comment": "write a comment",
    "slack": "tell Slack",
    "start": "start a run",
    "status": "set a commit status",
    "confirm": "read a pull request",
    "push": "have a patch pushed",
    "issue": "open an issue",
    "check": "reach a builder",
    "reward": "tell learning of a decision",
}


def doing(ticket: Ticket, step: StepName) -> str:
    is_for_security = ticket.check and step in ("start", "check")
    return "reach the security service" if is_for_security else _DOING[step]


def version(ticket: Ticket, step: StepName) -> str:
    """Changes whenever what the step would show does."""
    if ticket.check:
        return f"{ticket.check.round} {'finished' if ticket.check.report else 'queued'}"
    state = ticket.outcome.state if ticket.outcome else None
    decided_at = ticket.decision.time if ticket.decision else None
    particulars: dict[StepName, object] = {
        "comment": (state and (state, decided_at), ticket.issue_url),
        "slack": (state, decided_at),
        "status": state == "pushed",
        "reward": ticket.last_word and ticket.last_word.choice,
    }
    return f"finished {particulars.get(step)}" if ticket.result else "queued"


def owed(ticket: Ticket, settings: Settings) -> list[StepName]:
    def is_behind(step: StepName) -> bool:
        return ticket.shown.get(step) != version(ticket, step)

    if check := ticket.check:
        rounds: dict[StepName, object] = {
            "comment": check.report and is_behind("comment"),
            "status": is_behind("status"),
            "start": not (check.job_id or check.report),
            "check": check.job_id and not check.report,
        }
        return [step for step, is_needed in rounds.items() if is_needed]
    report = ticket.report
    pending = None if ticket.outcome else ticket.decision
    is_learning = settings.learning and settings.learning_url
    has_run = bool(ticket.run_id and report)
    is_unaccepted = has_run and report is not None and report.verdict != "accepted"
    needs: dict[StepName, object] = {
        "comment": is_behind("comment"),
        "slack": settings.slack_channel and has_run and is_behind("slack"),
        "start": ticket.run and not (ticket.run_id or report),
        "status": not ticket.notice and is_behind("status"),
        "confirm": pending and not pending.is_confirmed,
        "push": pending and pending.is_confirmed and not pending.push_id,
        "issue": settings.open_issues and is_unaccepted and not ticket.issue_url,
        "check": (ticket.run_id and not report) or (pending and pending.push_id),
        "reward": is_learning and ticket.last_word and is_behind("reward"),
    }
    return [step for step, is_needed in needs.items() if is_needed]


def creates(ticket: Ticket, step: StepName) -> bool:
    """Whether doing the step twice would make two of something."""
    return step in ("start", "issue") or (step == "comment" and ticket.comment_id is None)


def reference(ticket: Ticket) -> str:
    """Names the builder's current job for the ticket, and is its idempotency key."""
    if ticket.check:
        return f"{ticket.id} check {ticket.check.round}"
    return f"{ticket.id} push {ticket.decision.time}" if ticket.decision else ticket.id


def call_for(ticket: Ticket, step: StepName, links: Links) -> Call:
    forge, decision = Forge(links.settings, ticket.pull.repository), ticket.decision
    if ticket.check and step in ("start", "check"):
        return _of_the_security_service(ticket, ticket.check, links.settings)
    match step:
        case "comment":
            return _comment(ticket, forge, links)
        case "slack":
            return slack.message(ticket, links)
        case "status":
            commit, fields = comments.status(ticket)
            return forge.create(f"statuses/{commit}", **fields).model_copy(
                update={"retry": "always"}
            )
        case "confirm":
            return forge.read(f"pulls/{ticket.pull.number}")
        case "issue" if step in ticket.unsure:
            return forge.page("issues", ticket.unsure[step], state="all", since=_since(ticket))
        case "issue":
            return forge.create("issues", **comments.issue(ticket))
        case "start":
            assert ticket.run
            # A full builder is not waited for: the run goes to whichever has room first.
            start = _job(ticket, f"{ticket.builder}/v1/runs", ticket.run, links.settings)
            return start.model_copy(update={"retry": "never"})
        case "push":
            return _job(ticket, f"{ticket.builder}/v1/pushes", _push(ticket), links.settings)
        case "check":
            job = f"pushes/{decision.push_id}" if decision else f"runs/{ticket.run_id}"
            return Call(to="service", url=f"{ticket.builder}/v1/{job}", retry="never")
        case "reward":
            assert ticket.last_word
            url, body = f"{links.settings.learning_url}/v1/decisions", ticket.last_word.model_dump()
            return Call(to="service", method="POST", url=url, body=body, retry="never")


def _of_the_security_service(ticket: Ticket, check: Check, settings: Settings) -> Call:
    """It is not waited for, or the runs behind it would be held up. A later poll tries again."""
    url = f"{settings.security_url}/v1/checks"
    if check.job_id:
        return Call(to="service", url=f"{url}/{check.job_id}", retry="never")
    return _job(ticket, url, check.request, settings).model_copy(update={"retry": "never"})


def _comment(ticket: Ticket, forge: Forge, links: Links) -> Call:
    path, body = f"issues/{ticket.pull.number}/comments", comments.comment(ticket, links)
    if ticket.comment_id is not None:
        return forge.edit(f"issues/comments/{ticket.comment_id}", body=body)
    if "comment" in ticket.unsure:
        return forge.page(path, ticket.unsure["comment"], since=_since(ticket))
    return forge.create(path, body=body)


def _since(ticket: Ticket) -> str:
    """Early enough for any difference between the forge's clock and ours."""
    return f"{datetime.fromtimestamp(ticket.created_at, UTC) - timedelta(days=1):%FT%TZ}"


def _push(ticket: Ticket) -> PushRequest:
    assert ticket.decision and ticket.report and ticket.run_id
    return PushRequest(
        run_id=ticket.run_id,
        branch=ticket.pull.branch,
        head=ticket.pull.head,
        patch_sha256=ticket.report.patch_sha256 or "",
        approver=ticket.decision.by,
        approved_at=int(ticket.decision.time),
    )


def _job(ticket: Ticket, url: str, request: JobRequest, settings: Settings) -> Call:
    name, callback = reference(ticket), f"{settings.n8n_url}/webhook/ratchet-finished"
    addressed = request.model_copy(update={"reference": name, "callback_url": callback})
    return Call(
        to="service",
        method="POST",
        url=url,
        body=addressed.model_dump(mode="json"),
        headers={"Idempotency-Key": name},
    )
