"""A bench: suites of tasks that each model is run on, and graded."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, model_validator

from ratchet.contracts import Contract
from ratchet.contracts.jobs import JobRequest
from ratchet.contracts.judging import Verdict
from ratchet.contracts.runs import Commit, Slug
from ratchet.contracts.usage import Usage

Suite = Literal[
    "real-bugs",
    "unseen-bugs",
    "humaneval",
    "tricks",
    "seeded",
    "cards",
    "swe-bench",
    "history",
    "commits",
]
OWN_SUITES: frozenset[Suite] = frozenset({"seeded", "cards"})  # In the user's repository.
FROM_HISTORY: frozenset[Suite] = frozenset({"history", "commits"})  # Or in a folder of clones.


class Plan(Contract):
    """All that is needed to make the same runs again."""

    model_config = ConfigDict(extra="forbid")

    suites: Annotated[tuple[Suite, ...], Field(min_length=1)]
    models: tuple[str, ...] = ()  # Each by itself.
    limit: Annotated[int, Field(gt=0)] | None = None  # Tasks of each suite.
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    repo: str | None = None
    commit: Commit | None = None
    hidden: str | None = None  # Holds a folder of unseen tests for each of the user's cards.
    instances: str | None = None  # SWE-bench's, as JSON Lines.
    # For the suites from history: each repository's folder, and the commit to go back from.
    heads: dict[str, Commit] = Field(default_factory=dict, exclude_if=lambda value: not value)
    commits: tuple[str, ...] = Field(default=(), exclude_if=lambda value: not value)  # Only these.

    @model_validator(mode="after")
    def _has_its_sources(self) -> Self:
        if OWN_SUITES.intersection(self.suites) and not self.repo:
            raise ValueError('the suites "seeded" and "cards" need "repo"')
        for suite in FROM_HISTORY.intersection(self.suites) if not self.repo else ():
            raise ValueError(f'the suite "{suite}" needs "repo"')
        if self.commits and "commits" not in self.suites:
            raise ValueError('"commits" goes with the suite "commits"')
        if ("swe-bench" in self.suites) != bool(self.instances):
            raise ValueError('the suite "swe-bench" and "instances" go together')
        if self.hidden and "cards" not in self.suites:
            raise ValueError('"hidden" goes with the suite "cards"')
        return self


class BenchRequest(JobRequest):
    """With no plan, the named bench is continued, or else the baseline's plan is run anew."""

    name: Slug | None = None
    plan: Plan | None = None


class Row(Contract):
    """One model's run on one task."""

    suite: Suite
    task: str
    model: str
    verdict: Verdict
    solved: bool | None = None  # None: it was not graded.
    has_hidden_tests: bool = False
    attempts: int = 0
    usage: Usage = Usage()
    seconds: float = 0
    reason: str = ""
    run_id: str | None = None
    title: str = ""  # Of a commit.
    causes: tuple[str, ...] = ()  # Of its verdict: the basis, or each kind of concern.

    @property
    def key(self) -> tuple[Suite, str, str]:
        return self.suite, self.task, self.model

    @property
    def is_falsely_accepted(self) -> bool:
        return self.verdict == "accepted" and self.solved is False


class Bench(Contract):
    """A plan, and the rows that have been run for it."""

    schema_version: Annotated[int, Field(ge=1, le=1)] = 1
    name: str
    plan: Plan
    rows: tuple[Row, ...] = ()
    is_finished: bool = False
    tolerance: int = 0  # As a baseline: how many tasks fewer a model may solve in a suite.


class Estimate(Contract):
    """With its 95% interval."""

    value: float
    low: float
    high: float


class Score(Contract):
    """One model's totals on one suite."""

    suite: Suite
    model: str
    tasks: int
    graded: int
    solved: int
    share: Estimate | None  # Of those graded.
    accepted: int
    falsely_accepted: int
    attempts: int
    usage: Usage
    seconds: float


class Cause(Contract):
    """The replayed commits whose verdict has this as its first cause."""

    verdict: Verdict
    cause: str
    tasks: tuple[str, ...]


class BenchResult(Contract):
    """A bench's scores, and how they stand against the baseline."""

    schema_version: int = 1
    name: str | None = None  # None: there was no baseline to run.
    is_finished: bool = True
    scores: tuple[Score, ...] = ()
    rows: tuple[Row, ...] = ()
    baseline: str | None = None
    compared: int = 0  # The rows that the baseline has too.
    regressions: tuple[str, ...] = ()
    causes: tuple[Cause, ...] = ()


class Comparison(Contract):
    """Two benches or models, on the tasks that both have."""

    schema_version: int = 1
    first: str
    second: str
    tasks: int
    differences: dict[str, Estimate]  # The second less the first, for the mean task.
