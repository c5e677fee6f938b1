"""What learning misses reaches it later, and once."""

import asyncio
import json

import httpx
import pytest

from ratchet.contracts.learning import Decision, Experience, Standing
from ratchet.errors import EnvironmentFault, InputError
from ratchet.redaction import keep_secret
from ratchet.service.client import connect
from ratchet.service.jobs import Hosting
from ratchet.service.outbox import deliver, tell
from ratchet_builder import app as builder
from ratchet_learning.app import create_app
from tests.support.experiences import experience, rows
from tests.support.network import dropping, served, until

pytestmark = pytest.mark.anyio


def learning(home):
    return create_app(Hosting(home, "t", "", 1, False), with_jobs=False)


def run(name, **fields):
    return Experience.model_validate(experience(runId=name, **fields))


def a_try():
    """With no patch, nothing but its key tells it from a further try."""
    return run("change", source="patch", patch="", tries=[{"author": "a", "verdict": "accepted"}])


def waiting(home):
    return sorted((home / "outbox").glob("*.json"))


async def test_a_builder_that_starts_again_delivers_in_order_what_learning_missed(home, dead_url):
    async with connect(dead_url, "t") as away:
        with pytest.raises(EnvironmentFault, match="will be told later"):
            await tell(away, "runs", run("one"))
    await tell(None, "standings", Standing(run_id="one", has_won=False))
    for choice in ("approved", "rejected"):
        await tell(None, "decisions", Decision(run_id="one", choice=choice))
    assert [json.loads(file.read_text())["schemaVersion"] for file in waiting(home)] == [1] * 4

    async def is_empty():
        return not waiting(home)

    async with connect(learning(home), "t") as back:
        peers = builder.Peers(judge=None, learning=back)
        async with connect(builder.create_app(Hosting(home, "t", "", 1, True), peers), "t"):
            await until(is_empty)
    assert rows(home, "SELECT id, decision FROM runs") == [("one", "rejected")]
    assert rows(home, "SELECT value FROM signals WHERE name = 'standing'") == [(0,)]


async def test_news_counts_once_with_lost_answers_and_two_senders(home):
    for _ in range(3):
        await tell(None, "changes", a_try())
    async with (
        served(learning(home)) as port,
        dropping(port) as url,
        connect(url, "t") as shaky,
        connect(f"http://127.0.0.1:{port}", "t") as sound,
    ):
        await tell(shaky, "changes", a_try())
        await tell(None, "changes", a_try())
        await asyncio.gather(deliver(shaky), deliver(sound))
    assert rows(home, "SELECT json_array_length(body, '$.tries') FROM runs") == [(5,)]
    assert waiting(home) == []


async def test_a_decision_that_overtakes_its_run_is_kept(home):
    async with connect(learning(home), "t") as http:
        word = {"runId": "late", "choice": "rejected", "reason": keep_secret("a-word-to-hide")}
        await http.post("/v1/decisions", json=word)
        assert "to-hide" not in str(rows(home, "SELECT * FROM early_decisions"))
        await tell(http, "runs", run("late"))
    assert rows(home, "SELECT decision, reason FROM runs") == [("rejected", "[redacted]")]


async def test_what_is_refused_or_damaged_is_set_aside_and_holds_up_nothing(home):
    await tell(None, "runs", run("torn"))
    waiting(home)[0].write_text("{")
    await tell(None, "runs", run("good"))
    async with connect(learning(home), "t") as http:
        with pytest.raises(InputError, match="did not take"):
            await tell(http, "runs", Decision(run_id="odd", choice="merged"))
    assert rows(home, "SELECT id FROM runs") == [("good",)]
    assert [file.suffix for file in (home / "outbox").iterdir()] == [".refused"] * 2


async def test_a_users_own_change_does_not_follow_learning_to_another_machine(home):
    await tell(None, "changes", a_try())
    async with connect(app := learning(home), "t") as here:
        options = {"transport": httpx.ASGITransport(app), "headers": here.headers}
        async with httpx.AsyncClient(base_url="http://learning.invalid", **options) as elsewhere:
            await tell(elsewhere, "runs", run("shared"))
    assert (rows(home, "SELECT id FROM runs"), len(waiting(home))) == ([("shared",)], 1)


def test_an_experience_is_masked_by_the_process_that_knows_the_secret():
    secret, fix = keep_secret("known-only-here"), {"signatures": [], "runId": "r", "time": 1}
    fixes = [fix | {"id": "leaks", "patch": secret}, fix | {"id": "clean", "patch": "+1"}]
    safe = run("r", patch=secret, fixes=fixes).masked()
    assert (safe.patch, [fix.id for fix in safe.fixes]) == ("[redacted]", ["clean"])
