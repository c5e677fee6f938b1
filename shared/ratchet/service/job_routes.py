"""The routes of any kind of job: submit, list, read, follow and cancel."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any, get_args

from fastapi import FastAPI, Header, HTTPException, Query

from ratchet.contracts import Contract
from ratchet.contracts.jobs import UNFINISHED, EventPage, JobPage, JobRequest, JobState
from ratchet.service.job_store import StoredJob
from ratchet.service.jobs import Full, Jobs

_LONGEST_WAIT_SECONDS = 1  # A server that is stopping waits for it too.
_FULL = "This service is full, and so is its queue. Send the job again later."


def add_job_routes(
    app: FastAPI,
    path: str,
    jobs: Jobs[Any],
    request_type: type[JobRequest],
    job_type: type[Contract],
) -> None:
    async def find(job_id: str) -> StoredJob:
        if job := await jobs.store.get(job_id):
            return job
        raise HTTPException(404, f'There is no job "{job_id}".')

    async def page(job_id: str, after: int) -> EventPage:
        state = (await find(job_id)).state  # Read first: a finished state has all its events.
        return EventPage(state=state, events=tuple(await jobs.store.events(job_id, after)))

    @app.post(path, status_code=202, response_model=job_type)
    async def submit(
        request: request_type,  # type: ignore[valid-type]  # FastAPI reads it at run time.
        idempotency_key: Annotated[str | None, Header()] = None,
    ) -> dict[str, Any]:
        try:
            return (await jobs.submit(request, idempotency_key or None)).as_job()
        except Full:
            raise HTTPException(429, _FULL, {"Retry-After": "10"}) from None

    @app.get(path)
    async def list_jobs(
        state: Annotated[tuple[JobState, ...], Query()] = get_args(JobState),
        before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
        limit: Annotated[int, Query(ge=1, le=500)] = 100,
    ) -> JobPage:
        return await jobs.page(state, before, limit)

    @app.get(path + "/{job_id}", response_model=job_type)
    async def read(job_id: str) -> dict[str, Any]:
        return (await find(job_id)).as_job()

    @app.get(path + "/{job_id}/events")
    async def follow(
        job_id: str, after: Annotated[int, Query(ge=0, lt=2**63)] = 0, wait: bool = False
    ) -> EventPage:
        news, found = jobs.store.news, await page(job_id, after)
        if not wait or found.events or found.state not in UNFINISHED:
            return found
        with suppress(TimeoutError):
            await asyncio.wait_for(news.wait(), _LONGEST_WAIT_SECONDS)
        return await page(job_id, after)

    @app.post(path + "/{job_id}/cancel", status_code=202, response_model=job_type)
    async def cancel(job_id: str) -> dict[str, Any]:
        jobs.cancel(job_id)
        return (await find(job_id)).as_job()
