"""A run's progress on standard error: the stage, tokens as they come, the error count."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from ratchet.contracts.jobs import Event
from ratchet.text import counted

_TOKEN_LINES = 8
_HEARTBEAT_SECONDS = 20


class _View:
    """On a terminal, stages and tokens pass through a live area. In a log, all of it is kept."""

    def __init__(self) -> None:
        self.console = Console(stderr=True, highlight=False, soft_wrap=True)
        self.is_live = self.console.is_terminal and not self.console.is_dumb_terminal
        self._spinner = Spinner("dots")
        self._stage, self._tokens = "Starting", ""
        self._stage_began = self._heard = time.monotonic()
        self._errors: int | None = None

    async def show(self, event: Event) -> None:
        self._heard = time.monotonic()
        if event.kind == "tokens":
            self._tokens = self._tokens[-4000:] + event.text
            if not self.is_live:
                print(event.text, end="", file=sys.stderr, flush=True)
        elif event.spent:
            self._stage, self._stage_began = "Working", self._heard
            self._print(Text.assemble((f"{event.spent:>15}  ", "dim"), event.text))
        elif event.kind == "stage":
            self._stage = f"Attempt {event.attempt}: {event.text}" if event.attempt else event.text
            self._stage_began = self._heard
            self._print(None if self.is_live else Text(self._stage))
        elif event.kind == "note":
            self._print(Text(event.text, "yellow"))
        else:
            self._print(self._error_count(event))

    async def beat(self) -> None:
        while not self.is_live:
            await asyncio.sleep(1)
            if time.monotonic() - self._heard > _HEARTBEAT_SECONDS:
                self._heard = time.monotonic()
                self._print(Text(self._status()))

    def live_area(self) -> RenderableType:
        self._spinner.update(text=Text(self._status()))
        lines = self._tokens.splitlines()[-_TOKEN_LINES:]
        tail = (Text(f"  {line}", "dim", no_wrap=True, overflow="ellipsis") for line in lines)
        return Group(self._spinner, *tail)

    def _status(self) -> str:
        return f"{self._stage} ({time.monotonic() - self._stage_began:.0f} s)"

    def _error_count(self, event: Event) -> Text:
        errors, before = event.errors or 0, self._errors
        label = f"Attempt {event.attempt}" if event.attempt else "At the start"
        if event.text:
            return Text(f"{label}: reply refused. {event.text}", "yellow")
        self._errors = errors
        trend = f" (was {before})" if before not in (None, errors) else ""
        return Text.assemble(
            f"{label}: ", (counted(errors, "error"), "red" if errors else "green"), trend
        )

    def _print(self, line: Text | None) -> None:
        if self._tokens and not self.is_live and not self._tokens.endswith("\n"):
            print(file=sys.stderr)
        self._tokens = ""
        if line:
            self.console.print(line)


@asynccontextmanager
async def watch() -> AsyncIterator[Callable[[Event], Awaitable[None]]]:
    view = _View()
    live = Live(console=view.console, get_renderable=view.live_area, transient=True)
    heart = asyncio.create_task(view.beat())
    if view.is_live:
        live.start()
    try:
        yield view.show
    finally:
        heart.cancel()
        live.stop()
