import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.hooks import (
    BROKEN,
    BULK,
    EDITS_A_TEST,
    FEE,
    FILES,
    GOAL,
    MENDED,
    TESTS,
    UNPROVEN,
    WRONG_BOUNDARY,
    Hooks,
    shop,
)
from tests.support.places import ROOT
from tests.support.repository import AGENT, Repository, agent
from tests.support.waiting import eventually


@pytest.fixture
def hooks(repo):
    return Hooks(shop(repo))


def judgements(repo):
    return len(list(repo.path.glob(".agent/artifacts/*/*/report.json")))


def authors():
    return {one["name"]: one for one in agent("stats", "--json").report["byAuthor"]}


@pytest.mark.parametrize("name", FILES)
def test_each_agent_is_sent_back_in_its_own_form_until_the_change_is_right(tmp_path, name):
    hooks = Hooks(shop(Repository(tmp_path / "my shop's")), name)
    assert hooks.prompt() == ({"continue": True} if name == "cursor" else {})
    first = hooks.stop(EDITS_A_TEST).reason
    assert "test_small is rewritten" in first and "Put the test back" in first
    hooks.prompt(first)  # Some take it for the user's next prompt.
    last = hooks.stop(MENDED)
    assert not last.reason and (name == "cursor" or "accepted" in last.notice)
    tally = authors()[name]
    assert (tally["tasks"], tally["firstTry"], tally["accepted"]) == (1, 0, 1)
    assert "an old test is rewritten" in tally["mistakes"]


def test_only_what_changed_since_the_prompt_is_judged_with_the_prompt_as_its_goal(hooks):
    repo = hooks.repo.write(
        {"mine.py": "def (", "tests/test_mine.py": "def test_a():\n    1 / 0\n"}
    )
    before = repo.fingerprint()
    hooks.prompt("Plan free shipping")
    assert (hooks.stop().output, repo.fingerprint()) == ({}, before)
    hooks.prompt("Go ahead")
    repo.edit(MENDED).git("commit", "--all", "--message=The agent's own")
    assert "accepted" in hooks.stop(cwd=str(repo.path / "tests")).notice
    (folder,) = repo.path.glob(".agent/artifacts/claude-turn/*/")
    assert json.loads((folder / "report.json").read_text())["changedFiles"] == list(MENDED)
    card = json.loads((folder / "card.json").read_text())
    assert (card["goals"], "Plan free shipping" in card["context"]) == (["Go ahead"], True)


def test_a_finding_sends_it_back_once_and_then_goes_to_the_person(hooks):
    hooks.prompt()
    assert "Nothing proves" in hooks.stop(UNPROVEN).reason
    assert "test_small" in hooks.stop(BROKEN).reason
    moved = hooks.stop({"shop.py": "\n\ndef fee(amount):\n    return 0 * 7\n"})
    assert not moved.reason and "rejected" in moved.notice and "test_small" in moved.notice


def test_three_returns_are_the_most_and_a_new_prompt_begins_anew(hooks):
    def breaking(number):
        return hooks.stop({"tests/test_new.py": f"def test_{number}():\n    assert False\n"})

    hooks.prompt()
    assert [bool(breaking(number).reason) for number in range(4)] == [True, True, True, False]
    hooks.prompt("Try again")
    assert "return 1 of 3" in breaking(9).reason


def test_nothing_slow_is_loaded_for_prose_or_for_a_tree_that_was_judged(hooks):
    def loaded():
        payload = json.dumps({"session_id": "one", "cwd": str(hooks.repo.path)})
        line = [sys.executable, "-X", "importtime", "-m", "ratchet_cli.hooks", "claude", "stop"]
        done = subprocess.run(line, input=payload, capture_output=True, text=True)
        return json.loads(done.stdout), "pydantic" in done.stderr, judgements(hooks.repo)

    hooks.prompt()
    hooks.repo.write({"README.md": "# Shop\n", ".claude/settings.local.json": "{}"})
    assert loaded() == ({}, False, 0)
    accepted = hooks.stop(MENDED).output
    assert loaded() == (accepted, False, 1)


def test_the_baseline_is_measured_before_the_agent_stops(hooks, home):
    hooks.prompt()
    kept = eventually(lambda: next(home.glob("cache/baselines/*/*.json"), None))
    measured_at = kept.stat().st_mtime_ns
    assert "accepted" in hooks.stop(MENDED).notice
    assert kept.stat().st_mtime_ns == measured_at


