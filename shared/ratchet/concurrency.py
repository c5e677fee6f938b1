"""Work that goes on beside other work."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import ParamSpec, TypeVar

Args = ParamSpec("Args")
Value = TypeVar("Value")
Other = TypeVar("Other")


async def off_loop(work: Callable[Args, Value], *args: Args.args, **kwargs: Args.kwargs) -> Value:
    """Run in a thread. If cancelled, let it finish first, so clean-up cannot race with it."""
    task = asyncio.ensure_future(asyncio.to_thread(work, *args, **kwargs))
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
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
