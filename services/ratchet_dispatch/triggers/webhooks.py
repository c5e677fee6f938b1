"""Reads a webhook delivery from GitHub or Gitea."""

import hmac
import json

from ratchet.contracts import Contract
from ratchet.settings.load import Settings
from ratchet_dispatch.outbound.forge import LABELS, Ending, Pull, understanding
from ratchet_dispatch.triggers.pull_requests import Inquiry

_NEW_COMMITS = ("opened", "reopened", "synchronize", "synchronized")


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
        action = event.get("action")
        # Gitea does not say which label changed, or which way; its timeline will.
        is_labelled = action == "label_updated" or (
            action == "labeled" and event["label"]["name"] in LABELS
        )
        if event.get("pull_request") and action == "closed":
            pull, is_merged = Pull.of(event["pull_request"]), event["pull_request"].get("merged")
            ending = Ending(pull=pull.name, head=pull.head, is_merged=bool(is_merged))
            return Reading(message="Noted.", ending=ending)
        if not event.get("pull_request") or not (is_labelled or action in _NEW_COMMITS):
            return Reading(message="This event starts nothing.")
        pull = Pull.of(event["pull_request"])
        inquiry = Inquiry.about(pull, not is_labelled, event["sender"]["login"])
    if pull.repository.lower() not in map(str.lower, settings.repositories):
        return Reading(message=f"{pull.repository} is not in the repositories setting.")
    if not pull.is_open:
        return Reading(message="The pull request is closed.")
    return Reading(message="Taken.", inquiry=inquiry)
