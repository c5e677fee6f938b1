"""How running work says what it is doing."""

import time

from ratchet.contracts.jobs import Event
from ratchet.redaction import redact
from ratchet.service.job_store import JobStore
from ratchet.text import printable

_TOKEN_BATCH_SECONDS = 0.15


class Progress:
    """Writes one job's events, with secrets masked."""

    def __init__(self, store: JobStore, job_id: str) -> None:
        self.job_id = job_id
        self.cancelled = False  # Tells a caller's cancellation from the service shutting down.
        self.cancellable = True
        self.notes: list[str] = []
        self._store = store
        self._tokens = ""
        self._tokens_sent_at = 0.0

    async def stage(self, text: str, attempt: int | None = None) -> None:
        await self.emit(Event(kind="stage", text=text, attempt=attempt))

    async def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
        await self.emit(Event(kind="note", text=text))

    async def tokens(self, text: str) -> None:
        self._tokens += text
        if time.monotonic() - self._tokens_sent_at >= _TOKEN_BATCH_SECONDS:
            await self._flush()

    async def emit(self, event: Event) -> None:
        await self._flush()
        await self._write(event)

    async def history(self) -> list[Event]:
        await self._flush()
        return await self._store.events(self.job_id)

    async def _flush(self) -> None:
        text, self._tokens, self._tokens_sent_at = self._tokens, "", time.monotonic()
        if text:
            await self._write(Event(kind="tokens", text=text))

    async def _write(self, event: Event) -> None:
        safe = event.model_copy(update={"text": printable(redact(event.text))})
        await self._store.add_event(self.job_id, safe)
