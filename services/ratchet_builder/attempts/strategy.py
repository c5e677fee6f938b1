"""What a move means in practice: which state to build on, which models, which suspects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ratchet_builder.attempts.breaker import Move
from ratchet_builder.attempts.history import Candidate, History
from ratchet_builder.budget.presets import Effort

FRESH_SAMPLE_TEMPERATURE = 0.7
Preliminary = Literal["test", "contract"]


@dataclass(frozen=True)
class Approach:
    """What one candidate builds on, and how it is asked for."""

    parent: Candidate
    model: int  # An index into the user's list, cheapest first.
    turn: int  # How often the course has changed; it moves attention to the next suspect.
    temperature: float
    first: Preliminary | None = None  # What is asked for, if not yet the change.
    variant: int = 0  # Tells apart one model's candidates in a round.
    is_watched: bool = True  # Only one reply at a time is shown as it comes.
    short_for: frozenset[str] = frozenset()  # The models that get only a short try.


def approach(history: History, move: Move, is_small: Sequence[bool], effort: Effort) -> Approach:
    actions = [*(attempt.move.action for attempt in history.attempts), move.action]
    turn = actions.count("change_course")
    model = min(turn, len(is_small) - 1)
    parent = history.latest if move.action in ("start", "refine") else history.best
    start = history.start
    is_no_gain = bool(start.inspection.errors) and parent.mark.rank >= start.mark.rank
    # A small model mends a wrong answer less often than it gets a fresh one right.
    starts_afresh = move.action == "change_course" or (is_small[model] and move.action != "start")
    if starts_afresh and is_no_gain:
        parent = start
    temperature = max(effort.temperature, FRESH_SAMPLE_TEMPERATURE if starts_afresh else 0)
    return Approach(parent, model, turn - model, temperature)


def contestants(plan: Approach, models: Sequence[int], effort: Effort) -> list[Approach]:
    """Each model once, and then again for as many candidates as are left."""
    places = (divmod(n, len(models)) for n in range(max(effort.candidates, len(models))))
    return [replace(plan, model=models[n], variant=v, is_watched=False) for v, n in places]


def entrants(plan: Approach, prices: Sequence[float | None], effort: Effort) -> list[Approach]:
    """Spread over the models that are no dearer than the plan's, then over prompts and suspects."""
    known = [math.inf if price is None else price for price in prices]
    others = [n for n, price in enumerate(known) if n != plan.model and price <= known[plan.model]]
    pool, plans = [plan.model, *others], [plan]
    for number in range(1, effort.candidates):
        variant, place = divmod(number, len(pool))
        warmth = max(plan.temperature, FRESH_SAMPLE_TEMPERATURE if variant else 0)
        plans.append(
            replace(plan, model=pool[place], temperature=warmth, variant=variant, is_watched=False)
        )
    return plans
