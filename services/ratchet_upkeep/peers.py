"""The services that upkeep calls, beside the builder."""

from dataclasses import dataclass

import httpx

from ratchet.contracts import Contract
from ratchet.errors import RatchetError
from ratchet.service.client import call
from ratchet.service.progress import Progress


@dataclass(frozen=True)
class Peers:
    """A client for each. Upkeep goes on without learning."""

    security: httpx.AsyncClient
    learning: httpx.AsyncClient | None

    async def tell_learning(self, route: str, news: Contract, progress: Progress) -> None:
        try:
            if self.learning:
                await call(self.learning, "POST", f"/v1/{route}", json=news.model_dump(mode="json"))
        except RatchetError as error:
            await progress.note(f"Learning was not told. {error}")
