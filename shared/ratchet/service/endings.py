"""Work that has something to show however it ends."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Generic, TypeVar

from ratchet.contracts.jobs import Failure
from ratchet.service.progress import Progress

Value = TypeVar("Value")


@dataclass(frozen=True)
class Ending:
    """Why work stopped short, if it did."""

    failure: Failure | None = None
    interrupted: bool = False
    reasons: tuple[str, ...] = ()  # Where it chose to stop.


class Checkpoint(Generic[Value]):
    """The furthest result that some work has reached."""

    latest: Value | None = None

    def save(self, value: Value) -> Value:
        self.latest = value
        return value


async def see_through(work: Awaitable[Ending | None], progress: Progress) -> Ending:
    """Only a shutdown gets past this. From then on, the job can no longer be cancelled."""
    try:
        return await work or Ending()
    except asyncio.CancelledError:
        if not progress.cancelled:
            raise
        return Ending(interrupted=True)
    except Exception as error:
        return Ending(failure=Failure.of(error))
    finally:
        progress.cancellable = False
