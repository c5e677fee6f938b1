"""Checks that the workflows answer, through n8n to dispatch and the forge."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx

from ratchet.errors import EnvironmentFault, InputError
from ratchet.service.credentials import credential
from ratchet.settings.load import Settings
from ratchet_cli.host.addresses import dispatch_url, with_addresses

_REFUSING = (
    *(("POST", name) for name in ("run", "finished", "slack", "observe", "try")),
    ("GET", "artifact"),
)


def ask(
    method: str,
    url: str,
    with_token: bool = False,
    body: dict[str, Any] | None = None,
    seconds: float = 120,
) -> httpx.Response | None:
    headers = {"Authorization": f"Bearer {credential('token')}"} if with_token else {}
    sent = (body or {}) if method == "POST" else None
    with suppress(httpx.TransportError):
        return httpx.request(
            method, url, json=sent, headers=headers, timeout=seconds, trust_env=False
        )
    return None


def is_n8n_running(settings: Settings) -> bool:
    return ask("GET", f"{settings.n8n_url}/healthz") is not None


def is_dispatch_running(settings: Settings) -> bool:
    return ask("GET", f"{dispatch_url(settings)}/healthz") is not None


def require_services(
    settings: Settings, seconds: float, while_waiting: Callable[[], None] = lambda: None
) -> None:
    """They may have been started a moment ago."""
    known, deadline = with_addresses(settings), time.monotonic() + seconds
    for url in (dispatch_url(settings), *known.builders, known.security_url):
        while (response := ask("GET", f"{url}/metrics", with_token=True)) is None:
            if time.monotonic() >= deadline:
                raise EnvironmentFault(f"Nothing answers at {url}. Start `agent up` first.")
            while_waiting()
            time.sleep(0.5)
        if not response.is_success:
            raise InputError(f"{url} refuses our token. Give every service the same AGENT_TOKEN.")


def poll(settings: Settings) -> dict[str, Any]:
    """What the polling workflow reports. Empty if n8n does not have it, or is still starting."""
    response = ask("POST", f"{settings.n8n_url}/webhook/ratchet-poll", with_token=True)
    with suppress(ValueError, TypeError):
        if response and response.is_success:
            return dict(response.json())
    return {}


def check(settings: Settings, revision: str, keep_waiting: Callable[[], bool]) -> None:
    """Each webhook must refuse a stranger, and a poll must read every repository."""
    while True:
        silent = [
            name
            for method, name in _REFUSING
            if not (response := ask(method, f"{settings.n8n_url}/webhook/ratchet-{name}"))
            or response.status_code != httpx.codes.FORBIDDEN
        ]
        # Older workflows lack some of the webhooks, and their revision says more than that.
        report = poll(settings) if "run" not in silent else {}
        if report and (not silent or report.get("revision") != revision):
            break
        if not keep_waiting():
            raise EnvironmentFault(
                f"{settings.n8n_url}/webhook/ratchet-{(*silent, 'poll')[0]} does not answer. "
                "Check the n8n_url setting, and restart n8n if it was running during the import."
            )
        time.sleep(1)
    if report.get("revision") != revision:
        raise EnvironmentFault("n8n has other workflows or credentials. Run `agent workflows`.")
    if problems := report["problems"]:
        raise InputError(
            f"n8n cannot read {'; '.join(problems)}. "
            "Check AGENT_FORGE_TOKEN or the GitHub App, "
            "and the forge_api_url and repositories settings."
        )
