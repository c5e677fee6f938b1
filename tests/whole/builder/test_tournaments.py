"""Several candidates in one attempt."""

import threading

import pytest

from tests.support.repository import FIX, add_returning, block
from tests.support.scripted_model import Fail, Say


def through(name):
    return block("calc.py", f"def add(a, b):\n    {name} = a + b\n    return {name}\n")


@pytest.mark.quick
def test_the_native_looking_one_of_two_passing_patches_wins(calc, model):
    replies = {
        "a": through("sumOfBoth"),
        "b": add_returning("a * b"),
        "c": through("sum_of_both"),
        "d": through("sumOfBoth"),
        "e": Fail(401),
    }
    all_asked = threading.Barrier(len(replies), timeout=120)  # It breaks unless they overlap.

    def answer(request):
        all_asked.wait()
        return replies[request["model"]]

    model.answer = answer
    ended = calc.run("--candidates=5", "--models", ",".join(f"openai/{name}" for name in replies))
    [attempt] = ended.report["attempts"]
    assert (ended.verdict, attempt["model"], attempt["candidates"]) == ("accepted", "openai/c", 3)
    assert (ended.report["conventionScore"], "sum_of_both" in ended.patch) == (1, True)
    assert any("A candidate dropped out" in note for note in ended.report["notes"])


def test_of_two_that_fit_alike_the_smaller_wins_and_their_prompts_differ(calc, model):
    model.answer = lambda request: FIX if request.get("temperature") else through("total")
    assert "total" not in calc.run("--candidates=2").patch.replace("double", "")
    assert model.prompt(0) != model.prompt(1)


def test_in_a_hurry_the_first_proven_patch_ends_the_round(calc, model):
    model.answer = lambda r: (
        Say(FIX, pause_before=3600) if r.get("temperature") else through("total")
    )
    ended = calc.run("--mantra=quick-and-accurate")
    assert (ended.verdict, ended.report["mantra"]) == ("accepted", "quick_and_accurate")
    assert "total" in ended.patch


def test_explain_shows_which_snippet_a_new_name_mirrors(calc, model):
    helper = "def add(a, b):\n    return half_of_double(a) + b\n\n\n"
    model.says(block("calc.py", helper + "def half_of_double(a):\n    return a\n"))
    calc.commit({"calc.py": "def add(a, b):\n    return a - b\n\n\n" + DOUBLES})
    ended = calc.agent("run", "--task=fix-add", "--explain")
    assert "half_of_double (calc.py:5) after sum_of_double (calc.py:9), seen in calc.py:1-10" in (
        ended.stdout
    )


DOUBLES = "def double(a):\n    return a * 2\n\n\ndef sum_of_double(a):\n    return a * 4\n"
