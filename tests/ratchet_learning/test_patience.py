"""How many attempts a model's record in a repository earns it."""

import pytest

from ratchet_learning.advice.patience import attempts_worth
from tests.support.experiences import BANK, SHOP, experience, post

NO, YES = "rejected", "accepted"


@pytest.mark.parametrize(
    ("runs", "attempts"),
    [
        ([], None),
        ([[NO, NO]] * 4, None),
        ([[NO, NO]] * 5, 0),
        ([["needs_review"]] * 5, None),
        ([[YES]], 2),
        ([[YES], [NO, NO, YES]], 4),
        ([[YES], *[[NO, NO]] * 5], 1),
        ([[YES], *[[NO]] * 19], 2),
        ([*[[NO]] * 20, [YES]], 0),
    ],
)
def test_it_follows_the_attempts_at_which_recent_successes_came(runs, attempts):
    assert attempts_worth(runs) == attempts


def test_a_record_is_one_models_own_and_one_repositorys(home):
    def advice(origin, *models):
        return post("advice", {"origin": origin, "kind": "k", "wording": "", "models": models})

    tries = [{"author": "cheap", "verdict": NO}, {"author": "middle", "verdict": YES}]
    for source in ("run", "run", "run", "practice", "practice"):
        post("runs", experience(tries=tries, source=source))
    assert advice(SHOP, "cheap", "middle", "dear")["patience"] == {"cheap": 0, "middle": 2}
    assert "patience" not in advice(BANK, "cheap", "dear") | advice(SHOP, "cheap")
