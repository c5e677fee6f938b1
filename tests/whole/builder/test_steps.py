"""A capable model reads, searches and runs tests, for a patch or for an answer."""

import pytest

from tests.support.repository import FIX

pytestmark = pytest.mark.usefixtures("one_shot")


def answer_to(model, index):
    return model.requests[index]["messages"][-1]["content"]


@pytest.mark.quick
def test_steps_are_answered_within_the_attempt_and_keep_to_the_repository(calc, model, tmp_path):
    (tmp_path / "outside.txt").write_text("private")
    (calc.path / "link.txt").symlink_to(tmp_path / "outside.txt")
    calc.commit({"notes.txt": "one\ntwo\nthree\n", ".env": "KEY=private\n"})
    model.says(
        "Let me look.\nREAD notes.txt:2-3\nFIND a * 2\nTEST tests/test_calc.py",
        "READ .env\nREAD ../outside.txt\nREAD link.txt\nFIND privat\nTEST --help",
        FIX,
    )
    report = calc.run().report
    assert (report["verdict"], len(report["attempts"])) == ("accepted", 1)
    seen = answer_to(model, 1)
    assert "Lines 2-3 of 3:\n```\ntwo\nthree\n```" in seen
    assert "calc.py:6: return a * 2" in seen
    assert "1 passed, 1 failed.\ntests/test_calc.py::test_add" in seen
    assert "private" not in model.prompt(2)
    assert "There is no such test" in answer_to(model, 2)


def test_a_model_that_only_asks_runs_out_of_steps(calc, model, monkeypatch):
    monkeypatch.setenv("AGENT_STEPS", "2")
    model.says("First:\n```text\nREAD calc.py\n```")
    [attempt] = calc.run("--budget=1").report["attempts"]
    assert (len(model.requests), attempt["protocolError"][:13]) == (3, "No edit found")
    assert "No steps are left" in answer_to(model, 2)


@pytest.mark.quick
def test_an_answer_is_about_the_working_tree_and_an_unseen_citation_is_marked(calc, model):
    calc.write({"tax.py": "def rounded_price(price):\n    return round(price, 2)\n"})
    model.says("FIND double(4)", "In `tax.py:2`; see tests/test_calc.py:9 and [tax.py:70-80].")
    ended = calc.agent("ask", "where is a price rounded?")
    assert "2:     return round(price, 2)" in model.prompt(0)
    assert ended.stdout.splitlines()[2:] == [
        "  tax.py:2  return round(price, 2)",
        "  tests/test_calc.py:9  assert double(4) == 8",
        "  tax.py:70  (not among the lines that the model saw)",
    ]
