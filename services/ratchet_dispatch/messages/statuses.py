"""A commit's status, or with a GitHub App its check run. Each speaks only of that commit."""

from ratchet.text import clip
from ratchet_dispatch.messages import check_comments, reviews
from ratchet_dispatch.messages.links import Links
from ratchet_dispatch.outbound.calls import Call
from ratchet_dispatch.outbound.forge import Forge
from ratchet_dispatch.tickets.ticket import Ticket


def status(ticket: Ticket, forge: Forge, links: Links) -> Call:
    if ticket.check:
        context = check_comments.CONTEXT
        state, text = check_comments.state_and_text(ticket.check.report)
    elif links.settings.github_app_id:
        return forge.set("check-runs", **reviews.check_run(ticket, links))
    else:
        context = reviews.CONTEXT
        state, text = reviews.state_and_text(ticket, links.settings)
    return forge.set(
        f"statuses/{ticket.pull.head}",
        context=context,
        state=state,
        description=clip(text, 140),
        target_url=ticket.comment_url or ticket.pull.url,
    )
