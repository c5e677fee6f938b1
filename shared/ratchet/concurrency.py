"""Work that goes on beside other work."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import copy_context
from typing import ParamSpec, TypeVar

from ratchet.interruption import CURRENT, Interruption

Args = ParamSpec("Args")
Value = TypeVar("Value")
Other = TypeVar("Other")


async def off_loop(work: Callable[Args, Value], *args: Args.args, **kwargs: Args.kwargs) -> Value:
    """Run in a thread. If cancelled, wait until it ends or stops, so clean-up cannot race it."""
    interruption, context = Interruption(), copy_context()
    context.run(CURRENT.set, interruption)
    task = asyncio.create_task(asyncio.to_thread(work, *args, **kwargs), context=context)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        interruption.ask()
        await asyncio.gather(task, return_exceptions=True)
        raise


async def together(one: Awaitable[Value], other: Awaitable[Other]) -> tuple[Value, Other]:
    """Await both at once. The first failure ends the other, and is raised as it is."""
    tasks = asyncio.ensure_future(one), asyncio.ensure_future(other)
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
        for task in filter(asyncio.Future.done, tasks):
            task.result()
        return tasks[0].result(), tasks[1].result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


@asynccontextmanager
async def beside(work: Awaitable[Value]) -> AsyncIterator[asyncio.Future[Value]]:
    """It starts at once, and ends with the block. Its failure counts only where it is awaited."""
    task = asyncio.ensure_future(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def each(works: Iterable[Awaitable[Value]]) -> list[Value]:
    """Await them all at once. None outlasts the call."""
    async with AsyncExitStack() as stack:
        tasks = [await stack.enter_async_context(beside(work)) for work in works]
        return [await task for task in tasks]


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
