"""The edits that every form of reply comes down to."""

from dataclasses import dataclass


class BadReply(Exception):
    """The reply cannot be applied. The message goes to the model, so the cause comes first."""


class NoEdit(BadReply):
    """The reply is only words."""


class GaveUp(Exception):
    """The model says that the task cannot be done, and why."""


class Conflict(GaveUp):
    """The model says that a test contradicts the card."""


@dataclass(frozen=True)
class Write:
    """A whole file, or whole definitions for a source file."""

    path: str | None
    content: str
    is_new: bool = False  # The reply said so itself.


@dataclass(frozen=True)
class Replace:
    """Lines to search for, and the lines to put in their place."""

    path: str
    search: tuple[str, ...]
    replacement: tuple[str, ...]
    near_line: int | None = None
    below: tuple[str, ...] = ()  # Lines that come before it, which settle which match is meant.


@dataclass(frozen=True)
class Splice:
    """New content for a range of lines."""

    path: str
    lines: range  # Counted from 0.
    content: str


@dataclass(frozen=True)
class Remove:
    """The deletion of a file."""

    path: str


@dataclass(frozen=True)
class Move:
    """A file's new path."""

    path: str
    place: str


@dataclass(frozen=True)
class Codemod:
    """An ast-grep pattern, and what each of its matches becomes."""

    path: str  # A file, a folder or a glob.
    pattern: str
    rewrite: str


FileEdit = Write | Replace | Splice | Remove
Edit = FileEdit | Codemod | Move
