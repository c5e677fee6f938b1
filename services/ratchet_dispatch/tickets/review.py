"""What a pull request's review ticket knows, beside its builder's job."""

from typing import Any, Self

from pydantic import Field

from ratchet.contracts import Contract
from ratchet.contracts.runs import RunRequest


class Posted(Contract):
    """The one review on the forge, as far as it is known."""

    id: int | None = None
    url: str | None = None
    newer_than: int = 0  # The id of one that has been given up.
    summary: str = ""  # The version that it shows.
    lines: dict[str, int] = Field(default_factory=dict)  # Our comments' ids, by their keys.
    answered: tuple[int, ...] = ()  # Those under which someone has written.
    # The forge has no place for these, as for a line outside the diff.
    refused: tuple[str, ...] = ()
    read_for: str = ""  # The version for which the comments were last read.
    page: int = 1

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Review(Contract):
    """The verdict on one head. A newer head is the next round of the same ticket."""

    round: int
    request: RunRequest
    is_allowed: bool  # A fork's code waits for a writer's label.
    note: str = ""
    # Another pull request has the same head, and a worse verdict, which the commit's status shows.
    is_outranked: bool = False
    cleared_by: str | None = None
    posted: Posted = Posted()
    obsolete_job: str | None = None  # The URL of an earlier round's, to be cancelled.

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)
