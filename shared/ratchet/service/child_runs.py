"""Has the builder make the runs that a larger job is made of."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from fastapi import APIRouter, FastAPI

from ratchet.contracts import Contract
from ratchet.contracts.jobs import Event, Job
from ratchet.contracts.runs import RunRequest, RunResult
from ratchet.service.client import JobClient, in_process
from ratchet.service.job_routes import add_job_routes
from ratchet.service.jobs import Hosting, Jobs, Request
from ratchet.service.launching import launch
from ratchet.service.progress import Progress
from ratchet.text import digest

_MOST_WAITING = 32


@dataclass(frozen=True)
class ChildRuns:
    """The runs of one job, whose progress is shown as that job's own."""

    runs: JobClient[RunResult]
    progress: Progress

    async def run(self, request: RunRequest) -> RunResult:
        async def relay(event: Event) -> None:
            text = f"{request.slug}: {event.text}" if event.kind == "stage" else event.text
            await self.progress.emit(event.model_copy(update={"text": text}))

        key = digest(request.model_dump_json())
        return await launch(self.runs, request, key, self.progress, relay)


def add_parent_jobs(
    app: FastAPI,
    hosting: Hosting,
    turn: asyncio.Lock,
    name: str,
    request_type: type[Request],
    job_type: type[Contract],
    work: Callable[[Request, ChildRuns], Awaitable[Contract]],
) -> None:
    """Serve such jobs at /v1/NAME of the builder's app. Those that share `turn` take turns."""

    async def do(request: Request, progress: Progress) -> Contract:
        async with turn, in_process(app, hosting.token) as builder:
            runs = JobClient(builder, "/v1/runs", Job[RunResult])
            return await work(request, ChildRuns(runs, progress))

    jobs = Jobs(name, request_type, do, replace(hosting, capacity=1, queue=_MOST_WAITING))
    add_job_routes(app, f"/v1/{name}", jobs, request_type, job_type)
    app.include_router(APIRouter(lifespan=lambda _: jobs.running()))
