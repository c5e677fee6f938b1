"""What GitHub and Gitea are asked. Every request that differs between them is here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, urlencode

from ratchet.errors import InputError
from ratchet.settings.load import Settings
from ratchet.text import clip
from ratchet_dispatch.outbound.calls import Call, Reply
from ratchet_dispatch.outbound.labels import Label
from ratchet_dispatch.outbound.pulls import Pull

_MAY_WRITE = ("write", "admin", "owner")


class LineComment(NamedTuple):
    """Words for one line of the head."""

    path: str
    line: int
    body: str


@dataclass(frozen=True)
class Forge:
    """One repository's API."""

    settings: Settings
    repository: str

    @property
    def is_gitea(self) -> bool:
        return (self.settings.forge_api_url or "").endswith("/api/v1")

    def read(self, path: str) -> Call:
        return Call(to="forge", url=self._url(path))

    def page(self, path: str, number: int, **query: str) -> Call:
        # Gitea gives a whole timeline when no page is named, and no link to the next when one is.
        paging = {"page": number} if number > 1 else {}
        size = {"limit": 50} if self.is_gitea else {"per_page": 100}
        return self.read(f"{path}?{urlencode({**query, **size, **paging})}")

    def labellings(self, pull: Pull, page: int) -> Call:
        return self.page(f"issues/{pull.number}/{'timeline' if self.is_gitea else 'events'}", page)

    def commits(self, pull: Pull, page: int) -> Call:
        lean = dict.fromkeys(("files", "verification") if self.is_gitea else (), "false")
        return self.page(f"pulls/{pull.number}/commits", page, **lean)

    def labelled_issues(self, label: str, page: int) -> Call:
        only = {"type": "issues"} if self.is_gitea else {}
        return self.page("issues", page, state="open", labels=label, **only)

    def line_comments(self, pull: Pull, review: int, page: int) -> Call:
        """Gitea lists one review's, and GitHub those of every review."""
        if self.is_gitea:
            return self.read(f"pulls/{pull.number}/reviews/{review}/comments")
        return self.page(f"pulls/{pull.number}/comments", page)

    def permission(self, login: str) -> Call:
        return self.read(f"collaborators/{quote(login, safe='')}/permission")

    def create(self, path: str, /, **body: Any) -> Call:
        return Call(to="forge", method="POST", url=self._url(path), body=body, retry="if_refused")

    def set(self, path: str, **body: Any) -> Call:
        """For what only its newest counts of, so that twice does no harm."""
        return Call(to="forge", method="POST", url=self._url(path), body=body)

    def edit(self, path: str, method: Literal["PATCH", "PUT"] = "PATCH", **body: Any) -> Call:
        return Call(to="forge", method=method, url=self._url(path), body=body)

    def delete(self, path: str) -> Call:
        return Call(to="forge", method="DELETE", url=self._url(path))

    def unlabel(self, pull: Pull, label: Label) -> Call:
        which = label.id if self.is_gitea else quote(label.name, safe="")
        return self.delete(f"issues/{pull.number}/labels/{which}")

    def review(self, pull: Pull, body: str, lines: Sequence[LineComment]) -> Call:
        place = "new_position" if self.is_gitea else "line"
        comments = [{"path": one.path, place: one.line, "body": one.body} for one in lines]
        fields = {"event": "COMMENT", "commit_id": pull.head, "comments": comments}
        return self.create(f"pulls/{pull.number}/reviews", body=body, **fields)

    def draft(self, issue: Pull, title: str, body: str) -> Call:
        """Gitea knows a draft by its title."""
        marked = {"title": f"WIP: {title}"} if self.is_gitea else {"title": title, "draft": True}
        return self.create(
            "pulls", head=issue.branch, base=issue.target_branch, body=body, **marked
        )

    def _url(self, path: str) -> str:
        if not self.settings.forge_api_url:
            raise InputError("The forge_api_url setting is not set.")
        return f"{self.settings.forge_api_url}/repos/{quote(self.repository)}/{path}".rstrip("/")


@contextmanager
def understanding(what: str) -> Iterator[None]:
    """Turns a document of the wrong shape into an error that says what was expected."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{what} ({clip(repr(error), 200)})") from None


def may_write(reply: Reply) -> bool:
    return reply.field("permission") in _MAY_WRITE
