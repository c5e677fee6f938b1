"""Which models and prompts an attempt's candidates get."""

import pytest

from ratchet_builder.attempts.strategy import Approach, entrants
from ratchet_builder.budget.presets import Effort


def spread(prices, candidates, model=0):
    plans = entrants(Approach(None, model, 0, 0), prices, Effort(candidates=candidates, attempts=1))
    return [(plan.model, plan.variant) for plan in plans]


def test_candidates_spread_over_models_and_then_over_prompts():
    assert spread([0, 0], 4) == [(0, 0), (1, 0), (0, 1), (1, 1)]


@pytest.mark.parametrize("price", [0.01, None])
def test_a_dearer_model_joins_only_once_the_run_has_risen_to_it(price):
    assert spread([0, price], 2) == [(0, 0), (0, 1)]
    assert spread([0, price], 2, model=1) == [(1, 0), (0, 0)]
