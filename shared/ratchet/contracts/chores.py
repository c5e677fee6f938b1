"""Upkeep's jobs, which are made of runs: threads, optimize and observe."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from ratchet.contracts import Contract
from ratchet.contracts.jobs import JobRequest
from ratchet.contracts.runs import Commit, RunResult

Fate = Literal["held", "regressed", "reverted"]
OWN_BRANCHES = "agent/"
RECENT_DAYS = 14  # For how long a run is worth optimizing, and its patch observing.


class Pushed(Contract):
    """A branch on a forge. Policy comes from the default branch."""

    url: str
    branch: str
    default_branch: str
    before: Commit | None = None  # Where the branch was before the push.


class BranchRequest(JobRequest):
    """Work on a checkout's current branch, or on a forge's."""

    repo: str | None = None
    pushed: Pushed | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.repo is None) == (self.pushed is None):
            raise ValueError('give either "repo" or "pushed"')
        return self


class ThreadsRequest(BranchRequest):
    """Which threads to build, drop or write anew."""

    cards: tuple[str, ...] = ()  # To run, besides those that are set off.
    since: str | None = None  # Where the change that sets them off begins.
    drop: tuple[str, ...] = ()
    redo: tuple[str, ...] = ()
    dry_run: bool = False


class Thread(Contract):
    """One card's branch, and how it stands."""

    slug: str
    state: Literal["planned", "accepted", "met", "failed", "blocked", "dropped"]
    parents: tuple[str, ...] = ()
    cause: str = ""
    is_recomputed: bool = False
    reasons: tuple[str, ...] = ()
    branch: str | None = None
    base: Commit | None = None
    commit: Commit | None = None
    card_sha256: str = ""
    run_id: str | None = None
    written_by: str | None = None  # The run that wrote the patch, which others may have rebased.
    artifacts_dir: str | None = None

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Threads(Contract):
    """Every thread of a branch, and their combination."""

    schema_version: int = 1
    branch: str
    head: Commit
    threads: tuple[Thread, ...] = ()  # Each comes after its parents.
    combined: Thread | None = None

    @property
    def is_whole(self) -> bool:
        parts = (*self.threads, *filter(None, [self.combined]))
        return not any(part.state in ("failed", "blocked") for part in parts)


class OptimizeRequest(JobRequest):
    """Whose recent low scorers to try again."""

    repo: str | None = None  # Only this checkout's runs.
    open_runs: tuple[str, ...] = ()  # Pull requests' runs that nobody has decided on yet.
    settings: dict[str, JsonValue] = Field(default_factory=dict)


class Retry(Contract):
    """An earlier run, and the result of trying it again."""

    run_id: str
    slug: str
    fitness: float
    result: RunResult


class Optimization(Contract):
    """The retries that were made, and how many still wait."""

    schema_version: int = 1
    retries: tuple[Retry, ...] = ()
    waiting: Annotated[int, Field(ge=0)] = 0  # Low scorers that the budget did not reach.


class Sighting(Contract):
    """How one merged patch stands on the branch."""

    run_id: str
    slug: str
    state: Fate
    reasons: tuple[str, ...] = ()
    not_checked: tuple[str, ...] = ()
    revert: RunResult | None = None  # Its verification, if the patch can still be taken out.


class Observation(Contract):
    """How each recently merged patch stands."""

    schema_version: int = 1
    branch: str
    head: Commit
    patches: tuple[Sighting, ...] = ()
