"""What GitHub and Gitea are asked, and what they say. All that differs between them is here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, Self, get_args
from urllib.parse import quote, urlencode

from pydantic import AwareDatetime

from ratchet.contracts import Contract
from ratchet.contracts.runs import Commit, Remote
from ratchet.errors import InputError
from ratchet.git.directives import directives_in
from ratchet.settings.load import Settings
from ratchet.text import clip, printable
from ratchet_dispatch.outbound.calls import Call, Reply

Action = Literal["run", "fix", "approve", "check"]
LABELS: dict[str, Action] = {f"agent:{action}": action for action in get_args(Action)}
_MAY_WRITE = ("write", "admin", "owner")


class Pull(Contract):
    """A pull request, as it was at one moment."""

    repository: str
    number: int
    url: str
    author: str
    title: str
    description: str
    is_open: bool
    labels: tuple[str, ...]  # Ours only.
    updated_at: AwareDatetime
    clone_url: str
    head: Commit
    branch: str
    target_branch: str
    fork: bool

    @classmethod
    def of(cls, pull: dict[str, Any]) -> Self:
        repository = pull["base"]["repo"]
        return cls(
            repository=repository["full_name"],
            number=pull["number"],
            url=pull["html_url"],
            author=(pull["user"] or {}).get("login", "ghost"),
            title=printable(pull["title"]),
            description=(pull["body"] or "").encode(errors="replace").decode(),
            is_open=pull["state"] == "open",
            labels=tuple(
                label["name"] for label in pull["labels"] or () if label["name"] in LABELS
            ),
            updated_at=pull["updated_at"],
            clone_url=repository["clone_url"],
            head=pull["head"]["sha"],
            branch=pull["head"]["ref"],
            target_branch=pull["base"]["ref"],
            # A Gitea pull request that was pushed to refs/for has no branch of its own either.
            fork=(pull["head"]["repo"] or {}).get("full_name") != repository["full_name"]
            or pull["head"]["ref"].startswith("refs/pull/"),
        )

    @property
    def name(self) -> str:
        return f"{self.repository}#{self.number}"

    @property
    def remote(self) -> Remote:
        return Remote(
            url=self.clone_url,
            ref=f"refs/pull/{self.number}/head",
            commit=self.head,
            trusted_ref=f"refs/heads/{self.target_branch}",
            fork=self.fork,
        )


class Ending(Contract):
    """How a pull request was closed."""

    pull: str
    head: Commit
    is_merged: bool


class Trigger(Contract):
    """One labelling, or one order in a commit message. Its key is the same however it is found."""

    key: str
    action: Action
    login: str
    time: AwareDatetime | None = None  # Of a labelling.
    slug: str | None = None  # Of an order.


@dataclass(frozen=True)
class Forge:
    """One repository's API."""

    settings: Settings
    repository: str

    def read(self, path: str) -> Call:
        return Call(to="forge", url=self._url(path))

    def page(self, path: str, number: int, **query: str) -> Call:
        # Gitea gives a whole timeline when no page is named, and no link to the next when one is.
        paging = {"page": number} if number > 1 else {}
        size = {"limit": 50} if self._is_gitea else {"per_page": 100}
        return self.read(f"{path}?{urlencode({**query, **size, **paging})}")

    def labellings(self, pull: Pull, page: int) -> Call:
        return self.page(f"issues/{pull.number}/{'timeline' if self._is_gitea else 'events'}", page)

    def commits(self, pull: Pull, page: int) -> Call:
        lean = dict.fromkeys(("files", "verification") if self._is_gitea else (), "false")
        return self.page(f"pulls/{pull.number}/commits", page, **lean)

    def permission(self, login: str) -> Call:
        return self.read(f"collaborators/{quote(login, safe='')}/permission")

    def create(self, path: str, **body: Any) -> Call:
        return Call(to="forge", method="POST", url=self._url(path), body=body, retry="if_refused")

    def edit(self, path: str, **body: Any) -> Call:
        return Call(to="forge", method="PATCH", url=self._url(path), body=body)

    @property
    def _is_gitea(self) -> bool:
        return (self.settings.forge_api_url or "").endswith("/api/v1")

    def _url(self, path: str) -> str:
        if not self.settings.forge_api_url:
            raise InputError("The forge_api_url setting is not set.")
        return f"{self.settings.forge_api_url}/repos/{quote(self.repository)}/{path}"


@contextmanager
def understanding(what: str) -> Iterator[None]:
    """Turns a document of the wrong shape into an error that says what was expected."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{what} ({clip(repr(error), 200)})") from None


def labellings_in(entries: list[dict[str, Any]], pull: Pull) -> Iterator[Trigger]:
    """Oldest first. Labels that have since been removed are left out."""
    for entry in entries:
        is_added = entry.get("event") == "labeled" or (
            entry.get("type") == "label" and entry.get("body") == "1"
        )
        actor = entry.get("actor") or entry.get("user")
        if is_added and actor and (name := (entry.get("label") or {}).get("name")) in pull.labels:
            yield Trigger(
                key=f"{pull.name} label {entry['id']}",
                action=LABELS[name],
                login=actor["login"],
                time=entry["created_at"],
            )


def orders_in(commits: list[dict[str, Any]], pull: Pull, login: str) -> Iterator[Trigger]:
    """Anyone can put any author on a commit, so `login` is who answers for them."""
    for entry in commits:
        for label, slug in directives_in(entry["commit"]["message"]):
            # Unlike the hash, this stays the same in a rebase. It is not tied to the pull request,
            # or a release that gathers old commits would run them all again.
            key = f"{pull.repository} commit {entry['commit']['author']['date']} {label} {slug}"
            yield Trigger(key=key, action=LABELS[label], login=login, slug=slug)


def may_write(reply: Reply) -> bool:
    return reply.field("permission") in _MAY_WRITE
