"""Decides from the error trend what the next attempt should do. A pure function of the history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ratchet.contracts.findings import Stage

Action = Literal["start", "refine", "roll_back", "change_course", "stop"]
_PATIENCE = 5


@dataclass(frozen=True)
class Mark:
    """How one attempt came out."""

    stage: Stage
    errors: int
    checksum: str | None  # Of the patch; None if the reply was unusable.
    symptoms: frozenset[str] = frozenset()
    hang: bool = False

    @property
    def rank(self) -> tuple[int, int]:
        """Lower is better. One syntax error that hides thirty failures is not progress."""
        return -self.stage, self.errors


@dataclass(frozen=True)
class Move:
    """What the next attempt is to do, and why."""

    action: Action
    reason: str = ""


def best_index(history: Sequence[Mark]) -> int | None:
    """The earliest attempt that none has beaten."""
    usable = [index for index, mark in enumerate(history) if mark.checksum]
    return min(usable, key=lambda index: history[index].rank, default=None)


def next_move(history: Sequence[Mark], budget: int) -> Move:
    if not history:
        return Move("start")
    best, last, earlier = best_index(history), history[-1], history[:-1]
    since_best = len(history) - (0 if best is None else best + 1)
    if len(history) >= budget:
        return Move("stop", f"the budget of {budget} is spent")
    if since_best >= _PATIENCE:
        return Move("stop", f"{_PATIENCE} attempts in a row brought no progress")
    if since_best and last.hang and earlier and earlier[-1].hang:
        return Move("stop", "two attempts in a row hung")
    if not last.checksum:
        if earlier and not earlier[-1].checksum:
            return Move("change_course", "two replies in a row were unusable")
        return Move("refine", "the reply was unusable")
    if best is None or not since_best:
        return Move("refine", "it is the best attempt so far")
    return _after_setback(last, earlier, history[best])


def _after_setback(last: Mark, earlier: Sequence[Mark], best: Mark) -> Move:
    if any(mark.checksum == last.checksum for mark in earlier):
        return Move("change_course", "the same patch came twice")
    if any(mark.checksum and mark.symptoms == last.symptoms for mark in earlier):
        return Move("change_course", "the same errors came back")
    if last.rank > best.rank:
        return Move("roll_back", "it made things worse")
    return Move("refine", "it is as good as the best attempt")
