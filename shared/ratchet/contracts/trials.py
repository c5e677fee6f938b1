"""The steps by which a learned model or rule earns its place."""

from typing import Annotated

from pydantic import Field

from ratchet.contracts import Contract
from ratchet.contracts.jobs import JobRequest
from ratchet.contracts.runs import RunRequest, RunResult


class BatchRequest(JobRequest):
    """Runs to be made in turn."""

    runs: Annotated[tuple[RunRequest, ...], Field(min_length=1, max_length=1000)]


class BatchResult(Contract):
    """Their results, in the same order."""

    results: tuple[RunResult, ...]  # In the order of the runs.


class Curation(Contract):
    """The languages that have enough new data, and why others do not."""

    languages: tuple[str, ...] = ()  # Those with enough new data to train on.
    news: str = ""  # Why the others are skipped.


class TrainingRequest(JobRequest):
    """The language to train a model for."""

    language: str


class DraftingRequest(JobRequest):
    """Asks for rules to be drafted, perhaps from one corrected run."""

    run_id: str | None = None  # Only this run, against its checkout's working tree.
    model: str | None = None


class Proposal(Contract):
    """Each trial is a batch for dispatch, whose finished job goes back to learning."""

    trials: tuple[BatchRequest, ...] = ()
    news: str = ""


class Outcome(Contract):
    """What a trial has decided."""

    adopted: bool = False
    news: str
