"""The workflows and credentials of this installation, as n8n imports them."""

import hmac
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ratchet.errors import InputError
from ratchet.service.credentials import credential, given_secret
from ratchet.settings.load import Settings, agent_home
from ratchet_cli.host.addresses import dispatch_url, docs_url, learning_url, with_addresses
from ratchet_cli.workflows.github_app import act_as_app, app_credential
from ratchet_dispatch.app import silence_alert

_PACKAGED = Path(__file__).parents[1] / "n8n"
TEMPLATES = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "n8n"
PUBLISHER = "publish.cjs"
_SILENCE_NODE = "Say that dispatch is down"
_TRIES_NODE = "List what to try"


@dataclass(frozen=True)
class Rendering:
    """The files to import, and the revision by which a running n8n is recognised."""

    workflows: list[dict[str, Any]]
    credentials: list[dict[str, Any]]
    revision: str  # The polling workflow answers with it, which tells what a running n8n has.

    def write_to(self, folder: Path) -> None:
        files = {
            "credentials.json": json.dumps(self.credentials),
            "workflows.json": json.dumps(self.workflows),
            "workflow-ids": "".join(f"{workflow['id']}\n" for workflow in self.workflows),
            PUBLISHER: Path(__file__).with_name(PUBLISHER).read_text(),
        }
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).touch()
            (folder / name).chmod(0o600)
            (folder / name).write_text(text)


def render(settings: Settings) -> Rendering:
    if not (settings.forge_api_url and settings.repositories):
        raise InputError(f"Set forge_api_url and repositories in {agent_home() / 'config.toml'}.")
    credentials = list(_credentials(settings))
    text = json.dumps([_workflow(file, settings) for file in sorted(TEMPLATES.glob("*.json"))])
    whole = text + json.dumps(credentials)
    revision = hmac.new(credential("token").encode(), whole.encode(), "sha256").hexdigest()[:16]
    return Rendering(
        json.loads(text.replace("'unrendered'", f"'{revision}'")), credentials, revision
    )


def _workflow(template: Path, settings: Settings) -> dict[str, Any]:
    """The files hold the default address, so that they also import as they are."""
    places = (dispatch_url, docs_url, learning_url, attrgetter("n8n_url"))
    ours = {place(Settings()): place(settings) for place in places}
    text = re.sub("|".join(map(re.escape, ours)), lambda m: ours[m[0]], template.read_text("utf-8"))
    workflow: dict[str, Any] = json.loads(text)
    for node in workflow["nodes"]:
        if node["name"] == _SILENCE_NODE:
            node["parameters"]["jsonOutput"] = silence_alert(settings).model_dump_json(indent=2)
        elif node["name"] == _TRIES_NODE:
            node["parameters"]["jsonOutput"] = json.dumps({"calls": _tries(settings)}, indent=2)
    if settings.github_app_id and workflow["id"] == "ratchetRequest":
        act_as_app(workflow, settings.forge_api_url or "")
    return workflow


def _tries(settings: Settings) -> list[dict[str, Any]]:
    """Requests that leave nothing behind. Only the approver sees Slack's, until it reloads."""
    known = with_addresses(settings)
    calls: list[dict[str, Any]] = [
        {"to": "service", "method": "GET", "url": f"{url}/metrics"}
        for url in (*known.builders, known.security_url)
    ]
    if settings.slack_channel and settings.slack_approvers:
        whisper = {
            "channel": settings.slack_channel,
            "user": settings.slack_approvers[0],
            "text": "Ratchet can post here.",
        }
        url = f"{settings.slack_api_url}/chat.postEphemeral"
        calls.append({"to": "slack", "method": "POST", "url": url, "body": whisper})
    return [call | {"retry": "never"} for call in calls]


def _credentials(settings: Settings) -> Iterator[dict[str, Any]]:
    forge_token, slack_token = given_secret("forge_token"), given_secret("slack_token")
    if not (forge_token or settings.github_app_id):
        raise InputError("Set AGENT_FORGE_TOKEN to the token with which n8n should comment.")
    if settings.slack_channel and not slack_token:
        raise InputError("Set AGENT_SLACK_TOKEN to the Slack app's bot token, which starts xoxb-.")
    yield _header("Services", "services", f"Bearer {credential('token')}")
    if settings.github_app_id:
        yield app_credential(settings, _only_to(settings.forge_api_url))
    else:
        yield _header("Forge", "forge", f"token {forge_token}", settings.forge_api_url)
    yield _header("Slack", "Slack", f"Bearer {slack_token or 'none'}", settings.slack_api_url)


def _header(key: str, name: str, value: str, only_to: str | None = None) -> dict[str, Any]:
    return {
        "id": f"ratchet{key}",
        "name": f"Ratchet {name}",
        "type": "httpHeaderAuth",
        "data": {"name": "Authorization", "value": value, **_only_to(only_to)},
    }


def _only_to(url: str | None) -> dict[str, str | None]:
    if not url:
        return {}
    return {"allowedHttpRequestDomains": "domains", "allowedDomains": urlsplit(url).hostname}
