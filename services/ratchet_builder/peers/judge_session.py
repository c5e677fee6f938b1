"""A run's requests to the judge, which keeps the base open between them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx
from tenacity import (
    AsyncRetrying,
    retry_if_exception_type,
    stop_after_attempt,
    wait_exponential,
)

from ratchet.contracts.jobs import Event, Job, JobRequest, Result
from ratchet.contracts.verifications import (
    BaselineRequest,
    BaselineResult,
    BaseRequest,
    Verification,
    VerificationRequest,
)
from ratchet.errors import EnvironmentFault, RatchetError
from ratchet.git.patches import encode_patch
from ratchet.service.client import BRIEFLY, Busy, JobClient, Lost, call
from ratchet.service.endings import Checkpoint
from ratchet.service.progress import Progress

_CLOSING_SECONDS = 600  # A large copy takes long to delete.
_MOST_SENDS = 3  # Of a job during which the judge stops, in case the job is the cause.


@dataclass(frozen=True)
class JudgeSession:
    """Named after the run."""

    http: httpx.AsyncClient
    source: BaseRequest
    progress: Progress

    async def measure(self, unless_met: bool, proves_ahead: bool) -> BaselineResult:
        jobs = JobClient(self.http, "/v1/baselines", Job[BaselineResult])
        request = BaselineRequest(**self._fields, unless_met=unless_met, proves_ahead=proves_ahead)
        return await self._result(jobs, request, self._relay, Checkpoint())

    async def verify(self, patch: bytes, reached: Checkpoint[Verification]) -> Verification:
        """`reached` gets the answer even if we are cancelled, as far as the judge had got."""
        jobs = JobClient(self.http, "/v1/verifications", Job[Verification])
        request = VerificationRequest(**self._fields, patch_base64=encode_patch(patch))
        return await self._result(jobs, request, self.progress.emit, reached)

    async def aclose(self) -> None:
        with suppress(RatchetError):  # The judge also closes a session that lies idle.
            path = f"/v1/sessions/{self.progress.job_id}"
            await call(self.http, "DELETE", path, BRIEFLY, timeout=_CLOSING_SECONDS)

    @property
    def _fields(self) -> dict[str, Any]:
        return dict(self.source) | {"session": self.progress.job_id}

    async def _result(
        self,
        jobs: JobClient[Result],
        request: JobRequest,
        on_event: Callable[[Event], Awaitable[None]],
        reached: Checkpoint[Result],
    ) -> Result:
        anew = AsyncRetrying(
            retry=retry_if_exception_type(Lost), stop=stop_after_attempt(_MOST_SENDS), reraise=True
        )
        result: Result = await anew(self._once, jobs, request, on_event, reached)
        return result

    async def _once(
        self,
        jobs: JobClient[Result],
        request: JobRequest,
        on_event: Callable[[Event], Awaitable[None]],
        reached: Checkpoint[Result],
    ) -> Result:
        in_turn = AsyncRetrying(retry=retry_if_exception_type(Busy), wait=wait_exponential(max=10))
        job_id: str = await in_turn(jobs.submit, request)
        try:
            result = (await jobs.follow(job_id, on_event)).result
        except asyncio.CancelledError:
            with suppress(RatchetError):
                await jobs.cancel(job_id)
                reached.latest = (await jobs.follow(job_id, _ignore)).result
            raise
        if result is None:
            raise EnvironmentFault(f"Job {job_id} at {jobs.path} was cancelled.")
        return reached.save(result)

    async def _relay(self, event: Event) -> None:
        """Notes about the base belong in the run's report."""
        await (
            self.progress.note(event.text) if event.kind == "note" else self.progress.emit(event)
        )


async def _ignore(_: Event) -> None:
    pass
