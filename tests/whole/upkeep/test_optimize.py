import pytest

from tests.support.experiences import rows
from tests.support.repository import FIX, LONG_FIX, add_returning

STANDINGS = "SELECT run, value FROM signals WHERE name = 'standing'"


def test_a_worse_patch_is_replaced_and_learning_is_told_who_won(calc, model, home):
    model.says(LONG_FIX)
    quick = calc.run("--mantra=lightning_fast").report
    assert "Fewer may do" in quick["hints"][0]
    calc.agent("apply", "fix-add")
    model.says(FIX)
    (retry,) = calc.agent("optimize", "--json", "--models=openai/careful").report["retries"]
    better = retry["result"]["report"]
    assert (better["replaces"], better["author"]) == (quick["runId"], "openai/careful")
    assert better["fitness"] > quick["fitness"] + 0.03
    assert len(model.requests) > 2 and "Fewer may do" in model.prompt(-1)
    assert dict(rows(home, STANDINGS)) == {quick["runId"]: 0, better["runId"]: 1}
    assert "total" in (calc.path / "calc.py").read_text()
    assert calc.agent("apply", "fix-add").status == 0
    assert calc.git("diff", "--numstat") == "1\t1\tcalc.py\n"
    assert "No run of the last 14 days" in calc.agent("optimize").stdout


@pytest.mark.parametrize("reply", [LONG_FIX, add_returning("b + a")], ids=["worse", "as good"])
def test_a_patch_that_is_not_bettered_is_left(calc, model, monkeypatch, reply):
    model.says(FIX)
    calc.run()
    assert "No run of" in calc.agent("optimize").stdout
    monkeypatch.setenv("AGENT_OPTIMIZE_BELOW", "1")
    model.says(reply)
    before = calc.git("for-each-ref")
    assert "fix-add: left as it is" in calc.agent("optimize", "--candidates=2").stdout
    assert calc.git("for-each-ref") == before
    calc.agent("apply", "fix-add")
    assert "return a + b" in (calc.path / "calc.py").read_text()


def test_the_lowest_scorers_go_first_within_the_budget(calc, model, monkeypatch):
    monkeypatch.setenv("AGENT_RECALL", "no")
    model.says(LONG_FIX)
    calc.run()
    model.says(add_returning("a * b"))
    calc.card("other", tests="tests/test_calc.py").run("--budget=1", task="other")
    monkeypatch.setenv("AGENT_OPTIMIZE_RUNS", "1")
    model.says(FIX)
    printed = calc.agent("optimize", "--candidates=1").stdout
    assert printed.startswith("other: bettered") and "1 low scorer left for next time" in printed
