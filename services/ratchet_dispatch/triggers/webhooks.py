"""Reads a webhook delivery from GitHub or Gitea."""

import hmac
import json
from typing import Any

from ratchet.contracts import Contract
from ratchet.settings.load import Settings
from ratchet_dispatch.outbound.forge import understanding
from ratchet_dispatch.outbound.labels import LABELS
from ratchet_dispatch.outbound.orders import MARKER
from ratchet_dispatch.outbound.pulls import Ending, Pull, words_in
from ratchet_dispatch.triggers.pull_requests import Inquiry
from ratchet_dispatch.triggers.requests import mentions

_NEW_COMMITS = ("opened", "reopened", "synchronize", "synchronized")
_NOTHING = "This event starts nothing."


class Reading(Contract):
    """What a delivery calls for, if anything."""

    message: str
    inquiry: Inquiry | None = None
    ending: Ending | None = None


def is_signed(body: bytes, signature: str, secret: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode())


def read_delivery(body: bytes, settings: Settings) -> Reading:
    with understanding("This is not a forge's event. Set the webhook's content type to JSON."):
        event = json.loads(body)
        if event.get("pull_request") and event.get("action") == "closed":
            pull, is_merged = Pull.of(event["pull_request"]), event["pull_request"].get("merged")
            ending = Ending(
                pull=pull.name, head=pull.head, is_merged=bool(is_merged), time=pull.updated_at
            )
            return Reading(message="Noted.", ending=ending)
        is_of_one = event.get("pull_request") or event.get("issue")
        if not is_of_one or (wanted := _to_look_into(event, settings.mention)) is None:
            return Reading(message=_NOTHING)
        if event.get("pull_request"):
            pull = Pull.of(event["pull_request"])
        else:
            pull = Pull.of_conversation(event["issue"], event["repository"]["full_name"])
        inquiry = Inquiry.about(pull, wanted, event["sender"]["login"])
    if pull.repository.lower() not in map(str.lower, settings.repositories):
        return Reading(message=f"{pull.repository} is not in the repositories setting.")
    if not pull.is_open:
        return Reading(message="It is closed.")
    if pull.is_issue and not inquiry.unread:
        return Reading(message=_NOTHING)
    return Reading(message="Taken.", inquiry=inquiry)


def _to_look_into(event: dict[str, Any], name: str) -> list[str] | None:
    """Beside the labels. None: nothing at all."""
    action = event.get("action")
    if comment := event.get("comment"):
        return ["remarks"] if action != "deleted" and mentions(words_in(comment), name) else None
    if action in ("submitted", "reviewed"):  # Neither forge sends a review's lines with it.
        said = words_in(event["review"]) or event["review"].get("content") or ""
        return None if f"\n{MARKER}" in said else ["remarks"]
    if action in _NEW_COMMITS:
        return ["commits"]
    # Gitea does not say which label changed, or which way; its timeline will.
    is_labelled = action == "label_updated" or (
        action == "labeled" and event["label"]["name"] in LABELS
    )
    is_retargeted = action == "edited" and {"base", "ref"}.intersection(event.get("changes") or ())
    return [] if is_labelled or is_retargeted else None
