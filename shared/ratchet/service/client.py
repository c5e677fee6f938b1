"""The one way to call a service, over a URL or in process."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic
from urllib.parse import quote

import httpx
from fastapi import FastAPI
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from ratchet.contracts.jobs import LOST, UNFINISHED, Event, EventPage, Job, JobRequest, Result
from ratchet.errors import EnvironmentFault, InputError, RatchetError, error_for
from ratchet.tls import certificates

_POLL_SECONDS = 0.05
_ANSWER_SECONDS = 120  # A service shares its cores with the suites that it runs.
IN_PROCESS = "local"  # The host name of a service in this process.
BRIEFLY = 4  # Tries, within a second: for a service that work can go on without.
PATIENTLY = 12  # Tries, within a minute: long enough for a service to start again.


class Unavailable(EnvironmentFault):
    """The service is away or full, and the request may be sent again."""


class Busy(Unavailable):
    """The service is there, and has no room yet."""


class Lost(Unavailable):
    """The service started again without the job, which may be sent as a new one."""


@asynccontextmanager
async def connect(service: FastAPI | str, token: str) -> AsyncIterator[httpx.AsyncClient]:
    if isinstance(service, str):
        async with direct(token, base_url=service) as client:
            yield client
        return
    async with service.router.lifespan_context(service), in_process(service, token) as client:
        yield client


def direct(token: str, **options: Any) -> httpx.AsyncClient:
    """For the installation's own parts, past any proxy."""
    headers, trusted = {"Authorization": f"Bearer {token}"}, certificates(trust_env=False)
    return httpx.AsyncClient(headers=headers, trust_env=False, verify=trusted, **options)


def in_process(service: FastAPI, token: str) -> httpx.AsyncClient:
    """For a service that has started: this transport skips lifespans."""
    transport, headers = httpx.ASGITransport(service), {"Authorization": f"Bearer {token}"}
    return httpx.AsyncClient(transport=transport, base_url=f"http://{IN_PROCESS}", headers=headers)


async def send(
    http: httpx.AsyncClient, method: str, path: str, tries: int, **options: Any
) -> httpx.Response:
    """Again if the connection is refused or drops. A request that drops may have had its effect."""
    retrying = AsyncRetrying(
        retry=retry_if_exception_type((httpx.NetworkError, httpx.RemoteProtocolError)),
        wait=wait_exponential(multiplier=0.1, max=10),
        stop=stop_after_attempt(tries),
        reraise=True,
    )
    return await retrying(http.request, method, path, **options)


async def call(
    http: httpx.AsyncClient, method: str, path: str, tries: int = 1, **options: Any
) -> httpx.Response:
    """A successful response, or the service's own reason as an error."""
    try:
        response = await send(http, method, path, tries, **options)
    except httpx.HTTPError as error:
        raise Unavailable(f"{http.base_url} is not answering: {error!r}") from error
    status = response.status_code
    if response.is_success:
        return response
    with suppress(ValueError, LookupError, TypeError):
        if status in (400, 413):
            raise InputError(response.json()["detail"])
    kind = {422: InputError, 429: Busy}.get(status, EnvironmentFault)
    raise kind(f"{path} answered {status}: {response.text[:500]}")


@dataclass(frozen=True)
class JobClient(Generic[Result]):
    """Calls the routes of one kind of job, each of which is safe to call twice."""

    http: httpx.AsyncClient
    path: str
    job_type: type[Job[Result]]

    async def submit(self, request: JobRequest, key: str = "") -> str:
        headers = {"Idempotency-Key": key or secrets.token_hex(16)}
        body = await self._call("POST", "", json=request.model_dump(mode="json"), headers=headers)
        return self.job_type.model_validate(body).id

    async def read(self, job_id: str) -> Job[Result]:
        return self.job_type.model_validate(await self._call("GET", f"/{quote(job_id, safe='')}"))

    async def cancel(self, job_id: str) -> None:
        await self._call("POST", f"/{quote(job_id, safe='')}/cancel")

    async def follow(
        self, job_id: str, on_event: Callable[[Event], Awaitable[None]]
    ) -> Job[Result]:
        """Hand over each event until the job ends. A failed job raises its error."""
        after = 0
        while True:
            body = await self._call("GET", f"/{job_id}/events", params={"after": after, "wait": 1})
            page = EventPage.model_validate(body)
            for event in page.events:
                after = event.seq
                await on_event(event)
            if page.state not in UNFINISHED:
                break
            if not page.events:  # The news was another job's, or the service does not wait.
                await asyncio.sleep(_POLL_SECONDS)
        job = await self.read(job_id)
        if job.error and job.error.message == LOST:
            raise Lost(LOST)
        if job.error:
            raise error_for(job.error.fault, job.error.message)
        return job

    async def result_of(
        self, request: JobRequest, on_event: Callable[[Event], Awaitable[None]]
    ) -> Result:
        """Run a job to its end, and take it down with us if we are cancelled."""
        job_id = await self.submit(request)
        try:
            job = await self.follow(job_id, on_event)
        except asyncio.CancelledError:
            with suppress(RatchetError):
                await self.cancel(job_id)
            raise
        if job.result is None:
            raise EnvironmentFault(f"Job {job_id} at {self.path} was cancelled.")
        return job.result

    async def _call(self, method: str, suffix: str, **options: Any) -> Any:
        path = self.path + suffix
        answer = await call(self.http, method, path, PATIENTLY, timeout=_ANSWER_SECONDS, **options)
        return answer.json()
