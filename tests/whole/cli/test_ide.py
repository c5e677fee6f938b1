"""The official MCP client drives `agent mcp`. Also the git hook."""

import asyncio
import os

import pytest
from mcp import Client, StdioServerParameters

from tests.support.repository import AGENT, FIX, FIXED, agent
from tests.support.scripted_model import Say
from tests.support.waiting import eventually

CARD = "goals: add should add\ntests: tests/test_calc.py::test_add\n"
PATIENT = ("--answer-within", "600")


def client(repo, *flags):
    return started_in(None, "--repo", str(repo.path), *flags)


def started_in(folder, *flags):
    arguments = {"args": ["mcp", *flags], "env": dict(os.environ), "cwd": folder}
    return Client(StdioServerParameters(command=AGENT, **arguments))


async def ended(ide, tool, **arguments):
    """As an agent does, which follows the hint."""
    answer = await ask(ide, tool, **arguments)
    while "hint" in answer:
        answer = await ask(ide, "status", run_id=answer["runId"], wait_seconds=600)
    return answer


async def ask(ide, tool, **arguments):
    answer = await ide.call_tool(tool, arguments)
    return answer.content[0].text if answer.is_error else answer.structured_content


@pytest.mark.anyio
async def test_a_card_is_checked_run_and_verified(calc, model):
    model.says(FIX)
    before, stages = calc.fingerprint(), []

    async def heard(progress, total, message):
        stages.append(message)

    async with client(calc, *PATIENT) as ide:
        assert "pytest" in (await ask(ide, "brief"))["result"]
        assert 'Did you mean "tests"' in await ask(ide, "validate_card", card=CARD + "test: a")
        assert (await ask(ide, "validate_card", card=CARD))["slug"] == "add-should-add"
        assert (await ask(ide, "teach", rule="Keep it short."))["scope"] == "project"
        ran = await ide.call_tool("run", {"card": CARD}, progress_callback=heard)
        ran = ran.structured_content
        assert (ran["report"]["verdict"], "+    return a + b" in ran["diff"]) == ("accepted", True)
        assert "Attempt 1: 0 errors" in stages and "Keep it short." in model.prompt(0)
        assert (await ask(ide, "status", run_id=ran["runId"]))["report"] == ran["report"]
        assert "There is no job" in await ask(ide, "status", run_id="no?such")
        assert "no uncommitted work" in await ask(ide, "verify", task="fix-add")
        assert calc.fingerprint() == before
        calc.edit(FIXED).write({"NOTES.md": "New\n"})
        report = (await ask(ide, "verify", task="fix-add"))["report"]
        assert (report["verdict"], report["changedFiles"]) == ("accepted", ["NOTES.md", "calc.py"])
    assert calc.git("diff", "--cached") == ""


@pytest.mark.anyio
async def test_work_outside_the_cards_paths_is_refused_before_any_install(repo):
    repo.commit({"requirements.txt": "no-such-package-anywhere\n", "test_a.py": ""})
    async with client(repo.write({"b.py": "B = 1\n"}), *PATIENT) as ide:
        report = (await ask(ide, "verify", card="goals: a\nallowedPaths: a.py\n"))["report"]
    assert (report["verdict"], "allowedPaths: b.py" in report["reasons"][0]) == ("rejected", True)


@pytest.mark.anyio
async def test_a_run_stops_with_its_request_or_by_its_id(calc, model):
    model.says(Say(FIX, pause_before=600))
    async with client(calc, *PATIENT) as ide:
        waiting = asyncio.create_task(ask(ide, "run", task="fix-add"))
        await asyncio.to_thread(eventually, lambda: model.requests)
        waiting.cancel()
        (folder,) = (calc.path / ".agent/artifacts/fix-add").iterdir()
        first = await ask(ide, "status", run_id=folder.name, wait_seconds=120)
        started = await ask(ide, "run", task="fix-add", wait=False)
        await asyncio.to_thread(eventually, lambda: model.requests[1:])
        assert "Asking" in (await ask(ide, "status", run_id=started["runId"]))["stage"]
        second = await ask(ide, "cancel", run_id=started["runId"])
    assert [(r["state"], r["report"]["interrupted"]) for r in (first, second)] == [
        ("cancelled", True)
    ] * 2


