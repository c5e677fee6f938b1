"""How a run gets from red to green, or stops."""

import json

import pytest

from tests.support.repository import BUGGY, FIX, PYTEST, add_returning, block
from tests.support.scripted_model import Fail

STEPS = """import pytest

from calc import works


@pytest.mark.parametrize("n", range(40))
def test_works(n):
    assert works(n)
"""


def failing(count):
    return block("calc.py", f"def works(n):\n    return n >= {count}\n")


@pytest.fixture
def steps(repo):
    """Forty failing tests, of which a reply can fix any number."""
    repo.commit({"calc.py": "def works(n):\n    return False\n", "tests/test_steps.py": STEPS})
    return repo.environment(*PYTEST).card(tests="tests/test_steps.py")


def moves(ended):
    return [attempt["move"] for attempt in ended.report["attempts"]]


@pytest.mark.quick
def test_a_right_first_reply_costs_one_call_and_leaves_the_checkout_alone(calc, model, one_shot):
    model.says(FIX)
    before = calc.fingerprint()
    ended = calc.run()
    assert (ended.status, ended.verdict, len(model.requests)) == (0, "accepted", 1)
    assert calc.fingerprint() == before
    assert calc.git("show", "agent/fix-add:calc.py") == BUGGY.replace("a - b", "a + b")
    assert "artifacts" not in calc.git("status", "--porcelain", "--untracked-files=all")
    report = ended.report
    assert report["changedFiles"] == ["calc.py"]
    assert report["compiled"] is True
    assert [report["test"][key] for key in ("passed", "failed", "coveragePct")] == [2, 0, 100]
    usage = {"modelCalls": 1, "promptTokens": 1000, "completionTokens": 100, "costUsd": None}
    assert report["usage"] == usage
    assert json.loads(ended.artifact("report.json").read_text()) == report
    assert 'name="test_add"' in ended.artifact("junit.xml").read_text()
    assert "+    return a + b" in ended.artifact("summary.md").read_text()
    assert json.loads(ended.artifact("coverage.json").read_text())["executed"] == {"calc.py": [2]}
    assert json.loads(ended.artifact("manifest.json").read_text())["calls"][0]["seed"] == 1
    events = map(json.loads, ended.artifact("events.jsonl").read_text().splitlines())
    assert "".join(event["text"] for event in events if event["kind"] == "tokens") == FIX
    calc.git("apply", "--check", ended.artifact("diffs.patch"))


@pytest.mark.quick
def test_a_falling_error_count_is_carried_to_acceptance(steps, model, one_shot):
    model.says(*map(failing, (34, 12, 3, 0)))
    ended = steps.run()
    assert (ended.verdict, ended.errors) == ("accepted", [34, 12, 3, 0])
    assert [attempt["errorDelta"] for attempt in ended.report["attempts"]] == [-6, -22, -9, -3]
    assert "n >= 12" in model.prompt(2)
    assert "adjust your last attempt" in model.prompt(2)
    assert "Attempt 3: 3 errors (was 12)" in ended.stderr


@pytest.mark.quick
def test_a_regression_rolls_back_and_the_best_attempt_is_kept(steps, model, one_shot):
    model.says(*map(failing, (5, 30, 20)))
    ended = steps.run("--budget=3")
    assert (ended.status, ended.verdict, moves(ended)[2]) == (1, "rejected", "roll_back")
    assert "return n >= 5" in model.prompt(2)
    assert "return n >= 30" not in model.prompt(2)
    assert "+    return n >= 5" in ended.patch
    assert not steps.git("branch", "--list", "agent/*")


def test_an_oscillation_changes_course_to_the_next_model(steps, model):
    again = block("calc.py", "def works(n):\n    return n > 4\n")
    model.says(failing(5), failing(9), again, failing(0))
    ended = steps.run("--models=openai/cheap,openai/dear")
    assert (ended.verdict, moves(ended)[3]) == ("accepted", "change_course")
    assert [request["model"] for request in model.requests] == ["cheap"] * 3 + ["dear"]
    assert model.requests[3]["temperature"] > model.requests[2].get("temperature", 0)


