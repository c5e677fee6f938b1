"""What a builder makes of a pull request: a review, writers' words, a carried patch, a branch."""

import asyncio

import pytest

from ratchet.errors import InputError
from ratchet_cli.host.services import ask_learning
from tests.support.pulls import pulls_of
from tests.support.repository import BUGGY, FIX, FIXED, TESTS
from tests.support.scripted_model import calls, edit, submit

pytestmark = pytest.mark.anyio
MENDS = calls(edit("calc.py", "a - b", "a + b"), submit("Add in add"))


@pytest.fixture
async def pulls(repo, home):
    repo.commit({"calc.py": BUGGY, "tests/test_calc.py": TESTS}).git("checkout", "-b", "topic")
    async with pulls_of(repo, home) as hosted:
        yield hosted


async def test_a_review_judges_the_head_against_its_merge_base_and_asks_no_model(
    pulls, repo, model
):
    fork_point = repo.head
    repo.git("checkout", "main")
    ahead = {
        ".agent/config.toml": 'judge_model = "openai/scripted"',
        "pytest.ini": "[pytest]\naddopts = -p gone",
    }
    repo.commit(ahead).git("checkout", "topic")
    repo.edit(FIXED).commit()
    right = await pulls.run(reviews=True)
    assert (right.verdict, right.basis, right.base_commit) == ("accepted", "proof", fork_point)
    with pytest.raises(InputError, match="no patch of its own"):
        await pulls.push(right, "topic")
    repo.edit({"calc.py": ("a * 2", "a * 3")}).commit()
    broken = await pulls.run(reviews=True)
    assert (broken.verdict, "test_double" in broken.reasons[0]) == ("rejected", True)
    assert model.requests == []


async def test_a_head_is_red_while_its_cards_tests_fail_and_green_if_it_has_no_card(pulls, repo):
    card = {"goals": "Add", "tests": "tests/test_calc.py::test_add", "allowedPaths": "calc.py"}
    with pytest.raises(InputError, match="changes no file"):
        await pulls.run(reviews=True)
    repo.card(**card).commit({"NOTES.md": "To do"})
    assert (await pulls.run(reviews=True, slug="fix-add")).verdict == "rejected"
    assert (await pulls.run(reviews=True, slug="gone")).verdict == "accepted"
    repo.edit(FIXED).commit()
    met = await pulls.run(reviews=True, slug="fix-add")
    assert met.verdict == "accepted", met.reasons


async def test_writers_words_and_their_lines_reach_the_prompt(pulls, repo, model):
    model.says(MENDS)
    lines = [
        {"path": path, "first": 2, "last": 2, "commit": repo.head} for path in ("calc.py", "no")
    ]
    asked = {"goals": ["At calc.py:2: wrong sign"], "constraints": ["No floats"], "lines": lines}
    assert (await pulls.run(asked=asked)).verdict == "accepted"
    told = "wrong sign", "- No floats", "The code at calc.py:2", "2:     return a - b"
    assert [text for text in told if text not in model.prompt(0)] == []


async def test_why_a_patch_was_rejected_is_told_to_the_next_similar_task(pulls, repo, model):
    model.says(FIX)
    card, fresh = {"goals": "Totals should add their parts"}, {"recall": False}
    first = await pulls.run(card, settings=fresh)
    word = {"runId": first.run_id, "choice": "rejected", "reason": "Money is never a float."}
    await asyncio.to_thread(ask_learning, "POST", "/v1/decisions", json=word)
    for goals, is_told in (("Totals should add all their parts", True), ("Mend calc", False)):
        model.requests.clear()
        await pulls.run({"goals": goals}, settings=fresh)
        assert ("Money is never a float." in model.prompt(0)) == is_told


async def test_a_patch_is_carried_to_a_new_head_and_pushed_as_ratchets(pulls, repo, model):
    model.says(MENDS)
    written = await pulls.run()
    repo.commit({"calc.py": f'"""Sums."""\n\n\n{BUGGY}'})
    carried = await pulls.run(carries=written.run_id)
    assert (carried.verdict, carried.rebases) == ("accepted", written.run_id)
    assert (carried.base_commit, len(model.requests)) == (repo.head, 1)
    repo.git("checkout", "--detach")
    commit = await pulls.push(carried, "topic")
    assert repo.git("log", "-1", "--format=%an|%cn|%s", commit) == "Ratchet|Ratchet|Add in add\n"

    repo.git("checkout", "topic")  # A head that has the patch needs nothing.
    assert (await pulls.run(carries=carried.run_id)).is_met


async def test_an_issues_patch_gets_a_new_branch_once_and_never_anothers(pulls, repo, model):
    model.says(FIX)
    repo.git("checkout", "main")
    report = await pulls.run({"goals": "Add", "allowDependencies": True}, {"by_stranger": True})
    assert "someone without write access" in report.notes[0]
    assert await pulls.push(report, "topic", is_new=True) is None
    commit = await pulls.push(report, "agent/issue-1", is_new=True)
    assert await pulls.push(report, "agent/issue-1", is_new=True) == commit
    assert "Requested-by: someone" in repo.git("log", "-1", "agent/issue-1")
