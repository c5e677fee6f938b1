"""The services that upkeep calls, beside the builder."""

from dataclasses import dataclass

import httpx

from ratchet.contracts import Contract
from ratchet.errors import RatchetError
from ratchet.service.outbox import Route, tell
from ratchet.service.progress import Progress


@dataclass(frozen=True)
class Peers:
    """A client for each. Upkeep goes on without learning."""

    security: httpx.AsyncClient
    learning: httpx.AsyncClient | None

    async def tell_learning(self, route: Route, news: Contract, progress: Progress) -> None:
        try:
            if self.learning:
                await tell(self.learning, route, news)
        except RatchetError as error:
            await progress.note(str(error))
