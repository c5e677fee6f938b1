import json

import pytest

from tests.support.experiences import rows
from tests.support.repository import FIX, PYTEST, Repository, add_returning, agent, block


def calls(ended):
    assert ended.verdict == "accepted", ended.reasons
    return ended.report["usage"]["modelCalls"]


@pytest.mark.quick
def test_the_same_failure_in_a_fresh_clone_needs_no_model(calc, model, tmp_path):
    model.says(add_returning("a * b"), FIX)
    first = calc.run()
    calc.git("clone", ".", tmp_path / "clone")
    clone = Repository(tmp_path / "clone").environment(*PYTEST)
    clone.card("sum", goals="Sums are wrong", tests="tests/test_calc.py")
    again = clone.run(task="sum")
    assert (calls(first), calls(again), again.patch) == (2, 0, first.patch)
    assert again.report["repairs"] == [f"remembered the patch of run {first.report['runId']}"]
    assert calls(clone.run("--fresh", task="sum")) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda calc: calc.card(tests="tests/test_calc.py", constraints="Use sum()"),
        lambda calc: calc.card(tests="tests/test_calc.py", goals="add should add, with sum()"),
        lambda calc: calc.agent("teach", "Use sum()."),
    ],
)
def test_a_remembered_patch_does_not_answer_a_wish_that_came_later(calc, model, change):
    model.says(FIX)
    calc.run()
    change(calc)
    assert calls(calc.run()) == 1


def test_an_old_failures_fix_is_not_passed_off_as_another_cards_work(calc, model):
    model.says(FIX, "GIVE UP: no")
    calc.card().run()
    assert calc.card("other", goals="Add a function for halves").run(task="other").status == 1


def test_a_remembered_fix_that_no_longer_works_is_demoted(calc, model, home):
    model.says(FIX, add_returning("a + b if b else 0"))
    calc.run()
    tests = (calc.path / "tests/test_calc.py").read_text()
    calc.commit(
        {"tests/test_calc.py": tests + "    assert add(1, 0) in (0, -9) or add(2, 1) == 1\n"}
    )
    again = calc.run()
    assert (calls(again), again.report["repairs"]) == (1, [])
    assert rows(home, "SELECT wins, losses FROM fixes ORDER BY time") == [(1, 1), (1, 0)]


def test_the_same_kind_of_slip_in_another_file_needs_no_model(repo, model):
    def module(name, table, key):
        code = f"def knows({table}, {key}):\n    return {table}.has_key({key})\n"
        test = f"from {name} import knows\n\n\ndef test_it():\n    assert knows({{1: 2}}, 1)\n"
        repo.card(name, goals=f"Port {name}", tests=f"tests/test_{name}.py")
        return {f"{name}.py": code, f"tests/test_{name}.py": test}

    repo.commit(module("stock", "shelf", "item") | module("people", "register", "name"))
    model.says(block("stock.py", "def knows(shelf, item):\n    return item in shelf\n"))
    assert calls(repo.environment(*PYTEST).run(task="stock")) == 1
    other = repo.run(task="people")
    assert (calls(other), "+    return name in register\n" in other.patch) == (0, True)


def test_a_run_leaves_its_winner_its_loser_and_an_example_for_the_next(calc, model, home):
    model.says(add_returning("a * b"), FIX)
    calc.run("--candidates=2")
    pair = json.loads(agent("learn", "export", "--pairs").stdout)
    assert (pair["chosen"][0]["content"], "a * b" in pair["rejected"][0]["content"]) == (FIX, True)
    assert calc.agent("apply", "fix-add").status == 0
    assert rows(home, "SELECT reward, has_sample FROM runs") == [(1, 1)]
    calc.card(goals="add should add numbers", tests="tests/test_calc.py").run()
    assert "already done: add should add\n" in model.prompt(-1)


def test_a_gamed_patch_and_a_dead_model_earn_no_reward(calc, model, home, monkeypatch, dead_url):
    model.says(add_returning("5 if (a, b) == (2, 3) else a - b"))
    assert calc.run("--budget=1").verdict == "needs_review"
    monkeypatch.setenv("OPENAI_API_BASE", dead_url)
    assert calc.run().verdict == "error"
    assert rows(home, "SELECT reward FROM runs") == [(None,), (None,)]


@pytest.mark.parametrize("trouble", ["away", "damaged"])
def test_a_run_goes_on_without_learning_and_is_recorded_later(
    calc, model, home, monkeypatch, dead_url, trouble
):
    home.mkdir()
    (home / "experience.db").write_text("not a database" * 100)
    monkeypatch.setenv("AGENT_LEARNING_URL", dead_url if trouble == "away" else "")
    model.says(FIX)
    ended = calc.run()
    assert (calls(ended), "without learning" in ended.report["notes"][0]) == (1, True)
    assert "will be told later" in calc.agent("apply", "fix-add").stderr
    (home / "experience.db").unlink()
    monkeypatch.delenv("AGENT_LEARNING_URL")
    recent = agent("stats", "--json").report["recent"]
    assert [run["runId"] for run in recent] == [ended.report["runId"]]
    assert rows(home, "SELECT decision FROM runs") == [("approved",)]
