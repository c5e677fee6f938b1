"""What can set Ratchet to work, as the forges list it: labels, commit messages and remarks."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, Literal, Self

from pydantic import AwareDatetime

from ratchet.contracts import Contract
from ratchet.contracts.runs import Lines
from ratchet.git.directives import directives_in
from ratchet_dispatch.outbound.labels import LABELS, Action, Label
from ratchet_dispatch.outbound.pulls import Pull, login_in, words_in

MARKER = "<!-- ratchet:"
"""Begins a line of everything that Ratchet posts. Its token may be a person's own."""
SAME_MOMENT = timedelta(seconds=2)  # For two of the forge's own times.
_ASKS_FOR_CHANGES = ("CHANGES_REQUESTED", "REQUEST_CHANGES")


class Remark(Contract):
    """A comment, a review's summary, or a comment on lines."""

    id: int
    login: str
    text: str
    time: AwareDatetime
    review: int | None = None  # The one that it is, or is a part of.
    lines: Lines | None = None
    asks_for_changes: bool = False
    commit: str | None = None  # That a review was of.
    parts: int = 0  # How many comments on lines a review has, if the forge says.

    @classmethod
    def of_comment(cls, entry: dict[str, Any]) -> Self:
        said: dict[str, Any] = {"login": login_in(entry), "text": words_in(entry)}
        return cls(id=entry["id"], time=entry.get("submitted_at") or entry["created_at"], **said)

    @classmethod
    def of_review(cls, entry: dict[str, Any]) -> Self:
        return cls.of_comment(entry).model_copy(
            update={
                "review": entry["id"],
                "asks_for_changes": entry["state"] in _ASKS_FOR_CHANGES
                and not entry.get("dismissed"),
                "commit": entry.get("commit_id"),
                "parts": entry.get("comments_count", 0),
            }
        )

    @classmethod
    def of_lines(cls, entry: dict[str, Any], review: Self) -> Self:
        if "original_line" in entry:
            last, is_removed = entry["original_line"], entry.get("side") == "LEFT"
            first, commit = entry.get("original_start_line"), entry["original_commit_id"]
        else:  # Gitea's positions are lines of the file, on the new side or else on the old.
            last, is_removed = (
                entry["position"] or entry["original_position"],
                not entry["position"],
            )
            first, commit = None, review.commit
        span = {"first": first or last or 1, "last": last or 1}  # None: it is on the whole file.
        lines = Lines(path=entry["path"], commit=None if is_removed else commit or None, **span)
        return cls.of_comment(entry).model_copy(update={"review": review.id, "lines": lines})

    @property
    def is_ours(self) -> bool:
        """A reply that quotes ours has the marker too, but not at the start of a line."""
        return any(line.startswith(MARKER) for line in self.text.splitlines())


class Trigger(Contract):
    """One labelling, order or request. Its key is the same however it is found."""

    key: str
    action: Action | Literal["ask"]
    login: str
    time: AwareDatetime | None = None  # Of a labelling or a request.
    slug: str | None = None  # Of an order.
    label: Label | None = None
    words: tuple[Remark, ...] = ()  # A request's own.
    thread: tuple[Remark, ...] = ()  # What was said before them, on the same lines or the issue.


def is_submitted(review: dict[str, Any]) -> bool:
    """The token's own user sees their draft, and Gitea lists requests for a review too."""
    return review["state"] not in ("PENDING", "REQUEST_REVIEW") and bool(review.get("submitted_at"))


def labellings_in(entries: list[dict[str, Any]], pull: Pull) -> Iterator[Trigger]:
    """Oldest first. Labels that have since been removed are left out."""
    for entry in entries:
        is_added = entry.get("event") == "labeled" or (
            entry.get("type") == "label" and entry.get("body") == "1"
        )
        actor, label = entry.get("actor") or entry.get("user"), entry.get("label") or {}
        if is_added and actor and label.get("name") in pull.labels:
            yield Trigger(
                key=f"{pull.name} label {entry['id']}",
                action=LABELS[label["name"]],
                login=actor["login"],
                time=entry["created_at"],
                label=Label(name=label["name"], id=label.get("id")),
            )


def orders_in(commits: list[dict[str, Any]], pull: Pull, login: str) -> Iterator[Trigger]:
    """Anyone can put any author on a commit, so `login` is who answers for them."""
    for entry in commits:
        for label, slug in directives_in(entry["commit"]["message"]):
            # Unlike the hash, this stays the same in a rebase. It is not tied to the pull request,
            # or a release that gathers old commits would run them all again.
            key = f"{pull.repository} commit {entry['commit']['author']['date']} {label} {slug}"
            yield Trigger(key=key, action=LABELS[label], login=login, slug=slug)
