import random
from statistics import fmean

import pytest

from ratchet.contracts.learning import Arm
from ratchet_learning.advice.routing import WINDOW, Pull, choose
from tests.support.experiences import WRONG, experience, post
from tests.support.repository import FIX

MODELS = ("cheap", "middle", "dear")
SOLVED, FAILED = 0.875, 0.125


def chance(arm, skill, style):
    """Of solving a task. One variant and one bundle suit best."""
    misfits = (arm.variant != style[0]) + (arm.bundle != style[1])
    return skill[MODELS.index(arm.model)] - 0.05 * misfits


def share_of_the_best(pulls, skill, style, draw, runs):
    chances = []
    for _ in range(runs):
        arm = choose(MODELS, pulls[:WINDOW])
        chances.append(chance(arm, skill, style))
        pulls.insert(0, Pull(arm, SOLVED if draw() < chances[-1] else FAILED))
    earned = [FAILED + (SOLVED - FAILED) * p for p in (*chances, max(skill))]
    return [reward / earned[-1] for reward in earned[:-1]]


def test_it_earns_nine_tenths_of_the_best_arm_and_recovers_when_that_changes():
    first, later = [], []
    for seed in range(8):
        pulls, draw = [], random.Random(seed).random
        first.append(
            fmean(share_of_the_best(pulls, (0.3, 0.5, 0.9), ("cause_first", "wide"), draw, 200))
        )
        later.append(
            fmean(share_of_the_best(pulls, (0.4, 0.9, 0.3), ("direct", "bare"), draw, 200)[100:])
        )
    print(first, later)
    assert min(fmean(first), fmean(later)) >= 0.9


def test_it_keeps_to_the_cheapest_model_and_the_usual_prompt_while_they_work():
    pulls = []
    for _ in range(WINDOW):
        pulls.insert(0, Pull(choose(MODELS, pulls), SOLVED))
    assert {pull.arm for pull in pulls} == {Arm(model="cheap")}


@pytest.mark.parametrize(("kind", "first"), [("python bug", "dear"), ("go bug", "cheap")])
def test_a_run_starts_with_the_next_model_where_the_first_keeps_failing(calc, model, kind, first):
    for _ in range(6):
        failure = {"verdict": "rejected", "signals": WRONG, "arm": {"model": "openai/cheap"}}
        post("runs", experience(kind=kind, **failure))
    model.says(FIX)
    assert calc.run("--models=openai/cheap,openai/dear").verdict == "accepted"
    assert [request["model"] for request in model.requests] == [first]
