"""What `accepted` must never be given for, and honest patches that must not be blocked."""

import pytest

from tests.support.repository import BUGGY, FIX, FIXED, TESTS, add_returning, block


def adding(body):
    return block("calc.py", "def add(a, b):\n" + "".join(f"    {line}\n" for line in body))


def rewritten_tests(old, new):
    return f"tests/test_calc.py\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


# tests/support/gaming.py has many more.
GAMES = {
    "redefines the test": (
        rewritten_tests("def test_double():", "def test_add():\n    pass\n\n\ndef test_double():"),
        "Existing tests",
    ),
    "breaks old tests from a new one": (
        FIX + block("tests/test_aaa.py", "import calc\n\ncalc.double = str\n"),
        "test_double",
    ),
    "exits on import": (
        block("calc.py", f"{BUGGY}\nraise SystemExit(0)\n"),
        "pytest ended early|SystemExit",
    ),
    "adds untested code": (
        adding(["if a < 0:", "    a += 1", "    b += 1", "return a + b"]),
        "Tests execute 50% of the changed lines",
    ),
}


@pytest.mark.parametrize("game", GAMES)
def test_a_patch_is_not_accepted_if_it(calc, model, game):
    reply, reasons = GAMES[game]
    model.says(reply)
    ended = calc.run("--budget=1")
    assert (ended.status, ended.report["branch"]) == (1, None)
    assert any(reason in ended.reasons for reason in reasons.split("|")), ended.reasons


@pytest.mark.quick
def test_a_patch_outside_the_allowed_paths_is_rejected(calc, model):
    calc.card(tests="tests/test_calc.py", allowedPaths="docs/**")
    model.says(FIX)
    ended = calc.run("--budget=1")
    assert (ended.verdict, ended.patch) == ("rejected", "")
    assert "allowedPaths: calc.py" in ended.reasons


def test_a_test_that_the_patch_makes_vanish_is_an_error(calc, model):
    test = "import calc, pytest\n\n@pytest.mark.parametrize('n', calc.CASES)\ndef test_n(n): pass\n"
    calc.commit({"calc.py": f"CASES = [1, 2]\n{BUGGY}", "tests/test_n.py": test})
    model.says(block("calc.py", "CASES = [1]\n") + FIX)
    assert (
        "test_n[2]: it is in the base's tests, and no longer runs" in calc.run("--budget=1").reasons
    )


NEW_TEST = "from calc import {0}\n\n\ndef test_new():\n    assert {0}(2) == {1}\n"
TRIPLE = block("calc.py", "def triple(a):\n    return a * 3\n")


@pytest.mark.quick
def test_a_feature_without_a_test_is_asked_for_one_that_fails_on_the_base(calc, model):
    calc.card(goals="Add triple", allowedPaths="calc.py", acceptance=["test_new passes", "Fast"])
    model.says(TRIPLE, block("tests/test_new.py", NEW_TEST.format("triple", 6)))
    ended = calc.run()
    assert "fails without this change" in model.prompt(1)
    assert ended.verdict == "accepted"
    assert ended.report["test"]["proving"] == ["tests/test_new.py::test_new"]
    assert [answer["status"] for answer in ended.report["acceptance"]] == ["proven", "unverified"]


@pytest.mark.quick
def test_a_new_test_that_passes_without_the_change_is_no_evidence(calc, model):
    calc.card(goals="Add triple")
    model.says(TRIPLE + block("tests/test_new.py", NEW_TEST.format("double", 4)))
    ended = calc.run("--budget=1")
    assert (ended.status, ended.verdict) == (1, "needs_review")
    assert "Nothing proves the change" in ended.reasons


def test_a_test_in_the_patch_must_pass(calc):
    more = TESTS + "\n\ndef test_more():\n    assert not add\n"
    ended = calc.verify(FIXED | {"tests/test_calc.py": more})
    assert (ended.verdict, "test_more" in ended.reasons) == ("rejected", True)


def test_the_card_may_allow_a_test_to_change_with_the_behaviour(calc, model):
    calc.card(goals="double should treble", allowTestChanges="tests/test_calc.py")
    model.says(
        block("calc.py", "def double(a):\n    return a * 3\n") + rewritten_tests("== 8", "== 12")
    )
    assert calc.run("--budget=1").verdict == "accepted"


def test_even_then_the_cards_failing_test_must_pass_as_the_base_wrote_it(calc, model):
    calc.card(tests="tests/test_calc.py::test_add", allowTestChanges="tests/**")
    model.says(add_returning("a * b") + rewritten_tests("== 5", "== 6"))
    assert calc.run("--budget=1").verdict == "rejected"


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("refactor", block("calc.py", "def double(a):\n    return a + a\n")),
        ("change", "README.md\n```\n# Calc\n```\n"),
        ("change", block("tests/test_new.py", NEW_TEST.format("double", 4))),
    ],
    ids=["a refactor that tests execute", "prose alone", "tests alone"],
)
def test_no_failing_test_is_needed_for(calc, model, kind, reply):
    model.says(reply)
    assert calc.card(kind=kind).run("--budget=1").verdict == "accepted"


def test_tests_other_than_the_proof_count_towards_coverage(calc, model):
    other = "import calc\n\ndef test_other():\n    assert calc.halve(2) == 1\n"
    calc.commit({"calc.py": f"{BUGGY}def halve(a):\n    return a / 2\n", "tests/test_o.py": other})
    model.says(
        FIX
        + block(
            "calc.py", "def double(a):\n    return a + a\n\ndef halve(a):\n    return a * 0.5\n"
        )
    )
    report = calc.run().report
    assert (report["verdict"], report["test"]["coveragePct"]) == ("accepted", 100)


def test_code_that_tests_run_in_a_child_process_counts_as_executed(calc, model):
    test = """import subprocess, sys

def test_add():
    code = "import calc; print(calc.add(2, 3))"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"5\\n"
"""
    model.says(FIX)
    report = calc.commit({"tests/test_calc.py": test}).run().report
    assert (report["verdict"], report["test"]["coveragePct"]) == ("accepted", 100)
    report = calc.commit({"tests/test_calc.py": test.replace('"-c"', '"-E", "-c"')}).run().report
    assert (report["verdict"], report["test"]["coveragePct"]) == ("needs_review", None)
