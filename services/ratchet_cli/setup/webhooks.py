"""The webhooks by which a repository calls n8n. Those that lead elsewhere are left alone."""

from contextlib import suppress
from typing import Any

from ratchet.service.credentials import credential
from ratchet_cli.setup.forge import Refused, Repository

_ON_PUSH = {"ratchet-threads": ("push",), "ratchet-observe": ("push",)}
_GITHUB = {"ratchet-run": ("pull_request", "issues", "issue_comment", "pull_request_review")}
# Gitea takes the first two as whole families, and lists their members.
_GITEA = {
    "ratchet-run": (
        *("pull_request", "issues", "issue_comment", "issue_label"),
        *(f"pull_request_{kind}" for kind in ("label", "sync", "comment", "review")),
    )
}


def make_webhooks(repository: Repository, base: str, renew_secret: bool = False) -> list[str]:
    """Gives those that were missing or wrong. A forge never shows a webhook's secret."""
    hooks, changed = repository.listed("/hooks"), []
    for name, events in _wanted(repository).items():
        url = f"{base}/webhook/{name}"
        old = _at(url, hooks)
        if renew_secret or not (old and _is_right(old, events)):
            _put(repository, old, url, events)
            changed.append(name)
    return changed


def move_webhooks(repository: Repository, former_base: str, base: str) -> None:
    with suppress(Refused):  # The trial meets the same refusal, and explains it.
        hooks = repository.listed("/hooks")
        for name, events in _wanted(repository).items():
            url = f"{base}/webhook/{name}"
            if (old := _at(f"{former_base}/webhook/{name}", hooks)) and not _at(url, hooks):
                _put(repository, old, url, events)


def send_test(repository: Repository, base: str) -> str:
    """Has the forge send an event that starts nothing. Gives dispatch's route for it."""
    name = "ratchet-observe" if repository.is_on_gitea else "ratchet-run"
    hook = _at(f"{base}/webhook/{name}", repository.listed("/hooks"))
    if not repository.is_on_gitea:
        repository.ask("POST", f"/hooks/{hook['id']}/pings")
        return "/v1/deliveries"
    # Gitea's test is a push. Its ref is sent as given, and without refs/heads/ names no branch.
    ref = {"ref": repository.details["default_branch"]}
    repository.ask("POST", f"/hooks/{hook['id']}/tests", params=ref)
    return "/v1/chores/{chore}"


def _wanted(repository: Repository) -> dict[str, tuple[str, ...]]:
    return {**(_GITEA if repository.is_on_gitea else _GITHUB), **_ON_PUSH}


def _at(url: str, hooks: list[dict[str, Any]]) -> dict[str, Any]:
    return next((hook for hook in hooks if hook["config"].get("url") == url), {})


def _is_right(hook: dict[str, Any], events: tuple[str, ...]) -> bool:
    is_json = hook["config"].get("content_type") == "json"
    return is_json and hook["active"] and set(events) <= set(hook["events"])


def _put(repository: Repository, old: dict[str, Any], url: str, events: tuple[str, ...]) -> None:
    config = {"url": url, "content_type": "json", "secret": credential("webhook_secret")}
    hook = {"active": True, "events": list(events), "config": old.get("config", {}) | config}
    if repository.is_on_gitea:  # An edit cannot change its secret.
        own = {key: old[key] for key in ("branch_filter", "authorization_header") if key in old}
        repository.ask("POST", "/hooks", json={"type": "gitea", **hook, **own})
        if old:
            repository.ask("DELETE", f"/hooks/{old['id']}")
    elif old:
        repository.ask("PATCH", f"/hooks/{old['id']}", json=hook)
    else:
        repository.ask("POST", "/hooks", json=hook)
