"""Mutants mend a slip with no model: alone, or before a small local one is asked."""

import json

import pytest

from tests.support.experiences import rows
from tests.support.projects import SAMPLES
from tests.support.repository import BUGGY, FIX

TINY = "--models=ollama/tiny-coder:1b"
REPAIR = "calc.py:2: `a + b` in place of `a - b`, a mutant that no model wrote"


@pytest.fixture
def ollama(model, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", model.url)
    model.says(FIX)
    return model


@pytest.mark.quick
def test_alone_they_open_no_model(toolchains, tmp_path):
    calc = SAMPLES["node"].check_out(tmp_path / "repo")
    ended = calc.run("--author=mutants", "--models=unknown")
    assert (ended.verdict, ended.report["repairs"]) == ("accepted", [REPAIR.replace(".py", ".js")])


def test_they_come_before_a_small_model_which_gets_no_credit(calc, ollama, home):
    ended = calc.run(TINY)
    assert (ended.verdict, ended.report["repairs"], ollama.requests) == ("accepted", [REPAIR], [])
    assert (ended.report["author"], ended.report["attempts"]) == (None, [])
    assert rows(home, "SELECT served_by FROM runs") == [("",)]
    assert rows(home, "SELECT * FROM model_router") == []
    assert calc.agent("replay", "fix-add", "--json").report["identical"]


def test_a_recording_that_names_none_replays_without_them(calc, ollama, monkeypatch):
    monkeypatch.setenv("AGENT_MUTANT_SECONDS", "0")
    file = calc.run(TINY).artifact("recording.json")
    monkeypatch.delenv("AGENT_MUTANT_SECONDS")
    recording = json.loads(file.read_text())
    del recording["mutants"], recording["patience"]
    file.write_text(json.dumps(recording))
    again = calc.agent("replay", "fix-add", "--json").report
    assert (again["identical"], again["report"]["author"]) == (True, "ollama/tiny-coder:1b")


def test_one_that_breaks_a_far_test_is_no_repair_and_the_model_is_asked(calc, ollama):
    far = "from calc import add\n\n\ndef test_far():\n    assert add(1, 2) == 3\n"
    calc.commit({"calc.py": BUGGY.replace("a - b", "a + 2"), "tests/test_far.py": far})
    alone = calc.run("--author=mutants")
    assert (alone.verdict, alone.patch, "Running the gates" in alone.stderr) == (
        "rejected",
        "",
        True,
    )
    assert "No mutant mended it: 3 of 3 were tried." in alone.reasons
    report = calc.run(TINY).report
    assert (report["verdict"], report["repairs"], len(ollama.requests)) == ("accepted", [], 1)


def test_alone_they_say_what_they_lack(calc):
    assert "work alone" in calc.run("--author=mutants,claude").reasons
    calc.commit({"calc.py": BUGGY.replace("a - b", "a + b")}).card()
    ended = calc.run("--author=mutants")
    assert (ended.verdict, "need a test that runs and fails" in ended.reasons) == ("rejected", True)
