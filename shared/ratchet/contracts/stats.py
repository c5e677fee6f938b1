"""How runs have gone, in figures."""

from datetime import date
from typing import Literal

from pydantic import computed_field

from ratchet.contracts import Contract
from ratchet.contracts.judging import Verdict

USUAL_DAYS = 30
_MOST_MISTAKES = 3
MilestoneKind = Literal["promoted", "rolled back", "note kept", "note dropped"]


class Tally(Contract):
    """The totals of one model or repository."""

    name: str
    runs: int
    accepted: int
    faults: int  # Runs that ended in `error`. They say nothing of a model.
    pass_rate: float | None  # Of the others.
    cost_usd: float
    unpriced: int  # Runs whose cost is unknown, and so is not in the sum.
    mean_seconds: float

    @property
    def cells(self) -> dict[str, str]:
        """As a table shows them, by heading."""
        unpriced = f" and {self.unpriced} unpriced" if self.unpriced else ""
        return {
            "runs": f"{self.runs:,}",
            "accepted": f"{self.accepted:,}",
            "faults": f"{self.faults:,}",
            "pass rate": "" if self.pass_rate is None else f"{self.pass_rate:.0%}",
            "cost": f"${self.cost_usd:,.2f}{unpriced}",
            "mean time": f"{self.mean_seconds:,.0f} s",
        }


class AuthorTally(Contract):
    """How one model or agent has done, in Ratchet's runs and in its own turns."""

    name: str
    tasks: int
    first_try: int  # Accepted at once, with nothing to send back.
    accepted: int  # At any try.
    kept: int
    dropped: int
    mistakes: dict[str, int]  # The tasks in which it made each kind, the commonest first.

    @computed_field  # type: ignore[prop-decorator]
    @property
    def first_try_rate(self) -> float:
        return self.first_try / self.tasks

    @property
    def cells(self) -> dict[str, str]:
        decided = self.kept + self.dropped
        commonest = list(self.mistakes.items())[:_MOST_MISTAKES]
        return {
            "tasks": f"{self.tasks:,}",
            "first try": f"{self.first_try_rate:.0%}",
            "in the end": f"{self.accepted / self.tasks:.0%}",
            "kept": f"{self.kept:,} of {decided:,}" if decided else "",
            "mistakes": ", ".join(f"{kind} ({count:,})" for kind, count in commonest),
        }


class RunLine(Contract):
    """One run, as a listing shows it."""

    run_id: str
    time: float
    repository: str
    title: str
    model: str
    verdict: Verdict
    errors: tuple[int, ...]
    findings: tuple[str, ...] = ()  # Of a verified change.
    seconds: float = 0
    cost_usd: float | None = 0  # None where a model has no known price.


class VerdictTally(Contract):
    """The verified changes that ended with one verdict, and what it cost to judge them."""

    name: Verdict
    changes: int
    tries: int  # Each had a verdict of its own.
    seconds: float
    cost_usd: float  # Of the judge model, where its price is known.

    @property
    def cells(self) -> dict[str, str]:
        return {
            "changes": f"{self.changes:,}",
            "tries": f"{self.tries:,}",
            "mean time": f"{self.seconds / self.tries:,.1f} s",
            "cost": f"${self.cost_usd:,.2f}",
        }


class Week(Contract):
    """The runs and verified changes from one Monday on, in UTC, less those that met a fault."""

    monday: date
    runs: int = 0
    pass_rate: float | None = None
    cost_usd: float = 0
    practice_usd: float = 0

    @property
    def name(self) -> str:
        return self.monday.isoformat()

    @property
    def cells(self) -> dict[str, str]:
        return {
            "runs": f"{self.runs:,}",
            "pass rate": "" if self.pass_rate is None else f"{self.pass_rate:.0%}",
            "cost": f"${self.cost_usd:,.2f}",
            "practice": f"${self.practice_usd:,.2f}",
        }


class Milestone(Contract):
    """A change in what runs are given."""

    time: float
    kind: MilestoneKind
    text: str


class Stats(Contract):
    """The figures for a period."""

    schema_version: int = 1
    days: int
    by_model: tuple[Tally, ...]
    by_repository: tuple[Tally, ...]
    by_author: tuple[AuthorTally, ...] = ()
    by_verdict: tuple[VerdictTally, ...] = ()
    recent: tuple[RunLine, ...]  # The newest first.
    by_week: tuple[Week, ...] = ()  # These two go back half a year at least.
    milestones: tuple[Milestone, ...] = ()
