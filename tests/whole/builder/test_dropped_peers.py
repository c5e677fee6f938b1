"""A run's lines to its peers outlast dropped connections and a restart."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from types import SimpleNamespace

import pytest

from ratchet.contracts.card import Card
from ratchet.contracts.jobs import Job
from ratchet.contracts.runs import RunRequest, RunResult
from ratchet.contracts.verifications import BaseRequest
from ratchet.service.client import JobClient, connect
from ratchet.service.jobs import Hosting
from ratchet_builder import app as builder
from ratchet_builder.peers.judge_session import JudgeSession
from ratchet_judge import app as judge
from ratchet_learning import app as learning
from ratchet_security import app as security
from tests.support.experiences import rows
from tests.support.network import dropping, served
from tests.support.repository import FIX

pytestmark = pytest.mark.anyio
CARD = Card(goals="add should add", tests="tests/test_calc.py::test_add")


@asynccontextmanager
async def shaky(app):
    async with served(app) as port, dropping(port) as url, connect(url, "t") as http:
        yield http


async def test_a_run_is_whole_although_every_other_answer_of_its_peers_is_lost(calc, home, model):
    model.says(FIX)
    hosting, heard = Hosting(home, "t", "", 1, True), []

    async def hear(event):
        heard.append(event.text)

    async with (
        shaky(security.create_app(hosting)) as gate,
        shaky(judge.create_app(hosting, gate)) as verifier,
        shaky(learning.create_app(hosting)) as memory,
        connect(builder.create_app(hosting, builder.Peers(verifier, None, memory)), "t") as http,
    ):
        request = RunRequest(repo=str(calc.path), card=CARD)
        report = (await JobClient(http, "/v1/runs", Job[RunResult]).result_of(request, hear)).report
    assert (report.verdict, report.notes) == ("accepted", ())
    assert heard.count("Measuring the baseline") == 1
    assert rows(home, "SELECT id FROM runs") == [(report.run_id,)]


async def test_a_job_that_the_judge_loses_in_a_restart_is_sent_again(calc, home):
    calc.commit({"conftest.py": "import time\n\ntime.sleep(2)\n"})  # It outlasts the stop.
    hosting, has_begun = Hosting(home, "t", "", 1, True), asyncio.Event()

    async def hear(_):
        has_begun.set()

    progress = SimpleNamespace(job_id="run", emit=hear, note=hear)
    async with AsyncExitStack() as first:
        port = await first.enter_async_context(served(judge.create_app(hosting, None)))
        async with connect(f"http://127.0.0.1:{port}", "t") as http:
            session = JudgeSession(http, BaseRequest(repo=str(calc.path), card=CARD), progress)
            measuring = asyncio.create_task(session.measure(unless_met=False, proves_ahead=False))
            await asyncio.wait_for(has_begun.wait(), 60)
            await first.aclose()
            async with served(judge.create_app(hosting, None), port):
                base = await asyncio.wait_for(measuring, 120)
                jobs = (await http.get("/v1/baselines")).json()["jobs"]
    assert {test.id: test.status for test in base.tests.results}[CARD.tests[0]] == "failed"
    assert [job["state"] for job in jobs] == ["done", "failed"]
