"""A bandit that picks the model, and then that model's prompt variant and context bundle.

It is an upper confidence bound over discounted rewards. It draws no random numbers, and it keeps
to the cheapest model and the usual prompt for as long as those do well.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from itertools import product
from typing import NamedTuple, TypeVar, get_args

from ratchet.contracts.learning import Arm, Bundle, Variant
from ratchet_learning.store import Store

Option = TypeVar("Option", bound=Hashable)

WINDOW = 300
_DISCOUNT = 0.985  # For each later run of the kind.
_SETTLING_RUNS = 5
_PRIOR = 0.6  # What an untried arm is taken to earn, with the weight of one run.
_OPTIMISM = 0.25
_ATTEMPT_COST = 0.02
_ESCALATION_COST = 0.03  # For each place down the user's list of models.


class Pull(NamedTuple):
    """One choice that the bandit made, and how it paid off."""

    arm: Arm
    payoff: float


def choose(models: Sequence[str], pulls: Sequence[Pull]) -> Arm:
    """`pulls` has the newest first."""
    pulls = [pull for pull in pulls if pull.arm.model in models]
    if len(pulls) < _SETTLING_RUNS:
        return Arm(model=models[0])
    weighed = [(pull, _DISCOUNT**age) for age, pull in enumerate(pulls)]
    bounds = _bounds(models, weighed, lambda arm: arm.model)
    model = max(models, key=lambda name: bounds[name] - _ESCALATION_COST * models.index(name))
    arms = [
        Arm(model=model, variant=variant, bundle=bundle)
        for bundle, variant in product(get_args(Bundle), get_args(Variant))
    ]
    return max(arms, key=_bounds(arms, weighed, lambda arm: arm).__getitem__)


def _bounds(
    options: Sequence[Option],
    weighed: Sequence[tuple[Pull, float]],
    option_of: Callable[[Arm], Option],
) -> dict[Option, float]:
    weights, sums = dict.fromkeys(options, 1.0), dict.fromkeys(options, _PRIOR)
    for pull, weight in weighed:
        if (option := option_of(pull.arm)) in weights:
            weights[option] += weight
            sums[option] += weight * pull.payoff
    return {o: sums[o] / weights[o] + _OPTIMISM / math.sqrt(weights[o]) for o in options}


async def pulls_of(store: Store, kind: str) -> list[Pull]:
    rows = await store.rows(
        "SELECT model, variant, bundle, attempts, reward FROM model_router "
        "JOIN runs ON run = id WHERE kind = ? ORDER BY model_router.time DESC LIMIT ?",
        *(kind, WINDOW),
    )
    return [
        Pull(Arm(model=model, variant=variant, bundle=bundle), reward - _ATTEMPT_COST * (tries - 1))
        for model, variant, bundle, tries, reward in rows
    ]
