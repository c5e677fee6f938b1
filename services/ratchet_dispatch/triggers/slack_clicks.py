"""Reads a click on a Slack button, and decides whether it counts."""

import hmac
import json
import re
from typing import Self
from urllib.parse import parse_qs

from ratchet.contracts import Contract
from ratchet.settings.load import Settings
from ratchet.text import clip, printable
from ratchet_dispatch.messages.comments import decision_in_words
from ratchet_dispatch.messages.slack import LONGEST_REASON, REASON, binding
from ratchet_dispatch.outbound.forge import understanding
from ratchet_dispatch.tickets.ticket import Choice, Ticket

_FRESH_SECONDS = 300


class Click(Contract):
    """Who pressed which button, for which ticket."""

    member: str
    name: str
    channel: str
    choice: Choice
    value: str
    reason: str  # What the message's field held.

    @classmethod
    def of(cls, body: bytes) -> Self:
        with understanding("This is not a click on one of Ratchet's buttons."):
            payload = json.loads(parse_qs(body.decode())["payload"][0])
            user, action = payload["user"], payload["actions"][0]
            typed = (payload.get("state") or {}).get("values", {}).get(REASON, {}).get(REASON, {})
            return cls(
                member=user["id"],
                name=printable(f"{user.get('username') or user['id']} in Slack"),
                channel=payload["channel"]["id"],
                choice=action["action_id"],
                value=action["value"],
                reason=clip(printable(typed.get("value") or "").strip(), LONGEST_REASON),
            )

    @property
    def ticket_id(self) -> str:
        return self.value.partition(" ")[0]


def why_not_from_slack(
    body: bytes, timestamp: str, signature: str, secret: str, now: float
) -> str | None:
    if not secret:
        return "AGENT_SLACK_SIGNING_SECRET is not set, so no click can be checked."
    signed = f"v0:{timestamp}:".encode() + body
    expected = "v0=" + hmac.new(secret.encode(), signed, "sha256").hexdigest()
    if not hmac.compare_digest(expected.encode(), signature.encode()):
        return "The signature does not match the Slack signing secret."
    if not re.fullmatch(r"[0-9]{1,12}", timestamp) or abs(now - int(timestamp)) > _FRESH_SECONDS:
        return "The timestamp is over five minutes away. Check this machine's clock."
    return None


def objection(click: Click, ticket: Ticket | None, settings: Settings) -> str | None:
    """What to tell the person if their click does not count."""
    if click.member not in settings.slack_approvers:
        return "You are not one of Ratchet's approvers, so nothing was done."
    if ticket is None or click.value != binding(ticket):
        return "This button is for a patch that Ratchet does not have, so nothing was done."
    if click.choice not in ticket.choices:
        return f"Nothing was done. {decision_in_words(ticket, str) or 'This cannot be pushed.'}"
    return None
