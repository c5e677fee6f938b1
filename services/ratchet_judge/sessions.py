"""Keeps a base open between an author's candidates, so that a run measures it once."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx

from ratchet.concurrency import off_loop
from ratchet.contracts.jobs import JobRequest
from ratchet.contracts.verifications import BaseRequest
from ratchet.errors import InputError
from ratchet.service.progress import Progress
from ratchet_judge.base import Base, open_base
from ratchet_judge.evidence.proof import prove_ahead
from ratchet_workspace.scratch import scratch_folder
from ratchet_workspace.task import open_task

_IDLE_SECONDS = 3600  # Its author has probably gone. If not, the base is only measured again.
_NAMING_THE_BASE = BaseRequest.model_fields.keys() - JobRequest.model_fields.keys()


@dataclass
class _Session:
    about: dict[str, Any]
    base: Base | None = None
    users: int = 0
    used_at: float = field(default_factory=time.monotonic)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    stack: AsyncExitStack = field(default_factory=AsyncExitStack)
    reruns: asyncio.Task[None] | None = None


class Sessions:
    """The open bases, by the names that their callers gave them."""

    def __init__(self, security: httpx.AsyncClient) -> None:
        self._security = security
        self._open: dict[str, _Session] = {}

    @asynccontextmanager
    async def use(
        self, name: str, request: BaseRequest, progress: Progress, patch: bytes = b""
    ) -> AsyncIterator[Base]:
        """One job at a time. A session that is not open, as after a restart, is opened again."""
        for idle in [n for n, s in self._open.items() if _is_abandoned(s) and n != name]:
            await self.close(idle)
        about = request.model_dump(include=_NAMING_THE_BASE)
        session = self._open.setdefault(name, _Session(about))
        if session.about != about:
            raise InputError(f'The session "{name}" is about another source, card or settings.')
        session.users += 1
        try:
            async with session.turn:
                if session.reruns:
                    await asyncio.wait([session.reruns])
                base = session.base or await self._measure(request, progress, patch, session.stack)
                session.base = base if base.is_measured else None
                yield base
        finally:
            session.users, session.used_at = session.users - 1, time.monotonic()

    def prove_ahead(self, name: str) -> None:
        """Until the next job comes."""
        if (session := self._open.get(name)) and session.base:
            reruns = prove_ahead(session.base.gates, lambda: not session.users)
            session.reruns = asyncio.create_task(reruns)

    async def close(self, name: str) -> None:
        if session := self._open.pop(name, None):
            if session.reruns:  # Any fault of theirs shows again in a verification.
                session.reruns.cancel()
                await asyncio.gather(session.reruns, return_exceptions=True)
            async with session.turn:
                await session.stack.aclose()

    async def aclose(self) -> None:
        for name in list(self._open):
            await self.close(name)

    async def _measure(
        self, request: BaseRequest, progress: Progress, patch: bytes, stack: AsyncExitStack
    ) -> Base:
        folder = await stack.enter_async_context(scratch_folder(progress.job_id))
        task = await off_loop(open_task, request, folder, request.trusts_checkout)
        return (await open_base(task, folder, progress, self._security, request.excused, patch))[0]


def _is_abandoned(session: _Session) -> bool:
    return not session.users and time.monotonic() - session.used_at > _IDLE_SECONDS
