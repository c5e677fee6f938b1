"""The chores' routes. Those that share mirrors take turns, and so do benches."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import FastAPI

from ratchet.contracts import Contract, benches, chores
from ratchet.contracts.jobs import Job, JobRequest
from ratchet.contracts.runs import RunRequest, RunResult
from ratchet.service.child_runs import ChildRuns
from ratchet.service.client import JobClient, in_process
from ratchet.service.job_routes import add_job_routes
from ratchet.service.jobs import Hosting, Jobs
from ratchet.service.progress import Progress
from ratchet_bench.run import run_bench
from ratchet_builder.peers.clients import Peers
from ratchet_upkeep.observer.observe import observe
from ratchet_upkeep.optimize import optimize
from ratchet_upkeep.threads.build import weave

Work = Callable[[Any, ChildRuns], Awaitable[Contract]]
_CHORES: dict[str, tuple[Work, type[JobRequest], type[Contract]]] = {
    "threads": (weave, chores.ThreadsRequest, Job[chores.Threads]),
    "optimizations": (optimize, chores.OptimizeRequest, Job[chores.Optimization]),
    "observations": (observe, chores.BranchRequest, Job[chores.Observation]),
    "benches": (run_bench, benches.BenchRequest, Job[benches.BenchResult]),
}
_MOST_WAITING = 32


def add_chores(
    app: FastAPI, hosting: Hosting, runs: Jobs[RunRequest], peers: Peers
) -> Callable[[], AbstractAsyncContextManager[None]]:
    """Gives their part of the service's lifespan."""
    mirrors, every = asyncio.Lock(), list[Jobs[Any]]()

    async def do(
        work: Work, turn: asyncio.Lock, request: JobRequest, progress: Progress
    ) -> Contract:
        async with turn, in_process(app, hosting.token) as builder:
            client = JobClient(builder, "/v1/runs", Job[RunResult])
            return await work(request, ChildRuns(client, runs.store, peers, progress))

    for name, (work, request_type, job_type) in _CHORES.items():
        roomy = replace(hosting, capacity=_MOST_WAITING)
        turn = asyncio.Lock() if work is run_bench else mirrors
        every.append(Jobs(name, request_type, partial(do, work, turn), roomy))
        add_job_routes(app, f"/v1/{name}", every[-1], request_type, job_type)

    @asynccontextmanager
    async def running() -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for jobs in every:
                await stack.enter_async_context(jobs.running())
            yield

    return running
