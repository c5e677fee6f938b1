"""Where bases are kept: a shelf for each repository, with a slot for each base that is in use."""

import fcntl
import itertools
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

from ratchet.interruption import stop_if_interrupted
from ratchet.settings.load import agent_home
from ratchet.storage import remove_tree
from ratchet.text import digest

Found = TypeVar("Found")
_MOST_SLOTS = 16  # Of all repositories together.
_IDLE_SECONDS = 14 * 86_400


def slot_for(
    repository: str,
    run: ExitStack,
    ready: Callable[[Path], Found | None],
    make: Callable[[Path], Found],
) -> Found:
    """From a slot that is ready, or else one that nobody uses. It stays so until `run` ends."""
    shelf = (agent_home() / "cache/trees" / digest(repository)[:24]).resolve()
    shelf.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _turn(shelf / "turn"):
        slots = sorted(shelf.glob("*/"), key=_last_used, reverse=True)
        for slot in slots:
            with ExitStack() as held:
                if _hold(slot, held, fcntl.LOCK_SH) and (found := ready(slot)):
                    run.push(held.pop_all())
                    slot.touch()
                    return found
        for slot in itertools.chain(slots, (shelf / str(n) for n in itertools.count())):
            with ExitStack() as held:
                if lock := _hold(slot, held, fcntl.LOCK_EX):
                    if not slot.exists():
                        _make_room(shelf.parent)
                    slot.mkdir(exist_ok=True)
                    found = make(slot)
                    fcntl.flock(lock, fcntl.LOCK_SH)
                    run.push(held.pop_all())
                    return found
    raise AssertionError


def _make_room(shelves: Path) -> None:
    slots = sorted(shelves.glob("*/*/"), key=_last_used, reverse=True)
    for number, slot in enumerate(slots, start=1):
        if number >= _MOST_SLOTS or _last_used(slot) < time.time() - _IDLE_SECONDS:
            stop_if_interrupted()
            with ExitStack() as held:
                if _hold(slot, held, fcntl.LOCK_EX):
                    remove_tree(slot)


def _last_used(slot: Path) -> float:
    with suppress(OSError):
        return slot.stat().st_mtime
    return 0


def _hold(slot: Path, stack: ExitStack, how: int) -> IO[str] | None:
    """The lock is beside the slot, and outlasts it."""
    lock = stack.enter_context(slot.with_suffix(".lock").open("a"))
    with suppress(BlockingIOError):
        fcntl.flock(lock, how | fcntl.LOCK_NB)
        return lock
    return None


@contextmanager
def _turn(file: Path) -> Iterator[None]:
    lock = os.open(file, os.O_CREAT | os.O_RDONLY, 0o600)
    try:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            stop_if_interrupted()
            time.sleep(0.005)
        yield
    finally:
        os.close(lock)
