import asyncio
from contextlib import asynccontextmanager

import pytest

from ratchet.contracts.jobs import Job
from ratchet.contracts.runs import Report, RunRequest, RunResult
from ratchet.contracts.trials import BatchRequest, BatchResult
from ratchet.errors import InputError
from ratchet.service.app import create_service
from ratchet.service.client import JobClient, connect
from ratchet.service.job_routes import add_job_routes
from ratchet.service.jobs import Hosting, Jobs
from ratchet.settings.load import Settings
from ratchet_dispatch.app import SigningSecrets, create_app


@pytest.mark.anyio
async def test_a_batch_outlives_dispatch_and_a_failed_run_and_makes_each_run_once(home):
    hosting, started, may_end = (
        Hosting(home, "token", "", 1, True),
        asyncio.Queue(),
        asyncio.Event(),
    )

    async def build(request, _):
        started.put_nowait(request.slug)
        await may_end.wait()
        if request.slug == "bad":
            raise InputError("No such commit.")
        return RunResult(report=Report(verdict="accepted"))

    jobs = Jobs("builder", RunRequest, build, hosting)
    service = create_service("builder", "token", lambda _: jobs.running())
    add_job_routes(service, "/v1/runs", jobs, RunRequest, Job[RunResult])

    @asynccontextmanager
    async def batches(builder):
        app = create_app(hosting, Settings(), SigningSecrets("", ""), builder=builder)
        async with connect(app, "token") as http:
            yield JobClient(http, "/v1/batches", Job[BatchResult])

    runs = [RunRequest(repo="/", card={"goals": "x"}, slug=s) for s in ("one", "bad", "two")]
    async with connect(service, "token") as builder:
        async with batches(builder) as first:
            batch_id = await first.submit(BatchRequest(runs=runs))
            assert await started.get() == "one"
        may_end.set()
        async with batches(builder) as second:
            job = await second.follow(batch_id, lambda _: asyncio.sleep(0))
    assert [r.report.verdict for r in job.result.results] == ["accepted", "error", "accepted"]
    assert started.qsize() == 2