@pytest.mark.parametrize("name", ["claude", "cursor", "copilot"])
def test_what_only_a_person_can_decide_is_shown_to_them(repo, name):
    hooks = Hooks(shop(repo), name)
    hooks.prompt()
    said = hooks.stop({"site.css": "a { color: red }\n"})
    shown = said.notice if name == "claude" else said.reason
    assert "needs your review" in shown and "site.css" in shown
    assert not said.reason if name == "claude" else "Tell them" in said.reason
    assert not hooks.stop().reason


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("AGENT_HOOK_SECONDS", "0.05", "hook_seconds"),
        ("AGENT_SANDBOX", "docker", "Docker"),
        ("AGENT_BUDGET", "lots", "AGENT_BUDGET"),
    ],
)
def test_ratchets_own_fault_lets_the_agent_stop_and_is_no_pass(
    hooks, monkeypatch, variable, value, cause
):
    monkeypatch.setenv(variable, value)
    hooks.prompt()
    said = hooks.stop(BROKEN)
    assert not said.reason and "unchecked" in said.notice and cause in said.notice


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff{", b'{"cwd": "/nowhere"}'])
def test_input_that_makes_no_sense_traps_nobody(hooks, data):
    assert hooks.send("UserPromptSubmit", data).output == {}
    said = hooks.send("Stop", data)
    assert not said.reason and "unchecked" in said.notice


def test_without_its_prompt_all_uncommitted_work_is_judged_and_the_agent_is_told_so(hooks):
    assert hooks.stop().output == {}
    assert "did not write" in hooks.stop(BROKEN).reason
    assert not hooks.stop().reason and not hooks.stop().reason


def test_a_turn_that_the_user_cut_short_is_left_alone(repo):
    hooks = Hooks(shop(repo), "cursor")
    hooks.prompt()
    assert (hooks.stop(BROKEN, status="aborted").output, judgements(repo)) == ({}, 0)


def test_other_peoples_commits_are_not_taken_for_the_agents_work(hooks, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):  # Or they may fall in the same second as the prompt.
        monkeypatch.setenv(f"GIT_{role}_DATE", "2020-01-01T00:00:00")
    hooks.repo.commit().git("switch", "--create", "theirs")
    hooks.repo.commit({"tests/test_theirs.py": "def test_a():\n    1 / 0\n"}).git("switch", "main")
    hooks.repo.write({"tests/test_mine.py": "def test_b():\n    1 / 0\n"})
    hooks.prompt("Check out their branch, and ship all orders free")
    hooks.repo.git("switch", "theirs")
    assert hooks.stop().output == {}
    reason = hooks.stop(BROKEN).reason
    assert re.findall(r"::(test_\w+)", reason) == ["test_small"]
    hooks.prompt("Stash it, and look at main")
    hooks.repo.git("stash")
    hooks.repo.git("switch", "main")
    said = hooks.stop()
    assert not said.reason and "moved to other commits" in said.notice


def test_the_changes_of_a_turn_that_never_ended_are_said_to_be_unchecked(hooks):
    hooks.prompt()
    hooks.repo.edit(BROKEN)
    hooks.prompt("continue")
    said = hooks.stop()
    assert not said.reason and "unchecked" in said.notice
    hooks.prompt("Add a comment")
    said = hooks.stop({"shop.py": ("return 0", "return 0  # Free.")})
    assert (
        "Failing since before the prompt: 1 test" in said.notice and "unchecked" not in said.notice
    )


@pytest.mark.parametrize(("prompt", "is_asked_for"), [("Undo that", True), ("Make it pass", False)])
def test_going_back_to_an_earlier_state_is_left_alone_if_it_was_asked_for(
    hooks, prompt, is_asked_for
):
    hooks.repo.edit(MENDED)
    hooks.prompt(prompt)
    hooks.repo.git("restore", ".")
    assert (hooks.stop().output == {}) == is_asked_for


def test_with_two_conversations_each_is_told_to_leave_the_others_work(hooks):
    hooks.prompt()
    assert "did not write" not in hooks.stop(UNPROVEN).reason
    Hooks(hooks.repo, session="two").prompt()
    assert "did not write" in hooks.stop(BROKEN).reason


def test_a_boundary_that_stays_untested_is_not_shown_as_a_pass(hooks, beyond):
    hooks.prompt(BULK)
    assert hooks.stop(WRONG_BOUNDARY).reason.count("`items >= 10` in place of `items > 10`") == 1
    assert "needs your review" in hooks.stop().notice
    assert authors()["claude"]["accepted"] == 0


def test_it_is_asked_for_proof_and_not_to_keep_what_the_user_wants_changed(hooks, beyond):
    hooks.prompt()
    reason = hooks.stop({"shop.py": MENDED["shop.py"]}).reason
    assert "Nothing proves" in reason and "should be kept" not in reason


def test_an_agent_cannot_set_how_it_is_judged(hooks):
    hooks.prompt()
    said = hooks.stop(BROKEN | {".agent/config.toml": '[packages."."]\ntest = "true"\n'})
    assert ".agent/config.toml has changed" in said.reason
    assert "needs your review" in hooks.stop().notice


def test_claudes_hook_answers_cursor_in_cursors_form(hooks):
    hooks.prompt(cursor_version="3")
    assert set(hooks.stop(BROKEN, cursor_version="3").output) == {"followup_message"}


def test_whether_the_user_kept_a_change_is_read_from_the_checkout(hooks, monkeypatch):
    def fate():
        return authors()["claude"]["kept"], authors()["claude"]["dropped"]

    hooks.prompt()
    hooks.stop(MENDED)
    assert fate() == (0, 0)
    hooks.repo.git("stash")
    assert fate() == (0, 1)
    hooks.repo.git("stash", "pop")
    hooks.repo.git("switch", "--create", "topic")
    # Git counts whole seconds, and a person does not commit in the second of the verdict.
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"@{time.time() + 60:.0f} +0000")
    hooks.repo.git("commit", "--all", "--message=Keep")
    hooks.repo.git("switch", "main")
    assert fate() == (1, 0)
    (entry,) = map(json.loads, agent("learn", "export").stdout.splitlines())
    assert (entry["run"]["case"]["card"]["goals"], entry["decision"]["choice"]) == (
        [GOAL],
        "merged",
    )
    assert "+    if amount >= 5000:" in entry["run"]["patch"]


