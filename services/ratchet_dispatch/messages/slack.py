"""What Slack shows of a ticket. Users' and models' words only ever go in as plain text."""

import html
import re
from collections.abc import Iterator
from typing import Any

from ratchet.redaction import redact
from ratchet.render.report import facts, headline
from ratchet.settings.load import Settings
from ratchet.text import clip, printable
from ratchet_dispatch.messages.comments import decision_in_words
from ratchet_dispatch.messages.links import Links
from ratchet_dispatch.outbound.calls import Call
from ratchet_dispatch.tickets.ticket import Choice, Ticket

Block = dict[str, Any]
_LONGEST_TEXT = 3000
_BUTTONS: dict[Choice, Block] = {
    "push": {"text": {"type": "plain_text", "text": "Push this patch"}, "style": "primary"},
    "fix": {"text": {"type": "plain_text", "text": "Run a fix"}},
    "reject": {"text": {"type": "plain_text", "text": "Reject"}, "style": "danger"},
}
REASON = "reason"
LONGEST_REASON = 2000
_REASON_FIELD: Block = {
    "type": "input",
    "block_id": REASON,
    "optional": True,
    "label": {"type": "plain_text", "text": "The reason, for a fix or a rejection"},
    "element": {"type": "plain_text_input", "action_id": REASON, "max_length": LONGEST_REASON},
}


def slack_call(settings: Settings, method: str, **body: Any) -> Call:
    return Call(
        to="slack",
        method="POST",
        url=f"{settings.slack_api_url}/{method}",
        body=body,
        headers={"Content-Type": "application/json; charset=utf-8"},
        retry="always" if method == "chat.update" else "if_refused",
    )


def binding(ticket: Ticket) -> str:
    """A button's value: the ticket, the commit and the patch that the message showed."""
    return f"{ticket.id} {ticket.pull.head} {ticket.report and ticket.report.patch_sha256}"


def message(ticket: Ticket, links: Links) -> Call:
    assert ticket.report
    settings, text = links.settings, f"Ratchet: {headline(ticket.report)}, {ticket.pull.name}"
    content = {"text": escaped(text), "blocks": list(_blocks(ticket, links))}
    if ticket.slack_message:
        channel, ts = ticket.slack_message
        return slack_call(settings, "chat.update", channel=channel, ts=ts, **content)
    return slack_call(
        settings, "chat.postMessage", channel=settings.slack_channel, unfurl_links=False, **content
    )


def escaped(text: str) -> str:
    whole = html.escape(printable(redact(text)), quote=False)
    if len(whole) <= _LONGEST_TEXT:
        return whole
    return re.sub(r"&\w*$", "", whole[: _LONGEST_TEXT - 1]) + "…"


def plain(text: str) -> Block:
    return {
        "type": "section",
        "text": {"type": "plain_text", "text": escaped(text), "emoji": False},
    }


def _blocks(ticket: Ticket, links: Links) -> Iterator[Block]:
    assert ticket.result
    pull, report = ticket.pull, ticket.result.report
    title = f"*{headline(report)}*: <{escaped(ticket.comment_url or pull.url)}|{pull.name}>"
    if report.changed_files and not ticket.holds_a_secret:
        title += f" · <{escaped(links.to(ticket, 'diffs.patch'))}|the whole patch>"
    yield {"type": "section", "text": {"type": "mrkdwn", "text": title, "verbatim": True}}
    yield plain(f"{pull.title}\nOn {pull.branch} at {pull.head[:10]}")
    lines = (
        report.summary,
        *(f"• {clip(reason, 300)}" for reason in report.reasons[:5]),
        *(f"{label}: {clip(text, 200)}" for label, text in facts(report)),
    )
    if summary := "\n".join(filter(None, lines)):
        yield plain(summary)
    if diff := clip(printable(redact(ticket.result.diff)), _LONGEST_TEXT):
        code = {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": diff}]}
        yield {"type": "rich_text", "elements": [code]}
    if decided := decision_in_words(ticket, str):
        yield plain(decided)
    if choices := ticket.choices:
        yield _REASON_FIELD
        shared = {"type": "button", "value": binding(ticket)}
        buttons = [{**shared, "action_id": choice, **_BUTTONS[choice]} for choice in choices]
        yield {"type": "actions", "elements": buttons}
