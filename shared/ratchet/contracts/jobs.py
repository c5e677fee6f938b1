"""Long work: a job, and the events by which it is followed."""

from typing import Generic, Literal, Self, TypeVar

from pydantic import ConfigDict

from ratchet.contracts import Contract
from ratchet.errors import Fault, failure_of

JobState = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED: tuple[JobState, ...] = ("queued", "running")
Result = TypeVar("Result", bound=Contract)


class JobRequest(Contract):
    model_config = ConfigDict(extra="forbid")

    callback_url: str | None = None
    reference: str | None = None  # The caller's own name for the job, handed back unchanged.

    @property
    def is_resumable(self) -> bool:
        """Whether anyone would still want the result after a restart."""
        return True


class Failure(Contract):
    fault: Fault
    message: str

    @classmethod
    def of(cls, error: Exception) -> Self:
        fault, message = failure_of(error)
        return cls(fault=fault, message=message)


class Job(Contract, Generic[Result]):
    id: str
    state: JobState
    reference: str | None = None
    result: Result | None = None
    error: Failure | None = None


class Event(Contract):
    seq: int = 0
    time: float = 0
    kind: Literal["stage", "note", "tokens", "errors"]
    text: str = ""
    attempt: int | None = None
    errors: int | None = None


class EventPage(Contract):
    state: JobState
    events: tuple[Event, ...]
