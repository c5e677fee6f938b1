"""Keeps the one review on the forge up to date, one call at a time.

GitHub cannot delete a review, so there it is edited, and so are its comments on lines. Gitea cannot
add to one, so there it is posted anew. Neither deletes a comment that someone has answered.
"""

from typing import Any, NamedTuple

from ratchet_dispatch.messages import reviews
from ratchet_dispatch.messages.comments import marker
from ratchet_dispatch.messages.links import Links
from ratchet_dispatch.outbound.calls import Call, Reply
from ratchet_dispatch.outbound.forge import Forge, LineComment
from ratchet_dispatch.tickets.review import Posted
from ratchet_dispatch.tickets.ticket import Lease, Ticket

_ALL_AT_ONCE = ""  # Among the refused: a review with all its lines, which are then added singly.


class Move(NamedTuple):
    """A call, and a name by which its reply is understood."""

    name: str
    call: Call

    @property
    def creates(self) -> bool:
        return self.name.startswith(("create", "add"))


def version(ticket: Ticket) -> str:
    assert ticket.review
    return f"{ticket.review.round} {ticket.review.cleared_by}"


def next_move(ticket: Ticket, links: Links) -> Move | None:
    if not (ticket.review and ticket.report):
        return None
    forge, pull = Forge(links.settings, ticket.pull.repository), ticket.pull
    posted, path = ticket.review.posted, f"pulls/{pull.number}/reviews"
    if posted.id is None and "review" in ticket.unsure:
        return Move("find", forge.page(path, posted.page))
    if posted.id is None:
        lines = [] if _ALL_AT_ONCE in posted.refused else [*_wanted(ticket, forge).values()]
        name = "create with lines" if lines else "create"
        return Move(name, forge.review(pull, reviews.summary(ticket, links), lines))
    if posted.read_for != version(ticket) or "review" in ticket.unsure:
        return Move("read", forge.line_comments(pull, posted.id, posted.page))
    if posted.summary == version(ticket):
        return None if forge.is_gitea else _for_a_line(ticket, posted, forge)
    if not forge.is_gitea:
        summary = reviews.summary(ticket, links)
        return Move("edit", forge.edit(f"{path}/{posted.id}", "PUT", body=summary))
    if not posted.answered:
        return Move("remove", forge.delete(f"{path}/{posted.id}"))
    comment = (posted.url or "").rpartition("-")[2]  # It shows the summary.
    body = f"{reviews.RETIRED}\n\n{marker(ticket)}"
    return Move("remove", forge.edit(f"issues/comments/{comment}", body=body))


def after_success(ticket: Ticket, lease: Lease, reply: Reply, links: Links) -> Ticket:
    assert ticket.review
    posted, (name, _, key) = ticket.review.posted, lease.move.partition(" ")
    forge = Forge(links.settings, ticket.pull.repository)
    match name:
        case "find":
            posted = _found(ticket, posted, reply, links)
        case "create":
            is_current = key and lease.version == version(ticket)
            lines = dict.fromkeys(_wanted(ticket, forge) if is_current else (), 0)
            made = {"id": reply.body["id"], "url": reply.body["html_url"], "lines": lines}
            posted = posted.but(summary=lease.version, read_for=lease.version, answered=(), **made)
        case "read":
            posted = _read(ticket, posted, reply, lease.version, forge)
        case "edit":
            posted = posted.but(summary=lease.version)
        case "remove":
            posted = Posted(newer_than=posted.id or 0)
        case "add":
            posted = posted.but(lines={**posted.lines, key: reply.body["id"]})
        case "drop":
            posted = posted.but(lines={k: v for k, v in posted.lines.items() if k != key})
    ticket = ticket.but(review=ticket.review.but(posted=posted))
    return ticket if posted.page > 1 else ticket.sure_of("review")


def after_refusal(ticket: Ticket, lease: Lease, reply: Reply) -> Ticket | None:
    """None if it is a fault, and not just news of what the forge has or takes."""
    assert ticket.review
    posted, (name, _, key) = ticket.review.posted, lease.move.partition(" ")
    if reply.status == 422 and name in ("create", "add") and key:
        posted = posted.but(refused=(*posted.refused, key if name == "add" else _ALL_AT_ONCE))
    elif reply.status == 404 and name == "drop":
        posted = posted.but(lines={k: v for k, v in posted.lines.items() if k != key})
    elif reply.status == 404 and name in ("read", "edit", "remove"):
        posted = Posted(newer_than=posted.id or 0)
    else:
        return None
    return ticket.but(review=ticket.review.but(posted=posted)).sure_of("review")


def _wanted(ticket: Ticket, forge: Forge) -> dict[str, LineComment]:
    return reviews.line_comments(ticket, anywhere=forge.is_gitea)


def _for_a_line(ticket: Ticket, posted: Posted, forge: Forge) -> Move | None:
    wanted, pull = _wanted(ticket, forge), ticket.pull
    for key, comment in posted.lines.items():
        if key not in wanted and comment not in posted.answered:
            return Move(f"drop {key}", forge.delete(f"pulls/comments/{comment}"))
    for key, line in wanted.items():
        if key not in posted.lines and key not in posted.refused:
            call = forge.create(
                f"pulls/{pull.number}/comments", commit_id=pull.head, **line._asdict()
            )
            return Move(f"add {key}", call)
    return None


def _found(ticket: Ticket, posted: Posted, reply: Reply, links: Links) -> Posted:
    for entry in reply.body or ():
        if entry["id"] > posted.newer_than and marker(ticket) in _body(entry).splitlines():
            is_current = ticket.report and _body(entry) == reviews.summary(ticket, links)
            shown = version(ticket) if is_current else ""
            return posted.but(id=entry["id"], url=entry["html_url"], summary=shown, page=1)
    return posted.but(page=posted.page + 1 if reply.has_next_page else 1)


def _read(ticket: Ticket, posted: Posted, reply: Reply, read_for: str, forge: Forge) -> Posted:
    lines, answered = (dict(posted.lines), [*posted.answered]) if posted.page > 1 else ({}, [])
    for entry in reply.body or ():
        if key := reviews.key_of(_body(entry), ticket):
            lines[key] = entry["id"]
        elif parent := posted.id if forge.is_gitea else entry.get("in_reply_to_id"):
            answered.append(parent)
    posted = posted.but(lines=lines, answered=tuple(answered))
    if reply.has_next_page:
        return posted.but(page=posted.page + 1)
    return posted.but(page=1, read_for=read_for)


def _body(entry: dict[str, Any]) -> str:
    return str(entry.get("body") or "")
