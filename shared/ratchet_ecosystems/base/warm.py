"""A runner's process that stays up between the runs in one copy, so that it starts only once."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from ratchet_ecosystems.base.executor import read_left_behind
from ratchet_sandbox.protocol import Outcome

_POLLING_SECONDS = 0.01


class WarmProcess:
    """It takes `order.json` from its folder, and leaves `status` and `output` in the run's box."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder  # The runs' boxes are in it.
        self._serving: asyncio.Future[Outcome] | None = None

    async def run(
        self, serve: Callable[[], Awaitable[Outcome]], box: Path, argv: list[str], seconds: float
    ) -> Outcome:
        start, order = time.monotonic(), box / "order.json"
        order.write_text(json.dumps({"box": str(box), "argv": argv}))
        order.replace(self.folder / order.name)
        self._serving = self._serving or asyncio.ensure_future(serve())
        while not (status := read_left_behind(box / "status").strip()).isdigit():
            if self._serving.done():
                ended, self._serving = self._serving, None
                return ended.result()
            if time.monotonic() - start > seconds:
                await self.aclose()
                return Outcome(1, "", "", time.monotonic() - start, "time")
            await asyncio.sleep(_POLLING_SECONDS)
        output = read_left_behind(box / "output")[-20_000:].decode(errors="replace")
        return Outcome(int(status), output, output, time.monotonic() - start)

    async def aclose(self) -> None:
        if serving := self._serving:
            self._serving = None
            serving.cancel()
            await asyncio.gather(serving, return_exceptions=True)
