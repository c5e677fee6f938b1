"""The request for each of a ticket's steps."""

from datetime import UTC, datetime, timedelta

from ratchet.contracts.jobs import JobRequest
from ratchet.contracts.pushes import PushRequest
from ratchet.settings.load import Settings
from ratchet_dispatch.messages import comments, slack, statuses
from ratchet_dispatch.messages.links import Links
from ratchet_dispatch.outbound.calls import Call
from ratchet_dispatch.outbound.forge import Forge
from ratchet_dispatch.tickets.ticket import Check, StepName, Ticket
from ratchet_dispatch.workflow import review_posts
from ratchet_dispatch.workflow.review_posts import Move
from ratchet_dispatch.workflow.steps import is_for_the_forge, reference


def move_for(ticket: Ticket, step: StepName, links: Links) -> Move:
    if step == "review":
        move = review_posts.next_move(ticket, links)
        assert move
        return move
    # Done twice, these would make two of something.
    creates = step in ("start", "issue", "open") or (step == "comment" and not ticket.comment_id)
    name = ticket.labels[0].name if step == "unlabel" else "create" * creates
    return Move(name, _call_for(ticket, step, links))


def _call_for(ticket: Ticket, step: StepName, links: Links) -> Call:
    if is_for_the_forge(step):
        return _of_the_forge(ticket, step, links)
    if step == "slack":
        return slack.message(ticket, links)
    if ticket.check:
        return _of_the_security_service(ticket, ticket.check, links.settings)
    return _of_a_service(ticket, step, links.settings)


def _of_the_forge(ticket: Ticket, step: StepName, links: Links) -> Call:
    pull, forge = ticket.pull, Forge(links.settings, ticket.pull.repository)
    match step:
        case "status":
            return statuses.status(ticket, forge, links)
        case "unlabel":
            return forge.unlabel(pull, ticket.labels[0])
        case "confirm":
            return forge.read(f"pulls/{pull.number}")
        case "issue" if step in ticket.unsure:
            return forge.page("issues", ticket.unsure[step], state="all", since=_since(ticket))
        case "issue":
            return forge.create("issues", **comments.issue(ticket))
        case "open" if step in ticket.unsure:
            return forge.page("pulls", ticket.unsure[step], state="open")
        case "open":
            return forge.draft(pull, **comments.pull_request(ticket, links))
    return _comment(ticket, forge, links)


def _of_a_service(ticket: Ticket, step: StepName, settings: Settings) -> Call:
    match step:
        case "start":
            assert ticket.request
            # A full builder is not waited for: the run goes to whichever has room first.
            start = _job(ticket, f"{ticket.builder}/v1/runs", ticket.request, settings)
            return start.model_copy(update={"retry": "never"})
        case "cancel":
            url = f"{ticket.review and ticket.review.obsolete_job}/cancel"
            return Call(to="service", method="POST", url=url, retry="never")
        case "push":
            return _job(ticket, f"{ticket.builder}/v1/pushes", _push(ticket), settings)
        case "reward":
            assert ticket.last_word
            url, body = f"{settings.learning_url}/v1/decisions", ticket.last_word.model_dump()
            return Call(to="service", method="POST", url=url, body=body, retry="never")
    job = f"pushes/{ticket.decision.push_id}" if ticket.decision else f"runs/{ticket.run_id}"
    return Call(to="service", url=f"{ticket.builder}/v1/{job}", retry="never")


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
        is_new=ticket.pull.is_issue,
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
