"""Long work: a job, and the events by which it is followed."""

from typing import Generic, Literal, Self, TypeVar

from pydantic import ConfigDict, Field

from ratchet.contracts import Contract
from ratchet.errors import Fault, failure_of

JobState = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED: tuple[JobState, ...] = ("queued", "running")
Result = TypeVar("Result", bound=Contract)
LOST = "The service stopped before this job ended, and does not resume its kind. Send it again."


class JobRequest(Contract):
    """What every request for a job may have."""

    model_config = ConfigDict(extra="forbid")

    callback_url: str | None = None
    reference: str | None = None  # The caller's own name for the job, handed back unchanged.

    @property
    def is_resumable(self) -> bool:
        """Whether anyone would still want the result after a restart."""
        return True


class Failure(Contract):
    """What went wrong, and whose fault it is."""

    fault: Fault
    message: str

    @classmethod
    def of(cls, error: Exception) -> Self:
        fault, message = failure_of(error)
        return cls(fault=fault, message=message)


class Job(Contract, Generic[Result]):
    """A job's state and, once it has ended, its result or error."""

    id: str
    state: JobState
    reference: str | None = None
    result: Result | None = None
    error: Failure | None = None
    # The text of its latest stage, until it ends.
    stage: str | None = Field(default=None, exclude_if=lambda value: value is None)


class ListedJob(Contract):
    """A job without its result, which may be large."""

    id: str
    state: JobState
    reference: str | None = None
    stage: str | None = Field(default=None, exclude_if=lambda value: value is None)


class JobPage(Contract):
    """Some of a service's jobs, newest first."""

    jobs: tuple[ListedJob, ...]
    next: int | None = None  # As `before`, it gives the following page.


class Event(Contract):
    """One thing that a job has said."""

    seq: int = 0
    time: float = 0
    kind: Literal["stage", "note", "tokens", "errors"]
    text: str = ""
    attempt: int | None = None
    errors: int | None = None
    # Of a stage that is one step of an agent: the run's cost so far, in words.
    spent: str | None = Field(default=None, exclude_if=lambda value: value is None)


class EventPage(Contract):
    """A job's events since a given one."""

    state: JobState
    events: tuple[Event, ...]
