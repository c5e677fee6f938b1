"""Runs a service's jobs: admits, queues, resumes, cancels and calls back."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from ratchet.contracts import Contract
from ratchet.contracts.jobs import LOST, UNFINISHED, Failure, JobPage, JobRequest, JobState
from ratchet.errors import EnvironmentFault, InputError
from ratchet.service.callbacks import Callbacks
from ratchet.service.job_store import MIGRATIONS, JobStore, StoredJob
from ratchet.service.limits import require_within_limits
from ratchet.service.progress import Progress
from ratchet.storage import open_database

Request = TypeVar("Request", bound=JobRequest)


@dataclass(frozen=True)
class Hosting:
    """How a service is being run."""

    home: Path
    token: str
    n8n_url: str
    capacity: int  # How many jobs of one kind run at once.
    standing: bool  # A server resumes its jobs after a crash; a single command does not.
    keep_days: int = 30
    queue: int = 0  # How many more may wait their turn.


class Full(Exception):
    """The service has no room for another job."""


class Jobs(Generic[Request]):
    """The jobs of one kind, and their database."""

    store: JobStore

    def __init__(
        self,
        name: str,
        request_type: type[Request],
        work: Callable[[Request, Progress], Awaitable[Contract]],
        hosting: Hosting,
    ) -> None:
        self._path = hosting.home / f"{name}.db"
        self._request_type = request_type
        self._work = work
        self._hosting = hosting
        self._callbacks = Callbacks(hosting.n8n_url, hosting.token)
        self._admission = asyncio.Lock()
        self._active: dict[str, tuple[Progress, asyncio.Task[Contract]]] = {}  # Queued ones too.
        self._places = asyncio.Semaphore(hosting.capacity)  # First come, first served.
        self._tasks: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with open_database(self._path, MIGRATIONS) as database:
            self.store = JobStore(database)
            for job_id, state in await self.store.take_over() if self._hosting.standing else ():
                if state in UNFINISHED:
                    self._start(job_id, is_resumed=True)
                else:
                    self._spawn(self._call_back(job_id))
            try:
                yield
            finally:
                for task in self._tasks:
                    task.cancel()
                await asyncio.gather(*self._tasks, return_exceptions=True)

    async def submit(self, request: Request, key: str | None) -> StoredJob:
        if request.callback_url:
            self._callbacks.check(request.callback_url)
        async with self._admission:
            if key and (earlier := await self.store.with_key(key)):
                if self._request_type.model_validate(earlier.request) != request:
                    raise InputError("This Idempotency-Key was used for a different request.")
                return earlier
            require_within_limits(request)
            if len(self._active) >= self._hosting.capacity + self._hosting.queue:
                raise Full
            await self.store.forget_older_than(self._hosting.keep_days)
            job_id = await self.store.add(request, key, self._hosting.standing)
            self._start(job_id, is_resumed=False)
        return StoredJob(job_id, "queued", request.model_dump(mode="json"), None, None)

    async def page(self, states: Sequence[JobState], before: int | None, limit: int) -> JobPage:
        return await self.store.page(self._hosting.standing, states, before, limit)

    def cancel(self, job_id: str) -> None:
        if job_id in self._active:
            progress, task = self._active[job_id]
            if progress.cancellable:  # Only once: a second time would cut its clean-up short.
                progress.cancelled, progress.cancellable = True, False
                task.cancel()

    async def withdraw(self, field: str, value: str) -> None:
        """Stop and delete the jobs whose request has this value."""
        async with self._admission:  # So that none is half taken.
            ids = await self.store.ids_where(field, value)
            found = {job_id: self._active[job_id][1] for job_id in ids if job_id in self._active}
        for job_id in found:
            self.cancel(job_id)
        await asyncio.gather(*found.values(), return_exceptions=True)
        await self.store.forget_all(field, value)

    def _start(self, job_id: str, is_resumed: bool) -> None:
        progress, place = Progress(self.store, job_id), AsyncExitStack()
        work = asyncio.create_task(self._in_turn(progress, place, is_resumed))
        self._active[job_id] = progress, work
        self._spawn(self._see_through(progress, work, place))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _in_turn(
        self, progress: Progress, place: AsyncExitStack, is_resumed: bool
    ) -> Contract:
        """Until its turn comes, a job's request is on disk alone."""
        await place.enter_async_context(self._places)
        job = await self.store.get(progress.job_id)
        assert job
        request = self._request_type.model_validate(job.request)
        if is_resumed and not request.is_resumable:
            raise EnvironmentFault(LOST)
        await self.store.begin(progress.job_id)
        result = await self._work(request, progress)
        result.model_dump_json()  # One that cannot be stored must fail the job, or it never ends.
        return result

    async def _see_through(
        self, progress: Progress, work: asyncio.Task[Contract], place: AsyncExitStack
    ) -> None:
        async with place:  # Kept until the ending is on disk, so that a full disk halts the queue.
            await self._end(progress, work)
        await self._call_back(progress.job_id)

    async def _end(self, progress: Progress, work: asyncio.Task[Contract]) -> None:
        result, error = None, None
        try:
            result = await work
        except asyncio.CancelledError:
            if not progress.cancelled:
                raise  # Shutting down: the job stays on disk for the next start.
        except Exception as cause:
            error = Failure.of(cause)
        finally:
            del self._active[progress.job_id]
        if progress.cancelled:
            await self.store.end(progress.job_id, "cancelled", result, None)
        else:
            await self.store.end(progress.job_id, "failed" if error else "done", result, error)

    async def _call_back(self, job_id: str) -> None:
        job = await self.store.get(job_id)
        if job and (url := job.request["callbackUrl"]):
            self._callbacks.check(url)  # The setting may have changed since the job was taken.
            await self._callbacks.deliver(url, job.as_job())
            await self.store.mark_called_back(job_id)
