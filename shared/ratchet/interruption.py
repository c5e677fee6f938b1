"""Lets long work on a thread end early, once nobody waits for it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Interrupted(BaseException):
    """Not an Exception, so that nothing takes it for a fault and goes on."""


class Interruption:
    """For one piece of work."""

    def __init__(self) -> None:
        self.is_asked = False
        self.stoppers: list[Callable[[], None]] = []
        self.lock = threading.Lock()

    def ask(self) -> None:
        with self.lock:
            self.is_asked = True
            for stop in self.stoppers:
                stop()


CURRENT: ContextVar[Interruption | None] = ContextVar("interruption", default=None)


def stop_if_interrupted() -> None:
    """For each turn of a loop that grows with the repository, and that may be left half done."""
    if (current := CURRENT.get()) and current.is_asked:
        raise Interrupted


@contextmanager
def stopped_by(stop: Callable[[], None]) -> Iterator[None]:
    """For a wait that `stop` cuts short."""
    current = CURRENT.get() or Interruption()
    with current.lock:
        current.stoppers.append(stop)
        if current.is_asked:
            stop()
    try:
        yield
    finally:
        with current.lock:
            current.stoppers.remove(stop)
    stop_if_interrupted()
