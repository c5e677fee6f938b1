"""Runs each build step once for a state of the code, and lays what it made into every copy."""

import asyncio
import os
import shutil
import stat
import tempfile
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ratchet.concurrency import off_loop
from ratchet_ecosystems.base.environment import Step
from ratchet_ecosystems.base.tool_output import cause_of_failure
from ratchet_repo.file_names import is_prose
from ratchet_repo.projects.file_roles import is_test
from ratchet_repo.snapshot import Snapshot
from ratchet_sandbox.protocol import Outcome


class Built(NamedTuple):
    """What one step did."""

    files: Path  # What it made or changed, laid out as in the repository.
    failure: str  # Empty if it succeeded. What it made before it failed is kept.
    rewritten: tuple[str, ...]  # The repository's own files among them.


class Builds:
    """One run's build steps, by the state that they were run on."""

    def __init__(self) -> None:
        self._done: dict[object, Built] = {}
        self._turns: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def apply(
        self,
        step: Step,
        state: Snapshot,
        copy: Path,
        setting: object,
        run: Callable[[], Awaitable[Outcome]],
    ) -> Built:
        """`setting` has all else that could change what the step makes."""
        inputs = state if step.reads_tests else state.only(lambda path: _is_source(state, path))
        key = step, setting, inputs.checksum
        async with self._turns[key]:
            if built := self._done.get(key):
                await off_loop(_overlay, built.files, copy, list(_files(built.files)))
                return built
            before = await off_loop(lambda: dict(_stamps(copy)))
            outcome = await run()
            made = await off_loop(lambda: [p for p, now in _stamps(copy) if before.get(p) != now])
            kept = Path(tempfile.mkdtemp(prefix="built-", dir=copy.parents[1]))
            await off_loop(_overlay, copy, kept, made)
            failure = cause_of_failure(outcome) if outcome.status or outcome.exceeded else ""
            self._done[key] = Built(kept, failure, tuple(filter(state.has, made)))
            return self._done[key]


def _is_source(state: Snapshot, path: str) -> bool:
    return not (is_prose(path) or is_test(state, path))


def _files(root: Path) -> Iterator[str]:
    return (path for path, _ in _stamps(root))


def _stamps(root: Path) -> Iterator[tuple[str, int]]:
    """Parents come first. A file's stamp changes when it is written, and a folder's never."""
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for name in (*folders, *names):
            status = os.lstat(path := f"{parent}/{name}")
            stamp = 0 if stat.S_ISDIR(status.st_mode) else status.st_ctime_ns
            yield path[len(str(root)) + 1 :], stamp


def _overlay(source: Path, target: Path, paths: list[str]) -> None:
    """A step may have left a link or a pipe, so nothing is followed and only files are read."""
    for path in paths:
        made, place = source / path, target / path
        if not place.parent.resolve().is_relative_to(target.resolve()):
            continue
        place.parent.mkdir(parents=True, exist_ok=True)
        if place.is_symlink() or place.is_file():
            place.unlink()
        if made.is_dir() and not made.is_symlink():
            place.mkdir(exist_ok=True)
        elif (made.is_symlink() or made.is_file()) and not place.exists():
            shutil.copy2(made, place, follow_symlinks=False)
