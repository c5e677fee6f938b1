"""Prepares each repository, and tries each link between the forge, n8n, the builders and Slack."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families

from ratchet.contracts.self_checks import SelfCheck
from ratchet.errors import EnvironmentFault
from ratchet.git.github_app import GitHubApp
from ratchet.settings.load import Settings
from ratchet_cli.host.addresses import dispatch_url, with_addresses
from ratchet_cli.setup.forge import Refused, Repository
from ratchet_cli.setup.webhooks import make_webhooks, send_test
from ratchet_cli.workflows.health import ask

_DELIVERY_SECONDS = 45
_FETCH_SECONDS = 1800
_POLLING = "Polling finds pull requests within a minute."
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SLACK_CURES = {
    "invalid_auth": "Check AGENT_SLACK_TOKEN.",
    "missing_scope": "Give the Slack app chat:write.",
    "channel_not_found": "Check slack_channel, and invite the app to that channel.",
    "not_in_channel": "Invite the app to the channel.",
    "user_not_in_channel": "Invite the first of slack_approvers to the channel.",
}


@dataclass(frozen=True)
class Finding:
    """How one link stands. A note is something that Ratchet works without."""

    state: Literal["ok", "note", "FAILED"]
    name: str
    detail: str


def try_everything(settings: Settings, repositories: Sequence[Repository]) -> Iterator[Finding]:
    """The services and n8n are running, and a poll through n8n has succeeded."""
    yield Finding("ok", "forge", f"n8n reads {', '.join(settings.repositories)}.")
    if settings.github_app_id:
        yield _app(GitHubApp.of(settings).lacking(settings.repositories[0]))
    for repository in repositories:
        yield _labels(repository)
        yield _webhooks(repository, settings)
    yield from map(_reached, _json(f"{settings.n8n_url}/webhook/ratchet-try"))
    urls = [repository.details["clone_url"] for repository in repositories]
    for builder in with_addresses(settings).builders:
        yield from _builder(builder, urls)


def _app(lacking: list[str]) -> Finding:
    if not lacking:
        return Finding("ok", "App", "It has the permissions that Ratchet needs.")
    cure = "Add that to the App's permissions, and accept the change in its installation."
    return Finding("FAILED", "App", f"It cannot write {', '.join(lacking)}. {cure}")


def _labels(repository: Repository) -> Finding:
    try:
        made = repository.make_labels()
    except Refused as error:
        cure = "The token must write issues."
        return Finding("FAILED", "labels", f"{repository.name} refuses: {error} {cure}")
    news = f"made {', '.join(made)}" if made else "all there"
    return Finding("ok", "labels", f"{repository.name}: {news}.")


def _webhooks(repository: Repository, settings: Settings) -> Finding:
    base, name = settings.public_url, repository.name
    if not base or (_is_loopback(base) and not _is_loopback(repository.api_url)):
        why = "none, without a --public-url that the forge can reach"
        return Finding("note", "webhooks", f"{name}: {why}. {_POLLING}")
    try:
        made = make_webhooks(repository, base)
        statuses = _delivered(repository, base, settings)
        if "403" in statuses:  # They were made with another secret.
            made = make_webhooks(repository, base, renew_secret=True)
            statuses = _delivered(repository, base, settings)
    except Refused as error:
        needs = (
            "a repository administrator's token" if repository.is_on_gitea else "Webhooks: write"
        )
        return Finding("note", "webhooks", f"{name} refuses: {error} They need {needs}. {_POLLING}")
    news = f"{name}: {'set ' + ', '.join(made) if made else 'all there'}"
    if "200" in statuses:
        return Finding("ok", "webhooks", f"{news}. A test event reached dispatch through n8n.")
    if statuses:
        cure = "Give dispatch the same AGENT_WEBHOOK_SECRET, and restart it."
        return Finding("FAILED", "webhooks", f"{news}, but dispatch refuses a test event. {cure}")
    cure = f"Check that the forge reaches {base}/webhook/, in the webhook's recent deliveries."
    if repository.is_on_gitea:
        cure += " Gitea calls a private address only if [webhook] ALLOWED_HOST_LIST allows it."
    return Finding("FAILED", "webhooks", f"{news}, but no test event arrived. {cure} {_POLLING}")


def _is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in _LOOPBACK


def _delivered(repository: Repository, base: str, settings: Settings) -> set[str]:
    """The statuses with which dispatch answered, after the forge was asked for a test event."""
    before, deadline = _answers(settings), time.monotonic() + _DELIVERY_SECONDS
    route = send_test(repository, base)
    while True:
        statuses = {status for path, status in _answers(settings) - before if path == route}
        if statuses or time.monotonic() > deadline:
            return statuses
        time.sleep(0.5)


def _answers(settings: Settings) -> Counter[tuple[str, str]]:
    reply = ask("GET", f"{dispatch_url(settings)}/metrics", with_token=True)
    return Counter(
        {
            (sample.labels["route"], sample.labels["status"]): int(sample.value)
            for family in text_string_to_metric_families(reply.text if reply else "")
            for sample in family.samples
            if sample.name == "ratchet_request_seconds_count"
        }
    )


def _reached(result: dict[str, Any]) -> Finding:
    url, problem = result["url"].removesuffix("/metrics"), result["problem"]
    if result["to"] == "slack":
        if result["ok"]:
            return Finding("ok", "Slack", "n8n showed a message to the first approver.")
        cure = _SLACK_CURES.get(problem, "Check AGENT_SLACK_TOKEN and slack_channel.")
        return Finding("FAILED", "Slack", f"n8n cannot post: {problem}. {cure}")
    if result["ok"]:
        return Finding("ok", "services", f"n8n reaches {url}.")
    cure = "Check the settings host, builders and security_url."
    return Finding("FAILED", "services", f"n8n cannot reach {url}: {problem}. {cure}")


def _builder(url: str, urls: list[str]) -> Iterator[Finding]:
    check = SelfCheck.model_validate(_json(f"{url}/v1/self-checks", {"urls": urls}))
    unheard = check.n8n and f"{check.n8n} Check the builder's n8n_url."
    for name, fault, praise in (
        ("git", check.git, "fetches, and may push"),
        ("sandbox", check.sandbox, "starts its sandbox" if check.is_confined else "has none"),
        ("results", unheard, "reaches n8n"),
    ):
        detail = f"{url}: {fault}" if fault else f"The builder at {url} {praise}."
        yield Finding("FAILED" if fault else "ok", name, detail)


def _json(url: str, body: dict[str, Any] | None = None) -> Any:
    reply = ask("POST", url, with_token=True, body=body, seconds=_FETCH_SECONDS)
    if reply is None or not reply.is_success or not reply.content:
        raise EnvironmentFault(f"{url} does not answer. Restart it with this version of Ratchet.")
    return reply.json()