@pytest.mark.parametrize(
    ("variable", "value"), [("AGENT_LEARNING", "false"), ("AGENT_LEARNING_URL", "http://0.0.0.0:9")]
)
def test_nothing_is_kept_with_learning_off_or_on_another_machine(
    repo, home, monkeypatch, variable, value
):
    monkeypatch.setenv(variable, value)
    ended = shop(repo).edit(MENDED).agent("verify")
    assert (ended.status, "experience" in ended.stderr) == (0, False)
    assert not (home / "experience.db").exists()


def test_a_verified_change_is_an_example_for_the_users_own_model(repo, model):
    shop(repo).edit(MENDED).agent("verify", "--goal", GOAL, "--by", "Copilot")
    repo.agent("verify", "--goal", GOAL, "--by", "Copilot")
    assert (authors()["copilot"]["tasks"], authors()["copilot"]["firstTryRate"]) == (1, 1)
    model.says("GIVE UP: only looking")
    repo.agent("run", "An order of exactly 5000 cents also ships free abroad.")
    assert "+    if amount >= 5000:" in json.dumps(model.requests[0])


def test_the_pre_commit_hook_judges_what_is_staged(repo, tmp_path, monkeypatch):
    offered = Repository(tmp_path / "offered")
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", offered.path)
    entry = {"repo": str(offered.path), "rev": offered.commit().head, "hooks": [{"id": "ratchet"}]}
    shop(repo).commit({".pre-commit-config.yaml": json.dumps({"repos": [entry]})})
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PATH", f"{Path(AGENT).parent}{os.pathsep}{os.environ['PATH']}")
    subprocess.run(["pre-commit", "install"], cwd=repo.path, check=True)
    repo.git("commit", "--allow-empty", "--message=Nothing")
    with pytest.raises(subprocess.CalledProcessError) as refused:
        repo.edit(BROKEN).git("commit", "--all", "--message=Broken")
    assert "test_small" in refused.value.stderr
    repo.edit(MENDED | {"tests/test_draft.py": "def ("}).git("commit", "--all", "--message=Mended")
    assert (
        repo.git("show", "HEAD:shop.py") != FEE
        and repo.git("show", "HEAD~:tests/test_shop.py") == TESTS
    )


@pytest.mark.parametrize(
    ("prompt", "is_sent_back"),
    [
        (GOAL, True),
        ("Could you make fee more readable?", False),
        ("go on", False),
        ("fee should remove the charge at 5000", True),
        ("Now use one comparison", False),
    ],
)
def test_a_change_that_keeps_behaviour_does_not_answer_a_request_for_new(
    hooks, prompt, is_sent_back
):
    hooks.prompt(prompt)
    assert bool(hooks.stop(UNPROVEN).reason) == is_sent_back


def test_an_agent_that_shows_no_notices_passes_a_fault_on_once(repo, monkeypatch):
    monkeypatch.setenv("AGENT_HOOK_SECONDS", "0.05")
    hooks = Hooks(shop(repo), "cursor")
    hooks.prompt()
    assert ["unchecked" in hooks.stop(BROKEN).reason for _ in range(2)] == [True, False]
    hooks.prompt("Now mend the fee")
    assert hooks.stop(MENDED).output == {}
