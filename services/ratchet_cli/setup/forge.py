"""One repository on GitHub or Gitea, as set-up sees it."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

import httpx

from ratchet.errors import EnvironmentFault, InputError
from ratchet.git.github_app import GitHubApp
from ratchet.proxies import spare_loopback
from ratchet.service.credentials import given_secret
from ratchet.settings.load import Settings
from ratchet.text import clip
from ratchet_dispatch.app import LABEL_MEANINGS

_LABEL_COLOUR = "1f6feb"


class Refused(InputError):
    """The forge has understood, and says no."""


@dataclass(frozen=True)
class Repository:
    """A repository, and the token that reaches it."""

    api_url: str
    name: str
    token: str = field(repr=False)

    @classmethod
    def of(cls, name: str, settings: Settings) -> "Repository":
        app = GitHubApp.of(settings) if settings.github_app_id else None
        token = app.token_for(name) if app else given_secret("forge_token")
        return cls(settings.forge_api_url or "", name, token)

    @property
    def is_on_gitea(self) -> bool:
        return self.api_url.endswith("/api/v1")

    @cached_property
    def details(self) -> dict[str, Any]:
        try:
            return dict(self.ask("GET", ""))
        except Refused as error:
            raise InputError(
                f"Cannot read {self.name}: {error} "
                "Check its name, --forge-api-url, and that the token may read it."
            ) from None

    def make_labels(self) -> list[str]:
        """Gives those that were missing. One that exists keeps its colour and description."""
        present = {label["name"].lower() for label in self.listed("/labels")}
        missing = [name for name in LABEL_MEANINGS if name not in present]
        for name in missing:
            label = {"name": name, "color": _LABEL_COLOUR, "description": LABEL_MEANINGS[name]}
            self.ask("POST", "/labels", json=label)
        return missing

    def listed(self, path: str) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        size = {"limit" if self.is_on_gitea else "per_page": 50}
        for page in count(1):
            if not (items := self.ask("GET", path, params={**size, "page": page})):
                break
            found += items
        return found

    def ask(self, method: str, path: str, **options: Any) -> Any:
        url = f"{self.api_url}/repos/{self.name}{path}"
        spare_loopback(self.api_url)
        headers = {"Authorization": f"token {self.token}"}
        try:
            reply = httpx.request(method, url, headers=headers, timeout=60, **options)
            if reply.is_success:
                return reply.json() if reply.content else None
        except httpx.HTTPError as error:
            raise EnvironmentFault(f"{self.api_url} is not answering: {error!r}") from error
        except ValueError:
            raise InputError(
                f"{self.api_url} is not a forge's API. "
                "Gitea's ends in /api/v1, and GitHub Enterprise Server's in /api/v3."
            ) from None
        said = f"HTTP {reply.status_code} {clip(' '.join(reply.text.split()), 200).rstrip('.')}."
        if reply.is_server_error:
            raise EnvironmentFault(f"{url} answered {said} Run this again later.")
        raise Refused(said)
