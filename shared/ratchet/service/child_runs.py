"""What a chore has to work with: the builder's own runs, and the other services."""

from dataclasses import dataclass

from ratchet.contracts import Contract
from ratchet.contracts.jobs import Event
from ratchet.contracts.runs import RunRequest, RunResult
from ratchet.errors import RatchetError
from ratchet.service.client import JobClient, call
from ratchet.service.job_store import JobStore
from ratchet.service.launching import launch
from ratchet.service.progress import Progress
from ratchet.text import digest
from ratchet_builder.peers.clients import Peers


@dataclass(frozen=True)
class ChildRuns:
    runs: JobClient[RunResult]
    store: JobStore
    peers: Peers
    progress: Progress

    async def run(self, request: RunRequest) -> RunResult:
        async def relay(event: Event) -> None:
            text = f"{request.slug}: {event.text}" if event.kind == "stage" else event.text
            await self.progress.emit(event.model_copy(update={"text": text}))

        key = digest(request.model_dump_json())
        return await launch(self.runs, request, key, self.progress, relay)

    async def tell_learning(self, route: str, news: Contract) -> None:
        try:
            if learning := self.peers.learning:
                await call(learning, "POST", f"/v1/{route}", json=news.model_dump(mode="json"))
        except RatchetError as error:
            await self.progress.note(f"Learning was not told. {error}")
