"""Jobs wait their turn on disk, and can be listed."""

import asyncio
from collections import defaultdict
from contextlib import asynccontextmanager

import pytest
from fastapi import FastAPI

from ratchet.contracts import Contract
from ratchet.contracts.jobs import Job, JobRequest
from ratchet.service.app import create_service
from ratchet.service.client import connect
from ratchet.service.job_routes import add_job_routes
from ratchet.service.jobs import Hosting, Jobs
from tests.support.network import served, until

pytestmark = pytest.mark.anyio


class Counter:
    """A service whose jobs are named by their references, and end when they are let go."""

    def __init__(self):
        self.begun, self.may_end, self.http = [], defaultdict(asyncio.Event), None

    async def work(self, request, progress):
        await progress.stage(f"Serving {request.reference}")
        self.begun.append(request.reference)
        await self.may_end[request.reference].wait()
        return Contract()

    async def send(self, name, **more):
        body, key = {"reference": name, **more}, {"Idempotency-Key": name}
        return await self.http.post("/v1/jobs", json=body, headers=key)

    async def page(self, **query):
        return (await self.http.get("/v1/jobs", params=query)).json()

    async def names(self, *states):
        return "".join(job["reference"] for job in (await self.page(state=states))["jobs"])[::-1]

    async def has_begun(self, names):
        async def are_enough():
            return len(self.begun) >= len(names)

        await until(are_enough)
        return "".join(self.begun) == names


@asynccontextmanager
async def counter(home, capacity, queue, n8n_url="", standing=True):
    made = Counter()
    hosting = Hosting(home, "t", n8n_url, capacity, standing, queue=queue)
    jobs = Jobs("counter", JobRequest, made.work, hosting)
    app = create_service("counter", "t", lambda _: jobs.running())
    add_job_routes(app, "/v1/jobs", jobs, JobRequest, Job[Contract])
    async with connect(app, "t") as made.http:
        yield made


async def test_jobs_wait_up_to_the_bound_and_start_oldest_first(home):
    async with counter(home, capacity=2, queue=3) as service:
        answers = [await service.send(name) for name in "abcdef"]
        assert [answer.status_code for answer in answers] == [202] * 5 + [429]
        assert answers[-1].headers["Retry-After"] == "10"
        assert (await service.send("e")).json() == answers[4].json()
        assert await service.has_begun("ab")
        assert (await service.names("running"), await service.names("queued")) == ("ab", "cde")
        service.may_end["b"].set()
        assert await service.has_begun("abc")
        assert (await service.names("running"), await service.names("done")) == ("ac", "b")
        assert (await service.send("f")).status_code == 202


async def test_a_restart_keeps_the_order_and_heeds_lower_limits(home):
    async with counter(home, capacity=3, queue=2) as service:
        ids = [(await service.send(name)).json()["id"] for name in "abcde"]
        assert await service.has_begun("abc")
    assert service.begun == list("abc")  # Stopping starts none.
    async with counter(home, capacity=1, queue=1) as service:
        assert await service.has_begun("a")
        assert (await service.names("running"), await service.names("queued")) == ("a", "bcde")
        assert (await service.send("d")).json()["id"] == ids[3]
        assert (await service.send("f")).status_code == 429
        for name in "abcde":
            service.may_end[name].set()
        assert await service.has_begun("abcde")


async def test_a_queued_job_is_cancelled_and_called_back_without_its_turn(home):
    n8n, heard = FastAPI(), asyncio.Queue()

    @n8n.post("/hook", status_code=204)
    async def hook(job: dict):
        heard.put_nowait(job)

    async with (
        served(n8n) as port,
        counter(home, 1, 2, url := f"http://127.0.0.1:{port}") as service,
    ):
        await service.send("a")
        job_id = (await service.send("b", callbackUrl=f"{url}/hook")).json()["id"]
        await service.send("c")
        await service.http.post(f"/v1/jobs/{job_id}/cancel")
        job = await asyncio.wait_for(heard.get(), 60)
        assert (job["id"], job["state"]) == (job_id, "cancelled")
        assert (await service.names("running"), await service.names("queued")) == ("a", "c")
        service.may_end["a"].set()
        assert await service.has_begun("ac")


async def test_a_listing_comes_in_pages_with_no_results_and_no_commands_jobs(home):
    async with counter(home, 1, 0, standing=False) as command:
        await command.send("x")
    async with counter(home, capacity=1, queue=5) as service:
        ids = [(await service.send(name)).json()["id"] for name in ("a", "b", "c" * 9000)]
        assert await service.has_begun("a")
        first = await service.page(limit=2)
        await service.send("d")
        last = await service.page(limit=2, before=first["next"])
        wrong = await service.http.get("/v1/jobs?state=waiting")
    assert [job["reference"] for job in first["jobs"]] == ["c" * 500, "b"]
    running = {"id": ids[0], "state": "running", "reference": "a", "stage": "Serving a"}
    assert last == {"jobs": [running], "next": None}
    assert (wrong.status_code, "'queued'" in wrong.text) == (422, True)
