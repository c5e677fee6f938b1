"""Sees a service's job through, with its progress shown and Ctrl-C heeded."""

import asyncio
import signal
from contextlib import AbstractAsyncContextManager

import httpx

from ratchet.contracts.jobs import Job, JobRequest, Result
from ratchet.service.client import JobClient
from ratchet_cli.terminal.progress import watch


async def follow(
    hosted: AbstractAsyncContextManager[httpx.AsyncClient],
    path: str,
    job_type: type[Job[Result]],
    request: JobRequest,
) -> Result | None:
    """None if it was interrupted before it had anything to show."""
    interrupted = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # Under nohup.
            asyncio.get_running_loop().add_signal_handler(number, interrupted.set)
    async with hosted as service, watch() as show:
        jobs = JobClient(service, path, job_type)
        job_id = await jobs.submit(request)

        async def cancel_when_asked() -> None:
            await interrupted.wait()
            await jobs.cancel(job_id)

        listener = asyncio.create_task(cancel_when_asked())
        try:
            return (await jobs.follow(job_id, show)).result
        finally:
            listener.cancel()