def test_a_hang_on_the_first_attempt_gets_a_second_try(calc, model, monkeypatch):
    monkeypatch.setenv("AGENT_TEST_TIMEOUT", "2")
    model.says(block("calc.py", "def add(a, b):\n    while True:\n        pass\n"), FIX)
    ended = calc.run()
    assert [attempt["hang"] for attempt in ended.report["attempts"]] == [True, False]
    assert ended.verdict == "accepted"
    assert "test_add (tests/test_calc.py:5): Failed: it hangs" in model.prompt(1)


@pytest.mark.quick
def test_a_malformed_reply_is_corrected_through_the_protocol_error(calc, model):
    model.says("calc.py\n<<<<<<< SEARCH\n" + "nowhere " * 50 + "\n=======\nx\n>>>>>>> REPLACE", FIX)
    ended = calc.run()
    problem = ended.report["attempts"][0]["protocolError"]
    assert ended.verdict == "accepted"
    assert "not in calc.py" in problem
    assert f"protocolError: {problem}" in model.prompt(1)


@pytest.mark.quick
def test_ten_unusable_replies_stop_early_and_each_is_charged(calc, model):
    model.says("I would look at the add function.")
    ended = calc.run("--budget=10")
    assert (ended.verdict, ended.report["usage"]["modelCalls"]) == ("rejected", 5)
    assert "change_course" in moves(ended)


def test_a_fix_after_the_second_attempt_has_a_size_cap(steps, model, monkeypatch):
    monkeypatch.setenv("AGENT_MAX_FIX_LINES", "5")
    rewrite = block("calc.py", "def works(n):\n" + "    n += 1\n" * 9 + "    return n\n")
    model.says(failing(9), failing(8), rewrite)
    assert "the cap is 5" in steps.run("--budget=3").reasons


@pytest.mark.quick
def test_a_model_that_gives_up_ends_the_run_with_its_reason(calc, model):
    model.says("GIVE UP: there is no way to add")
    ended = calc.run()
    assert (ended.status, len(model.requests)) == (1, 1)
    assert "gave up: there is no way to add" in ended.reasons


@pytest.mark.quick
def test_a_model_that_dies_leaves_the_best_attempt_and_fix_continues_from_it(steps, model):
    model.says(failing(3), Fail(401))
    first = steps.run()
    assert (first.status, first.verdict) == (3, "error")
    assert "n >= 3" in first.patch
    model.says("calc.py\n<<<<<<< SEARCH\nn >= 3\n=======\nn >= 0\n>>>>>>> REPLACE")
    second = steps.agent("fix", "--task", "fix-add", "--json")
    assert (second.verdict, second.report["baselineErrors"]) == ("accepted", 3)
    assert "test_works[2]" in model.prompt(-1)
    assert "-    return False\n+    return n >= 0" in second.patch


def test_without_named_tests_a_wrong_fix_is_shown_what_still_fails(calc, model):
    model.says(add_returning("a * b"), FIX)
    assert calc.card().run().verdict == "accepted"
    assert "assert 6 == 5" in model.prompt(1)


def test_a_second_accepted_run_gets_its_own_branch_and_a_dry_run_none(calc, model):
    model.says(add_returning("b + a"))
    assert calc.run("--dry-run").report["branch"] is None
    calc.git("branch", "agent/fix-add")
    report = calc.run().report
    assert report["branch"] == f"agent/fix-add-{report['runId']}"
    assert calc.git("rev-parse", "agent/fix-add") == calc.git("rev-parse", "HEAD")


@pytest.mark.quick
def test_a_mechanical_fault_on_the_base_costs_no_call(calc, model):
    calc.commit({"calc.py": BUGGY.replace("a - b", "operator.add(a, b)")})
    report = calc.run().report
    assert (report["verdict"], report["baselineErrors"], model.requests) == ("accepted", 1, [])
    assert report["repairs"] == ["calc.py: added `import operator`"]


def test_a_models_slip_is_mended_within_its_attempt(calc, model):
    model.says(add_returning("operator.add(a, b)"))
    ended = calc.run()
    assert (ended.verdict, ended.errors, len(model.requests)) == ("accepted", [0], 1)
    assert "+import operator" in ended.patch
