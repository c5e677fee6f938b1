"""Copies pull requests' finished runs to the bucket.

It works from the runs' folders, apart from their jobs. So a bucket that is down delays no result,
and what a crash left undone is found at the next start.
"""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault, InputError
from ratchet.settings.load import Settings, agent_home
from ratchet_workspace.artifacts.bucket import Bucket
from ratchet_workspace.artifacts.read import PastRun

log = logging.getLogger(__name__)

# Not the recording or the conversation, whose earlier attempts may hold a secret.
_FILES = (
    *("diffs.patch", "report.json", "junit.xml", "coverage.json", "events.jsonl"),
    *("summary.md", "manifest.json"),
)
_RECEIPT = ".archived"
_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS, _PARTING_SECONDS = 3, 60, 5


@asynccontextmanager
async def archiving(settings: Settings) -> AsyncIterator[None]:
    """For as long as the block lasts, and once more at its end."""
    if (bucket := Bucket.of(settings)) is None:
        yield
        return
    archive = _Archive(bucket, agent_home() / "artifacts")
    work = asyncio.create_task(archive.keep_up())
    try:
        yield
    finally:
        work.cancel()
        await asyncio.gather(work, return_exceptions=True)
        with suppress(TimeoutError):
            await asyncio.wait_for(archive.catch_up(), _PARTING_SECONDS)


class _Archive:
    def __init__(self, bucket: Bucket, runs: Path) -> None:
        self._bucket, self._runs = bucket, runs
        self._receipt = json.dumps({"schemaVersion": 1, **asdict(bucket)}).encode()
        self._settled: set[Path] = set()

    async def keep_up(self) -> None:
        pause = _PAUSE_SECONDS
        while True:
            is_done = await self.catch_up()
            pause = _PAUSE_SECONDS if is_done else min(2 * pause, _LONGEST_PAUSE_SECONDS)
            await asyncio.sleep(pause)

    async def catch_up(self) -> bool:
        for folder in await off_loop(self._waiting):
            try:
                await off_loop(self._copy, folder)
            except (EnvironmentFault, OSError) as fault:
                log.warning("Run %s is not archived yet, and will be. %s", folder.name, fault)
                return False
            except InputError as damage:
                log.warning("Run %s cannot be archived. %s", folder.name, damage)
            self._settled.add(folder)
        return True

    def _waiting(self) -> list[Path]:
        """The newest first. A run's report is the last file that it writes."""
        unsettled = set(self._runs.glob("*/*/")) - self._settled
        finished = (folder for folder in unsettled if any(folder.glob("report.json")))
        return sorted(finished, key=lambda folder: folder.name, reverse=True)

    def _copy(self, folder: Path) -> None:
        receipt = folder / _RECEIPT
        if receipt.is_file() and receipt.read_bytes() == self._receipt:
            return
        if (report := PastRun(folder).report) and not report.holds_a_secret:
            self._bucket.put(folder.name, filter(Path.is_file, map(folder.joinpath, _FILES)))
            receipt.write_bytes(self._receipt)
