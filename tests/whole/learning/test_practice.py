"""Practice makes tasks from a repository, and what it shows becomes lessons and notes."""

import asyncio
import json
import re

import pytest

from ratchet_learning.models.dataset import dataset_for
from ratchet_learning.store import open_store
from tests.support.experiences import experience, post, rows
from tests.support.repository import PYTEST, agent, block
from tests.support.scripted_model import calls, shell, submit, write

NAMES = "one two three four five six".split()
NOTE = "The sums are all in sums.py."


def function(name, sign="+"):
    return f"def {name}(a, b):\n    return a {sign} b  # {name}\n"


def with_its_test(name):
    return f"import sums\n\n\ndef test_{name}():\n    assert sums.{name}(2, 3) == 5\n"


RIGHT = "\n\n".join(map(function, NAMES))


@pytest.fixture
def sums(repo):
    tests = {f"tests/test_{name}.py": with_its_test(name) for name in NAMES}
    untested = {"spare.py": function("spare")}
    return repo.commit({"sums.py": RIGHT, **untested, **tests}).environment(*PYTEST)


def practise(repo, *flags):
    ended = repo.agent("learn", "practice", "--json", *flags)
    assert ended.status == 0, ended.stdout
    return ended.report["sessions"][0]


def dataset(home, converses):
    async def read():
        async with open_store(home / "experience.db") as store:
            return await dataset_for(store, "python", converses)

    return asyncio.run(read())


def test_the_strongest_model_solves_planted_faults_and_never_sees_the_held_out(sums, model, home):
    before = sums.fingerprint(), sums.git("for-each-ref")
    wrong = calls(write("sums.py", RIGHT), shell("sed -i 's/+/*/' sums.py"), submit())
    model.says(wrong, calls(write("sums.py", RIGHT), submit()))
    done = practise(sums, "--tasks=3", "--kinds=operators", "--models=ollama/away,openai/strong")
    assert [done[key] for key in ("made", "heldOut", "tried", "solved")] == [3, 1, 2, 2]
    assert {request["model"] for request in model.requests} == {"strong"}
    assert (sums.fingerprint(), sums.git("for-each-ref")) == before

    sums.git("prune", "--expire=now")
    small, talking = dataset(home, False), dataset(home, True)
    (held,) = small.held_out
    assert "a - b" in sums.git("show", f"{held.case.base}:sums.py")
    assert all(held.card.tests[0] not in str(asked["messages"][1]) for asked in model.requests)
    for lesson in small.samples:
        name = re.search(r"Change `(\w+)`", lesson.messages[-1].content)[1]
        cause = f"`return a - b  # {name}` must be `return a + b  # {name}`."
        assert lesson.reply == f"{cause}\n\n```python\n{function(name)}```"
    assert len(small.samples) == len(talking.samples) == 2
    said = talking.samples[0]
    assert [call.name for call in said.messages[2].calls] == ["write", "submit"]
    assert "submit" in [tool["name"] for tool in said.tools]
    assert "No run has been recorded" in agent("stats").stdout
    assert rows(home, "SELECT * FROM fixes") == []
    post("changes", experience("Mend it", source="working_tree", patch=held.answer))
    assert dataset(home, False).samples == small.samples


def test_a_failed_attempt_at_the_same_function_makes_a_pair(repo, model, home):
    repo.commit({"sums.py": function("one"), "tests/test_one.py": with_its_test("one")})
    model.says(*(calls(write("sums.py", function("one", sign)), submit()) for sign in "*+"))
    done = practise(repo.environment(*PYTEST), "--kinds=operators")
    assert (done["solved"], done["ending"]) == (1, "No more tasks can be made from it.")
    (pair,) = dataset(home, False).pairs
    assert ("be `return a + b" in pair.chosen, "be `return a * b" in pair.rejected) == (True, True)


