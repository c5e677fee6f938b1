import pytest

from ratchet.contracts.runs import RunResult
from ratchet_learning.trials.weigh_notes import weigh

ENDINGS = {
    "+": {"verdict": "accepted"},
    "-": {"verdict": "rejected"},
    "!": {"verdict": "error"},
    "$": {"verdict": "rejected", "reasons": ["Stopped: the daily_usd budget of 10 is spent."]},
}


def side(runs):
    """Each run is how it ended, and its tokens."""
    reports = (ENDINGS[run[0]] | {"usage": {"promptTokens": run[1:] or 9}} for run in runs.split())
    return [RunResult(report=report) for report in reports]


@pytest.mark.parametrize(
    ("without", "with_it", "helps"),
    [
        ("- - + +", "+ + + +", True),
        ("- + + +", "+ + + +", False),  # One task could be chance.
        ("- - + +", "+ + - +", False),
        ("+100 +100 +100 +100", "+80 +80 +80 +101", False),
        ("+100 +100 +100 +100", "+80 +80 +80 +80", True),
        ("+100 +100 +100 +100", "+99 +99 +99 +99", False),
        ("+100 +100 +100 +100", "+10 +10 +10 -10", False),  # Cheaper, but it solves fewer.
        ("-100 -100 -100 -100", "-10 -10 -10 -10", False),  # It only gives up sooner.
        ("$ ! + + +", "+ + + + +", False),
    ],
)
def test_a_note_helps_by_solving_more_or_by_costing_less(without, with_it, helps):
    assert weigh(side(without), side(with_it))[0] == helps


def test_a_trial_that_the_days_budget_cut_short_decides_nothing():
    assert weigh(side("+ + + +"), side("+ + $ $")) is None
