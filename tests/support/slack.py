"""A stand-in for Slack's Web API. It holds messages to the limits that Slack documents."""

import json
import re
import time
from urllib.parse import urlencode

from slack_sdk.models.blocks import Block
from slack_sdk.signature import SignatureVerifier

from tests.support.stand_in import StandIn

CHANNEL, APPROVER, SECOND_APPROVER, BYSTANDER = "C0RATCHET", "U0FIRST", "U0SECOND", "U0OTHER"
SIGNING_SECRET = "slack-signing-secret-for-tests"


class Slack(StandIn):
    def __init__(self):
        super().__init__("xoxb-0000-only-for-tests")
        self.url = f"{self.origin}/api"
        self.messages, self.whispers = {}, []

    def answer(self, method, target, headers, body):
        assert method == "POST" and headers["Content-Type"].startswith("application/json")
        if headers.get("Authorization") != f"Bearer {self.token}":
            return _failure("invalid_auth")
        if body["channel"] != CHANNEL:
            return _failure("channel_not_found")
        _check_message(body)
        match target.removeprefix("/api/"):
            case "chat.postEphemeral":
                self.whispers.append((body["user"], body["text"]))
                return 200, {"ok": True, "message_ts": "1.000000"}, {}
            case "chat.postMessage":
                ts = f"1700000000.{len(self.messages):06}"
            case "chat.update":
                if (ts := body["ts"]) not in self.messages:
                    return _failure("message_not_found")
            case _:
                return _failure("unknown_method")
        self.messages[ts] = body
        return 200, {"ok": True, "channel": CHANNEL, "ts": ts}, {}

    def about(self, text):
        """The messages that hold this text, oldest first."""
        with self.lock:
            return [message for message in self.messages.values() if text in json.dumps(message)]


def buttons(message):
    """Each button by its label."""
    blocks = [block for block in message["blocks"] if block["type"] == "actions"]
    return {button["text"]["text"]: button for block in blocks for button in block["elements"]}


def click(button, member=APPROVER, at=None, secret=SIGNING_SECRET, reason=None):
    """The body and headers that Slack sends for a click."""
    payload = {
        "type": "block_actions",
        "user": {"id": member, "username": member[2:].lower()},
        "channel": {"id": CHANNEL},
        "actions": [button],
        "state": {"values": {"reason": {"reason": {"type": "plain_text_input", "value": reason}}}},
    }
    body, timestamp = urlencode({"payload": json.dumps(payload)}), str(int(at or time.time()))
    signature = SignatureVerifier(secret).generate_signature(timestamp=timestamp, body=body)
    headers = {
        "Content-Type": "application/x-www-form-urlencoded",
        "X-Slack-Request-Timestamp": timestamp,
        "X-Slack-Signature": signature,
    }
    return {"content": body, "headers": headers}


def _failure(error):
    return 200, {"ok": False, "error": error}, {}


def _check_message(message):
    _check_text(message["text"], 4000)
    blocks = message.get("blocks", [])
    assert len(blocks) <= 50
    for block in blocks:
        Block.parse(block).validate_json()
        if block["type"] == "section":
            _check_text(block["text"]["text"], 3000)
    labelled = buttons({"blocks": blocks})
    assert len({button["action_id"] for button in labelled.values()}) == len(labelled) <= 25
    for label, button in labelled.items():
        assert len(label) <= 75 and len(button["value"]) <= 2000


def _check_text(text, most):
    assert 0 < len(text) <= most, f"{len(text)} characters"
    outside_links = re.sub(r"<https?://[^<>]*>", "", text)
    assert not re.search(r"[<>]|&(?!amp;|lt;|gt;)", outside_links), f"not escaped: {text[:200]}"