def test_a_commit_becomes_a_task_with_its_tests_and_without_its_code(sums, model):
    whole = f"{RIGHT}\n\n{function('seven')}"
    sums.write({"sums.py": whole, "tests/test_seven.py": with_its_test("seven")}).git("add", ".")
    sums.git("commit", "--message=Add a seventh sum")
    sums.commit({"sums.py": f"# Sums.\n{whole}", "tests/test_one.py": f"{with_its_test('one')}#\n"})
    model.says(
        calls(shell("grep -c seven sums.py; git log --all --oneline")), block("sums.py", whole)
    )
    done = practise(sums, "--kinds=history")
    assert (done["made"], done["solved"]) == (1, 1)
    assert "Add a seventh sum" in model.prompt(0) and "test_seven.py::test_seven" in model.prompt(0)
    assert model.results(1)[0].startswith("0\n") and "seventh" not in model.results(1)[0]
    again = sums.agent("learn", "practice", "--kinds=history")
    assert "no practice. No more tasks" in again.stdout and "Laying out" not in again.stderr


def test_a_spent_budget_stops_it_and_the_task_waits_for_the_next_time(sums, model, home):
    model.says(block("sums.py", RIGHT))
    done = practise(sums, "--kinds=operators", "--models=openai/gpt-4o", "--usd=0.0001")
    assert (done["made"], done["tried"], done["ending"]) == (1, 0, "The budget is spent.")
    assert (model.requests, rows(home, "SELECT reward FROM runs")) == ([], [(None,)])
    done = practise(sums, "--kinds=operators", "--tasks=1")
    assert (done["made"], done["heldOut"], done["solved"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [("--tasks=0", "--tasks"), ("--kinds=typos", "--kinds"), ("--models=ollama/away", "Ollama is")],
)
def test_bad_input_is_refused_before_any_task_is_made(sums, flag, cause):
    ended = sums.agent("learn", "practice", flag)
    assert (ended.status in (2, 3), cause in ended.stdout + ended.stderr) == (True, True)
    assert "Planting" not in ended.stderr


def test_a_note_is_kept_while_it_helps_and_reaches_runs_and_the_export(sums, model, home):
    def needing_the_note(request):
        asked = str(request["messages"])
        if "different notes" in asked:
            assert "Failed: Make the failing tests pass." in asked
            return f"- {NOTE}"
        return block("sums.py", RIGHT) if NOTE in asked else "GIVE UP: where is it?"

    model.answer = needing_the_note
    practise(sums, "--kinds=operators", "--tasks=2")
    assert "it has 1 held-out task, and takes 4" in agent("learn").stdout
    lines = map(json.loads, agent("learn", "export").stdout.splitlines())
    (held,) = (line for line in lines if line.get("exercise", {}).get("isHeldOut"))
    others = ({"id": f"again-{n}", "functions": [f"sums.py::{n % 3}"]} for n in range(4))
    more = (held | {"exercise": held["exercise"] | other} for other in others)
    agent("learn", "import", "-", stdin="\n".join(map(json.dumps, more)))

    news = agent("learn").stdout
    assert f'Kept the note on repo, "{NOTE}" With it, 4 of 4 held-out tasks solved' in news
    assert sums.agent("rules", "export").status == 0
    assert NOTE in (sums.path / "AGENTS.md").read_text()
    (sums.path / "AGENTS.md").unlink()
    sums.commit({"sums.py": RIGHT.replace("+", "-", 1)}).card(tests="tests/test_one.py")
    assert sums.run().verdict == "accepted"

    model.answer = lambda _: block("sums.py", RIGHT)
    assert f'Dropped the note on repo, "{NOTE}"' in agent("learn").stdout
    assert agent("rules", "--json").report == {"rules": []}
    assert f"dropped  repo: {NOTE}" in agent("learn", "notes").stdout
    kinds = [milestone["kind"] for milestone in agent("stats", "--json").report["milestones"]]
    assert kinds == ["note kept", "note dropped"]
    sums.agent("learn", "forget")
    assert b"sums" not in b"".join(file.read_bytes() for file in home.glob("experience.db*"))


@pytest.mark.parametrize(
    ("kind", "fault"), [("conditions", "if not (a):"), ("statements", "return 6")]
)
def test_each_kind_of_fault_is_planted_by_its_name(repo, model, kind, fault):
    right = "def one(a, b):\n    if a:\n        return 5\n"
    repo.commit({"sums.py": right, "tests/test_one.py": with_its_test("one")})
    model.says(block("sums.py", right))
    done = practise(repo.environment(*PYTEST), f"--kinds={kind}")
    assert (done["made"], done["solved"], fault in model.prompt(0)) == (1, 1, True)