@pytest.mark.anyio
async def test_a_long_run_answers_before_its_end_and_goes_on_with_a_heartbeat(calc, model):
    model.says(Say(FIX, pause_before=600))
    sent = []

    async def heard(progress, total, message):
        sent.append((progress, message))

    async with client(calc, "--answer-within", "1") as ide:
        started = await ask(ide, "run", task="fix-add")
        assert (started["state"], "`status`" in started["hint"]) == ("running", True)
        await asyncio.to_thread(eventually, lambda: model.requests)
        waiting = {"run_id": started["runId"], "wait_seconds": 600}
        later = await ide.call_tool("status", waiting, progress_callback=heard)
        assert later.structured_content["state"] == "running"
        assert sent and all(message.startswith("Still working.") for _, message in sent)
        assert "Asking" in sent[-1][1] and [n for n, _ in sent] == [*range(1, len(sent) + 1)]
        assert (await ended(ide, "cancel", run_id=started["runId"]))["state"] == "cancelled"


@pytest.mark.anyio
async def test_a_verification_takes_a_goal_from_a_subfolder_and_outlasts_its_call(calc):
    async with started_in(calc.edit(FIXED).path / "tests", "--answer-within", "0.01") as ide:
        assert "either `goal` or a card" in await ask(ide, "verify", goal="Add", task="fix-add")
        started = await ask(ide, "verify", goal="Make add add")
        assert "report" not in started
        report = (await ended(ide, "status", run_id=started["runId"]))["report"]
    assert (report["verdict"], report["changedFiles"]) == ("accepted", ["calc.py"])
    assert (calc.path / ".agent/artifacts/make-add-add" / started["runId"]).is_dir()
    (tally,) = (await asyncio.to_thread(agent, "stats", "--json")).report["byAuthor"]
    assert (tally["name"], tally["firstTry"]) == ("mcp", 1)  # As the client calls itself.


@pytest.mark.anyio
async def test_outside_a_repository_the_tools_are_listed_with_their_effects_and_say_why_not(
    tmp_path,
):
    async with started_in(tmp_path) as ide:
        hints = {tool.name: tool.annotations for tool in (await ide.list_tools()).tools}
        for tool in ("brief", "verify"):
            assert f"{tmp_path} is not in a git repository" in await ask(ide, tool)
    reading = {name for name, hint in hints.items() if hint.read_only_hint}
    assert reading == {"brief", "validate_card", "status"}
    assert {name for name, hint in hints.items() if hint.open_world_hint} == {"run", "verify"}
    assert {name for name, hint in hints.items() if hint.destructive_hint} == {"run", "cancel"}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(("--repo", "nowhere"), "not a folder"), (("--answer-within", "0"), "above 0")],
)
def test_a_bad_flag_stops_the_server(flags, cause):
    assert cause in agent("mcp", *flags).stderr


def test_the_hook_runs_the_card_that_a_commit_names_but_not_in_a_rebase(calc, model, home):
    model.says(FIX)
    assert ".git/hooks/post-commit" in calc.agent("init", "--hook", "--json").report["created"]
    assert calc.agent("init", "--hook", "--json").report["created"] == []
    calc.git("add", "--all")
    calc.git("commit", "--message=Add a card; not `agent:fix this`, but agent:run fix-add")
    eventually(lambda: "agent apply fix-add" in (home / "hook.log").read_text())
    assert "a + b" in calc.git("show", "agent/fix-add:calc.py")
    (home / "hook.log").unlink()
    calc.git("rebase", "--force-rebase", "HEAD~")
    assert not (home / "hook.log").exists()
