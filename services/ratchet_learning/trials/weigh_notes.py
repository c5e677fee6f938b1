"""Whether a note earns its place: the same held-out tasks, with it and without it."""

from collections.abc import Sequence

from ratchet.contracts.runs import Report, RunResult
from ratchet.contracts.usage import Usage
from ratchet.text import counted
from ratchet_learning.trials.chance import chance_of

_FEWEST_TASKS = 3
# Looser than for a model: a note costs little to drop, and is tried again at later refreshes.
_CHANCE = 0.25
_MOST_COST = 0.9


def weigh(without: Sequence[RunResult], with_it: Sequence[RunResult]) -> tuple[bool, str] | None:
    """With its figures. None if too few tasks ran on both sides."""
    both = ((old.report, new.report) for old, new in zip(without, with_it, strict=True))
    pairs = [pair for pair in both if all(map(_has_run, pair))]
    if len(pairs) < _FEWEST_TASKS:
        return None
    solved = [(old.verdict == "accepted", new.verdict == "accepted") for old, new in pairs]
    wins, losses = solved.count((False, True)), solved.count((True, False))
    # Giving up early is cheap too, so only solved tasks can show a saving.
    costs = [
        (_cost(a.usage), _cost(b.usage)) for a, b in pairs if a.verdict == b.verdict == "accepted"
    ]
    before, after = (sum((pair[side].usage for pair in pairs), Usage()) for side in (0, 1))
    figures = (
        f"With it, {len(costs) + wins} of {counted(len(pairs), 'held-out task')} solved in "
        f"{_spending(after)}. Without it, {len(costs) + losses} in {_spending(before)}."
    )
    return chance_of(wins, losses) <= _CHANCE or (wins >= losses and _is_cheaper(costs)), figures


def _is_cheaper(costs: Sequence[tuple[int, int]]) -> bool:
    lower, higher = sum(new < old for old, new in costs), sum(new > old for old, new in costs)
    is_much = sum(new for _, new in costs) <= _MOST_COST * sum(old for old, _ in costs)
    return is_much and chance_of(lower, higher) <= _CHANCE


def _has_run(report: Report) -> bool:
    return report.verdict != "error" and not report.stopped_by("daily_")


def _cost(usage: Usage) -> int:
    """In tokens, since a price depends on what the provider happens to have cached."""
    return usage.prompt_tokens + usage.completion_tokens


def _spending(usage: Usage) -> str:
    return f"{counted(usage.model_calls, 'step')} and {_cost(usage):,} tokens"
