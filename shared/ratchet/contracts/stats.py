"""How runs have gone, in figures."""

from ratchet.contracts import Contract
from ratchet.contracts.judging import Verdict

USUAL_DAYS = 30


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


class RunLine(Contract):
    """One run, as a listing shows it."""

    run_id: str
    time: float
    repository: str
    title: str
    model: str
    verdict: Verdict
    errors: tuple[int, ...]


class Stats(Contract):
    """The figures for a period."""

    schema_version: int = 1
    days: int
    by_model: tuple[Tally, ...]
    by_repository: tuple[Tally, ...]
    recent: tuple[RunLine, ...]  # The newest first.
