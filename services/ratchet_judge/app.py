"""The judge's routes."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

import httpx
from fastapi import FastAPI

from ratchet.contracts.jobs import Job
from ratchet.contracts.judging import Judgement, JudgeRequest
from ratchet.contracts.verifications import (
    BaselineRequest,
    BaselineResult,
    Verification,
    VerificationRequest,
)
from ratchet.git.patches import decode_patch
from ratchet.service.app import create_service
from ratchet.service.job_routes import add_job_routes
from ratchet.service.jobs import Hosting, Jobs
from ratchet.service.progress import Progress
from ratchet_judge.candidates import measure_base, verify_candidate
from ratchet_judge.judgements import judge_findings
from ratchet_judge.sessions import Sessions
from ratchet_judge.single_patch import verify_alone


def create_app(hosting: Hosting, security: httpx.AsyncClient) -> FastAPI:
    sessions = Sessions(security)

    async def verify(request: VerificationRequest, progress: Progress) -> Verification:
        if request.session is None:
            return await verify_alone(request, security, progress)
        patch = decode_patch(request.patch_base64)
        async with sessions.use(request.session, request, progress, patch) as base:
            return await verify_candidate(base, request, security, progress)

    verifications = Jobs("verifications", VerificationRequest, verify, hosting)
    baselines = Jobs("baselines", BaselineRequest, partial(measure_base, sessions), hosting)
    judgements = Jobs("judge", JudgeRequest, judge_findings, hosting)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with (
            aclosing(sessions),
            verifications.running(),
            baselines.running(),
            judgements.running(),
        ):
            yield

    app = create_service("judge", hosting.token, lifespan)
    add_job_routes(app, "/v1/verifications", verifications, VerificationRequest, Job[Verification])
    add_job_routes(app, "/v1/baselines", baselines, BaselineRequest, Job[BaselineResult])
    add_job_routes(app, "/v1/judgements", judgements, JudgeRequest, Job[Judgement])

    @app.delete("/v1/sessions/{name}", status_code=204)
    async def close_session(name: str) -> None:
        """Stop a session's jobs, and delete them and its copy of the base."""
        await baselines.withdraw("session", name)
        await verifications.withdraw("session", name)
        await sessions.close(name)

    return app
