"""A GitHub App: where it is installed, and the short-lived tokens with which it acts."""

import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

import httpx
import jwt

from ratchet.errors import EnvironmentFault, InputError
from ratchet.proxies import spare_loopback
from ratchet.redaction import keep_secret
from ratchet.service.credentials import given_secret
from ratchet.settings.load import Settings
from ratchet.text import clip

_MARGIN_SECONDS = 25 * 60  # A fetch and then a push may each take ten minutes.
_WRITES = ("pull_requests", "issues", "statuses", "checks", "contents")
_tokens: dict[tuple["GitHubApp", str], tuple[str, float]] = {}
_renewing = threading.Lock()


@dataclass(frozen=True)
class GitHubApp:
    """The App's id and private key, on one GitHub."""

    api_url: str
    id: int
    key: str = field(repr=False)

    @classmethod
    def of(cls, settings: Settings) -> "GitHubApp":
        if not (settings.github_app_id and settings.forge_api_url):
            raise InputError("A GitHub App needs the settings github_app_id and forge_api_url.")
        if not (key := given_secret("github_app_key")):
            raise InputError(
                "github_app_id is set. Set AGENT_GITHUB_APP_KEY_FILE to the App's private key."
            )
        return cls(settings.forge_api_url, settings.github_app_id, key)

    def installation_of(self, repositories: Sequence[str]) -> int:
        """n8n has one credential for the forge, so they must all share an installation."""
        found = {int(self._installation(name)["id"]): name for name in repositories}
        if len(found) > 1:
            raise InputError(
                f"{' and '.join(found.values())} are in different installations of the GitHub App, "
                "and Ratchet acts in one. Set up a Ratchet for each owner, or use fixed tokens."
            )
        return next(iter(found))

    def token_for(self, repository: str) -> str:
        """For that repository alone. It is kept, and renewed well before it expires."""
        with _renewing:
            token, expiry = _tokens.get((self, repository), ("", 0))
            if expiry - time.time() < _MARGIN_SECONDS:
                path = f"/app/installations/{self.installation_of([repository])}/access_tokens"
                only = {"repositories": [repository.partition("/")[2]]}
                made = self._ask("POST", path, repository, only)
                token, expiry = (
                    made["token"],
                    datetime.fromisoformat(made["expires_at"]).timestamp(),
                )
                _tokens[self, repository] = keep_secret(token), expiry
            return token

    def lacking(self, repository: str) -> list[str]:
        """What Ratchet writes, and the App may not."""
        granted = self._installation(repository)["permissions"]
        return [name.replace("_", " ") for name in _WRITES if granted.get(name) != "write"]

    def _installation(self, repository: str) -> Any:
        return self._ask("GET", f"/repos/{repository}/installation", repository)

    def _ask(self, method: str, path: str, repository: str, body: Any = None) -> Any:
        headers = {"Authorization": f"Bearer {self._signed()}"}
        spare_loopback(self.api_url)
        try:
            reply = httpx.request(
                method, self.api_url + path, json=body, headers=headers, timeout=30
            )
        except httpx.HTTPError as error:
            raise EnvironmentFault(f"{self.api_url} is not answering: {error!r}") from error
        if reply.is_success:
            return reply.json()
        said = f"HTTP {reply.status_code} {clip(reply.text, 200)}"
        if reply.status_code == httpx.codes.NOT_FOUND:
            raise InputError(f"GitHub App {self.id} is not installed on {repository}. Install it.")
        if reply.status_code == httpx.codes.UNAUTHORIZED:
            raise InputError(
                f"GitHub refuses the key of App {self.id}: {said}. "
                "Check github_app_id, AGENT_GITHUB_APP_KEY and this machine's clock."
            )
        raise EnvironmentFault(f"GitHub gives App {self.id} no token for {repository}: {said}")

    def _signed(self) -> str:
        now = int(time.time())  # GitHub allows ten minutes, and its clock may differ from ours.
        claims = {"iat": now - 60, "exp": now + 8 * 60, "iss": str(self.id)}
        try:
            return jwt.encode(claims, self.key, "RS256")
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise InputError(
                "AGENT_GITHUB_APP_KEY is not an RSA private key. "
                "Give the whole .pem file from the App's settings, as AGENT_GITHUB_APP_KEY_FILE."
            ) from None


def repository_at(url: str, api_url: str) -> str | None:
    """The owner/name, if this is the address of a repository on the forge with that API."""
    api = urlsplit(api_url)
    # Enterprise Server has its API under a path, and GitHub's cloud on a host of its own.
    host = api.netloc if api.path else api.netloc.removeprefix("api.")
    found = re.fullmatch(
        rf"{re.escape(f'{api.scheme}://{host}')}/([\w-]+/[\w.-]+?)(?:\.git)?/?", url, re.I | re.A
    )
    return found[1] if found else None
