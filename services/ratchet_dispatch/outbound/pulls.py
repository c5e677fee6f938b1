"""A pull request or an issue, as GitHub and Gitea describe it."""

from typing import Any, Self

from pydantic import AwareDatetime

from ratchet.contracts import Contract
from ratchet.contracts.runs import Commit, Remote
from ratchet.text import printable
from ratchet_dispatch.outbound.labels import LABELS

UNREAD = "0" * 40
"""The head of one that is known only from its conversation, until the forge is asked."""


class Pull(Contract):
    """A pull request, as it was at one moment. An issue is one whose branch is still to be made."""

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
    is_issue: bool = False

    @classmethod
    def of(cls, pull: dict[str, Any]) -> Self:
        repository = pull["base"]["repo"]
        return cls(
            **_conversation(pull),
            repository=repository["full_name"],
            clone_url=repository["clone_url"],
            head=pull["head"]["sha"],
            branch=pull["head"]["ref"],
            target_branch=pull["base"]["ref"],
            # A Gitea pull request that was pushed to refs/for has no branch of its own either.
            fork=(pull["head"]["repo"] or {}).get("full_name") != repository["full_name"]
            or pull["head"]["ref"].startswith("refs/pull/"),
        )

    @classmethod
    def of_conversation(cls, issue: dict[str, Any], repository: str) -> Self:
        """Both forges describe a pull request's conversation as an issue."""
        unknown: dict[str, Any] = dict.fromkeys(("clone_url", "branch", "target_branch"), "")
        return cls(
            **_conversation(issue) | unknown,
            repository=repository,
            head=UNREAD,
            fork=False,
            is_issue=not issue.get("pull_request"),
        )

    def but(self, **changes: Any) -> Self:
        return self.model_validate(dict(self) | changes)

    @property
    def name(self) -> str:
        return f"{self.repository}#{self.number}"

    @property
    def remote(self) -> Remote:
        target = f"refs/heads/{self.target_branch}"
        # The forge's own ref follows a push a moment later than the branch does.
        own = f"refs/pull/{self.number}/head" if self.fork else f"refs/heads/{self.branch}"
        return Remote(
            url=self.clone_url,
            ref=target if self.is_issue else own,
            commit=self.head,
            trusted_ref=target,
            fork=self.fork,
        )


class Ending(Contract):
    """How a pull request was closed."""

    pull: str
    head: Commit
    is_merged: bool
    time: AwareDatetime | None = None


def words_in(entry: dict[str, Any]) -> str:
    return str(entry.get("body") or "").encode(errors="replace").decode()


def login_in(entry: dict[str, Any]) -> str:
    return str((entry.get("user") or {}).get("login", "ghost"))


def _conversation(entry: dict[str, Any]) -> dict[str, Any]:
    return {
        "number": entry["number"],
        "url": entry["html_url"],
        "author": login_in(entry),
        "title": printable(entry["title"]),
        "description": words_in(entry),
        "is_open": entry["state"] == "open",
        "labels": tuple(one["name"] for one in entry["labels"] or () if one["name"] in LABELS),
        "updated_at": entry["updated_at"],
    }
