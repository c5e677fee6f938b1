"""A conversation with an outside agent, and the process that holds it."""

import asyncio
import os
import signal
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import psutil

from ratchet.contracts.usage import Usage
from ratchet.models.backend import Unavailable
from ratchet.proxies import spare_loopback
from ratchet.redaction import redact
from ratchet.settings.authors import OutsideAgent
from ratchet.text import clip, printable, tail

SERVER = "ratchet"  # The name under which an agent knows Ratchet's tools.
_LONGEST_LINE = 64 * 2**20


class Tools(NamedTuple):
    """Where Ratchet's tools are served."""

    url: str
    token: str
    names: tuple[str, ...]


class Allowance(NamedTuple):
    """What the budgets leave for one turn."""

    tokens: float
    usd: float


class Running(NamedTuple):
    """An agent's process."""

    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    complaint: Callable[[], str]  # The end of its standard error.


@dataclass
class Session:
    """Each kind of agent says how a turn is taken."""

    name: str
    agent: OutsideAgent
    folder: Path
    tools: Tools | None
    show: Callable[[str], Awaitable[None]]
    closing: AsyncExitStack
    # Of all its turns. The cost is None unless the agent states it.
    usage: Usage = field(default_factory=lambda: Usage(cost_usd=None))
    id: str = ""

    async def say(self, text: str, allowance: Allowance) -> str:
        """Gives the agent's last words, once it has stopped."""
        raise NotImplementedError

    def count(self, read: int, written: int, cached: int, is_total: bool) -> None:
        said = {"prompt_tokens": read, "completion_tokens": written, "cached_tokens": cached}
        sums = {key: n + (0 if is_total else getattr(self.usage, key)) for key, n in said.items()}
        self.usage = self.usage.model_copy(update=sums)

    def bill(self, usd_in_all: float) -> None:
        self.usage = self.usage.model_copy(update={"cost_usd": usd_in_all})

    def failure(self, cause: str) -> Unavailable:
        said = clip(" ".join(printable(redact(cause)).split()), 400) or "It said nothing."
        return Unavailable(f"{self.name} failed. {said}")

    @asynccontextmanager
    async def started(self, *arguments: str, env: Mapping[str, str] = {}) -> AsyncIterator[Running]:
        """It gets the user's environment, less Ratchet's settings and secrets."""
        spare_loopback()
        theirs = {k: v for k, v in os.environ.items() if not k.startswith(("AGENT_", "GIT_"))}
        ours = {"RATCHET_IS_JUDGING": "1", "PWD": str(self.folder)}
        with tempfile.TemporaryFile() as errors:
            process = await asyncio.create_subprocess_exec(
                *self.agent.command,
                *arguments,
                cwd=self.folder,
                env={**theirs, **self.agent.env, **env, **ours},
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
                limit=_LONGEST_LINE,
                start_new_session=True,
            )

            def complaint() -> str:
                errors.seek(0)
                return tail(errors.read().decode(errors="replace"), 3)

            try:
                assert process.stdin and process.stdout
                yield Running(process.stdin, process.stdout, complaint)
            finally:
                _end(process.pid)
                await process.wait()


def _end(pid: int) -> None:
    """With all that it has started, of which some have a process group of their own."""
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
