"""Words for a person: news for Slack, and alerts, with an issue for when Slack cannot be told."""

import logging

from ratchet.contracts import Contract
from ratchet.redaction import redact
from ratchet.settings.load import Settings
from ratchet.text import clip, fenced, printable
from ratchet_dispatch.messages.slack import escaped, plain, slack_call
from ratchet_dispatch.outbound.calls import Call
from ratchet_dispatch.outbound.forge import Forge

_TITLE = "Ratchet needs attention"
_NEWS = "Ratchet's weekly refresh"


class Mishap(Contract):
    """What n8n's Error Trigger knows."""

    workflow: str = ""
    message: str
    url: str = ""


class Alert(Contract):
    """A failure's cause, and the calls that report it."""

    cause: str  # The workflow tells of each cause once a day.
    slack: Call | None = None
    issue: Call | None = None


def alert_for(mishap: Mishap, settings: Settings) -> Alert:
    cause = clip(printable(redact(mishap.message)), 1000)
    text = "\n".join(filter(None, (cause, mishap.workflow, mishap.url)))
    slack = issue = None
    if channel := settings.slack_channel:
        blocks = [plain(f"{_TITLE}.\n{text}")]
        slack = slack_call(
            settings, "chat.postMessage", channel=channel, text=_TITLE, blocks=blocks
        )
    if settings.repositories:
        forge = Forge(settings, settings.repositories[0])
        issue = forge.create("issues", title=_TITLE, body=fenced(text))
    return Alert(cause=cause, slack=slack, issue=issue)


def announcement(news: str, settings: Settings, title: str = _NEWS) -> Call | None:
    """With no Slack, it goes to the log."""
    text = clip(printable(redact(news)).strip(), 2000)
    if text and (channel := settings.slack_channel):
        message = {
            "channel": channel,
            "text": escaped(title),
            "blocks": [plain(f"{title}\n{text}")],
        }
        return slack_call(settings, "chat.postMessage", **message)
    if text:
        logging.getLogger(__name__).warning("%s", text)
    return None


def silence_alert(settings: Settings) -> Alert:
    """Written into the workflow at set-up, since dispatch cannot be asked for this one."""
    message = "Ratchet's dispatch service is not answering n8n. Start it with `agent up`."
    return alert_for(Mishap(message=message), settings)
