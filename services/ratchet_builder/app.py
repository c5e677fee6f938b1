"""The builder's routes."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import FastAPI, HTTPException
from fastapi.responses import FileResponse

from ratchet.contracts.jobs import Job
from ratchet.contracts.pushes import PushRequest, PushResult
from ratchet.contracts.questions import Answer, Question
from ratchet.contracts.runs import RunRequest, RunResult
from ratchet.contracts.self_checks import SelfCheck, SelfCheckRequest
from ratchet.service.app import create_service
from ratchet.service.job_routes import add_job_routes
from ratchet.service.jobs import Hosting, Jobs
from ratchet.service.outbox import delivering
from ratchet_builder.ask import answer
from ratchet_builder.budget.presets import mantra_in
from ratchet_builder.peers.clients import Peers
from ratchet_builder.push import push
from ratchet_builder.run.pipeline import build
from ratchet_builder.self_check import check_self
from ratchet_workspace.artifacts.jobs import finished_run

__all__ = ["Peers", "create_app", "mantra_in"]


def create_app(hosting: Hosting, peers: Peers) -> FastAPI:
    runs = Jobs("builder", RunRequest, lambda run, progress: build(run, progress, peers), hosting)
    pushes = Jobs(
        "pushes", PushRequest, lambda order, progress: push(order, progress, runs.store), hosting
    )
    questions = Jobs("questions", Question, answer, hosting)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with runs.running(), pushes.running(), questions.running(), AsyncExitStack() as stack:
            if hosting.standing and peers.learning:
                await stack.enter_async_context(delivering(peers.learning))
            yield

    app = create_service("builder", hosting.token, lifespan)
    add_job_routes(app, "/v1/runs", runs, RunRequest, Job[RunResult])
    add_job_routes(app, "/v1/pushes", pushes, PushRequest, Job[PushResult])
    add_job_routes(app, "/v1/questions", questions, Question, Job[Answer])

    @app.post("/v1/self-checks")
    async def self_check(request: SelfCheckRequest) -> SelfCheck:
        return await check_self(request)

    @app.get("/v1/runs/{run_id}/artifacts/{name}", response_class=FileResponse)
    async def artifact(run_id: str, name: str) -> FileResponse:
        run = await finished_run(runs.store, run_id)
        if file := run and run.artifact(name):
            return FileResponse(file, media_type="text/plain")
        raise HTTPException(404, f'No finished run "{run_id}" has a file "{name}".')

    return app
