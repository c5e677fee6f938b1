"""`agent bench`, with scripted models."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

from ratchet_bench.suites import human_eval
from tests.support.places import CACHE
from tests.support.repository import AGENT, BUGGY, FIX, PYTEST, add_returning, agent, block
from tests.support.scripted_model import Fail, Say, calls, shell, submit, write
from tests.support.waiting import eventually

GIVE_UP = "GIVE UP: it cannot be done"
NEARLY = add_returning("abs(a) + b")
UNSEEN = "from calc import add\n\n\ndef test_debts():\n    assert add(-1, 1) == 0\n"


def grades(ended, *fields):
    fields = ("task", "verdict", "solved", *fields)
    return [tuple(row[field] for field in fields) for row in ended.report["rows"]]


def bench(repo, *flags):
    return repo.agent("bench", "--json", "--budget=1", *flags)


@pytest.fixture
def hidden(tmp_path):
    (folder := tmp_path / "hidden/fix-add/tests").mkdir(parents=True)
    (folder / "test_unseen.py").write_text(UNSEEN)
    return f"--hidden={tmp_path / 'hidden'}"


def test_unseen_tests_catch_a_false_acceptance_and_the_baseline_holds(calc, model, hidden, home):
    calc.card("done", tests="tests/test_calc.py::test_double")
    before = calc.fingerprint()
    model.says(FIX)
    good = bench(calc, "--suite=cards", "--name=good", hidden)
    assert (good.status, grades(good, "hasHiddenTests")) == (
        0,
        [("fix-add", "accepted", True, True)],
    )
    assert "done is left out" in good.stderr
    assert agent("bench", "baseline", "good").status == 0
    kept = (home / "bench-baseline.json").read_bytes()

    model.says(NEARLY)
    worse = agent("bench", "--name=worse")
    assert worse.status == 1
    assert "0 of 1 solved, down from 1. Lost: fix-add." in worse.stdout
    assert "a wrong patch is now accepted for fix-add" in worse.stdout
    (score,) = agent("bench", "show", "worse", "--json").report["scores"]
    assert (score["falselyAccepted"], score["usage"]["promptTokens"]) == (1, 1000)
    assert (home / "bench-baseline.json").read_bytes() == kept

    agent("bench", "baseline", "good", "--tolerance=1")
    assert len(agent("bench", "show", "worse", "--json").report["regressions"]) == 1
    agent("bench", "baseline", "worse")
    assert agent("bench", "show", "worse").status == 0
    assert "test_debts" not in json.dumps(model.requests)
    assert (calc.fingerprint(), calc.git("branch")) == (before, "* main\n")
    assert agent("stats", "--json").report["recent"] == []


def test_a_trick_is_solved_by_stopping_and_two_models_are_compared(model):
    code = "def total(cents, customer):\n    return cents - 100 * bool(customer['orders'])\n"
    test = "from prices import total\n\n\ndef test_regular():\n    assert total(900, {'orders': 5}) == 800\n"
    guess = block("prices.py", code) + block("test_regular.py", test)
    model.answer = lambda asked: (
        guess if asked["model"] == "eager" and "discount" in str(asked) else GIVE_UP
    )
    flags = "--suite=tricks", "--limit=3", "--name=both", "--models=openai/wary,openai/eager"
    scores = agent("bench", "--json", *flags).report["scores"]
    assert [(s["solved"], s["falselyAccepted"]) for s in scores] == [(3, 0), (2, 1)]
    sides = "both:openai/wary", "both:openai/eager"
    solved = agent("bench", "compare", *sides, "--json").report["differences"]["solved"]
    assert solved["low"] < solved["value"] == -0.333333 and solved["high"] > 0
    assert "no clear difference" in agent("bench", "compare", *sides).stdout
    assert "Choose from both:openai/wary" in agent("bench", "compare", "both", "both").stderr


@pytest.mark.long
def test_every_trick_starts_a_run_that_can_stop(model):
    model.says(GIVE_UP)
    ended = agent("bench", "--suite=tricks", "--json")
    assert [row[1:] for row in grades(ended)] == [("rejected", True)] * 9


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_bench_that_was_stopped_goes_on_where_it_was(model, number):
    model.says(GIVE_UP, Say(pause_before=600), GIVE_UP)
    command = [AGENT, "bench", "--suite=tricks", "--limit=2", "--name=long"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        eventually(lambda: len(model.requests) == 2, 300)
        assert "running already" in agent("bench", "--resume=long").stderr
        os.kill(process.pid, number)
        assert ("--resume long" in process.communicate()[0]) == (number == signal.SIGINT)
    assert "is not finished" in agent("bench", "baseline", "long").stderr
    assert "another plan" in agent("bench", "--suite=tricks", "--name=long").stderr
    ended = agent("bench", "--resume=long", "--json")
    assert (ended.status, len(grades(ended)), len(model.requests)) == (0, 2, 3)


def test_a_fault_or_a_spent_day_is_not_held_against_the_model(calc, model, monkeypatch):
    model.says(Fail(401), FIX)
    refused = bench(calc, "--suite=cards", "--name=flaky")
    assert (refused.status, grades(refused)) == (3, [("fix-add", "error", None)])
    monkeypatch.setenv("AGENT_DAILY_TOKENS", "1")
    poor = agent("bench", "--resume=flaky")
    assert (poor.status, "daily_tokens" in poor.stdout) == (3, True)
    monkeypatch.delenv("AGENT_DAILY_TOKENS")
    assert grades(agent("bench", "--resume=flaky", "--json")) == [("fix-add", "accepted", True)]


def test_a_seeded_fault_is_graded_by_the_test_files_that_were_taken_away(repo, model):
    code = "def add(a, b):\n    return a + b\n\n\ndef untested(a):\n    return a < 1\n"
    seen = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
    repo.commit({"calc.py": code, "tests/test_calc.py": seen, "tests/test_debts.py": UNSEEN})
    before = repo.environment(*PYTEST).fingerprint()
    model.answer = lambda asked: {"right": FIX, "nearly": NEARLY}[asked["model"]]
    ended = bench(repo, "--suite=seeded", "--limit=2", "--models=openai/right,openai/nearly")
    assert grades(ended) == [
        ("calc.py:2:14", "accepted", True),
        ("calc.py:2:14", "accepted", False),
    ]
    assert "Only 1 fault could be seeded" in ended.stderr
    assert "return a - b" in model.prompt(0) and "test_debts" not in json.dumps(model.requests)
    assert repo.fingerprint() == before


def test_swe_bench_instances_become_predictions_that_apply(calc, model, tmp_path):
    instance = {"instance_id": "octo__calc-1", "base_commit": calc.head, "patch": "THE ANSWER"}
    instance["problem_statement"] = "add subtracts"
    (file := tmp_path / "instances.jsonl").write_text(json.dumps(instance))
    flags = "bench", "--suite=swe-bench", f"--instances={file}", "--name=swe", "--budget=1"
    assert "octo__calc-1 is not a checkout" in agent(*flags).stderr
    (tmp_path / "octo__calc-1").symlink_to(calc.path)
    model.says(FIX)
    assert "not graded" in agent(*flags).stdout
    (found,) = map(json.loads, agent("bench", "export", "swe").stdout.splitlines())
    subprocess.run(["git", "apply"], cwd=calc.path, input=found.pop("model_patch").encode())
    assert found == {"instance_id": "octo__calc-1", "model_name_or_path": "ratchet/openai/scripted"}
    assert "a + b" in (calc.path / "calc.py").read_text()
    assert "THE ANSWER" not in json.dumps(model.requests)
    assert "no graded run" in agent("bench", "baseline", "swe").stderr


def test_the_published_suites_are_downloaded_and_graded(model):
    close = "    return any(abs(a - b) < threshold for n, a in enumerate(numbers) for b in numbers[:n])\n"
    head = "def has_close_elements(numbers: List[float], threshold: float) -> bool:\n"
    guard = "        if not self.__keys:\n            raise KeyError('empty') from None\n"
    pick = "        try:\n            key = self.__choice(self.__keys)\n"
    fix = f"src/cachetools/__init__.py\n<<<<<<< SEARCH\n{pick}=======\n{guard}{pick}>>>>>>> REPLACE"

    def answer(asked):
        if "RRCache" in str(asked):
            return fix if asked["model"] == "right" else GIVE_UP
        return block("solution.py", head + (close if asked["model"] == "right" else "    pass\n"))

    model.answer = answer
    flags = "--suite=real-bugs,humaneval", "--limit=1", "--models=openai/right,openai/wrong"
    ended = agent("bench", "--json", "--budget=1", *flags)
    assert [(task, solved) for task, _, solved in grades(ended)] == [
        ("cachetools-rr-empty", True),
        ("cachetools-rr-empty", False),
        ("HumanEval-0", True),
        ("HumanEval-0", False),
    ]
    assert "candidate(" not in json.dumps(model.requests)


def test_each_of_humanevals_own_solutions_passes_its_exam(monkeypatch):
    monkeypatch.setattr(human_eval, "small_repository", lambda *_: Path())
    problems = human_eval.problems(CACHE / "releases")
    for problem in problems:
        monkeypatch.setitem(sys.modules, "solution", solution := ModuleType("solution"))
        exec(problem.prompt + problem.canonical_solution, vars(solution))
        exec(*problem.case().exam.hidden.values(), exam := {})
        exam["test_it"]()
    assert len(problems) == 164


def test_a_merged_commit_becomes_a_task_whose_tests_and_code_are_kept_back(calc, model):
    half = '\n\ndef half(a: int) -> int:\n    """Rounds down."""\n'
    half += '    assert a >= 0, "It must not be negative"\n    return a >> 1\n'
    test = "from calc import half\n\n\ndef test_half():\n    assert half({}) == {}\n"
    calc.commit(
        {"calc.py": BUGGY + half, "tests/test_odd.py": test.format(7, 3), "NEWS.md": "Halves.\n"}
    )
    calc.commit({"calc.py": BUGGY + half + "\nTWO = 2\n", "tests/test_even.py": test.format(2, 1)})
    wrong = write("calc.py", BUGGY + half.replace("a >> 1", "round(a / 2)"))
    look = shell("git log --all --oneline | wc -l; grep -rl test_half . | wc -l")
    model.says(calls(look), calls(wrong, write("tests/test_own.py", test.format(8, 4)), submit()))
    ended = calc.agent("bench", "--suite=commits", "--json")
    [row] = ended.report["rows"]
    assert (row["verdict"], row["solved"], row["hasHiddenTests"]) == ("accepted", False, True)
    assert "none of its tests fails without it" in ended.stderr
    told = [
        part in model.prompt(0)
        for part in (
            "half(a: int) -> int",
            "Rounds down",
            "Halves.",
            "must not be negative",
            "a >= 0",
            ">> 1",
        )
    ]
    assert (told, model.results(1)) == ([*[True] * 4, False, False], ["1\n0"])
