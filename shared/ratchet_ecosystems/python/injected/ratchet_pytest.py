"""A pytest plugin that records each result as it happens.

It runs in the project's own environment, so it keeps to Python 3.8 and the standard library.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Generator  # noqa: UP035

import pytest

_FOLDER = Path(__file__).parent
_REQUEST = json.loads((_FOLDER / "request.json").read_text())
_RESULTS = os.open(_FOLDER / "results.jsonl", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
_TRACER = getattr(sys.modules.get("sitecustomize"), "RATCHET_TRACER", None)
# An xdist worker's results reach the main process. A pytest that a test starts is not ours.
_IS_MAIN = os.environ.setdefault("RATCHET_PYTEST_PID", str(os.getpid())) == str(os.getpid())
_SECONDS_TO_EXIT = 3
# Bound now, because tests patch these.
_write, _dumps = os.write, json.JSONEncoder().encode
_fstat, _exit = os.fstat, os._exit


def _record(**record: Any) -> None:
    if _IS_MAIN:
        _write(_RESULTS, (_dumps(record) + "\n").encode())


def _check_output(*_: Any) -> None:
    """pytest captures output in a file of its own, where the sandbox's cap cannot see it."""
    with suppress(OSError):
        if _fstat(1).st_size + _fstat(2).st_size > _REQUEST["output_bytes"]:
            _record(id="", phase="flood")
            _exit(1)


def _explanation(report: Any) -> str:
    return "" if report.passed else str(report.longreprtext)[-20_000:]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if _REQUEST["only"] is not None:
        only = set(_REQUEST["only"])
        items[:] = [item for item in items if item.nodeid in only]


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if not report.passed:
        _record(
            id=report.nodeid, phase="collect", outcome=report.outcome, text=_explanation(report)
        )


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, None, None]:
    def give_up(*_: Any) -> None:
        __tracebackhide__ = True
        if _REQUEST["stop_at_hang"]:
            item.session.shouldfail = "a test hangs"
        pytest.fail(_REQUEST["hang_message"])

    can_time = threading.current_thread() is threading.main_thread()
    if can_time:
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, _REQUEST["test_seconds"])
        # This timer counts the kernel's time too, which is nearly all that a flood takes.
        signal.signal(signal.SIGPROF, _check_output)
        signal.siginterrupt(signal.SIGPROF, False)
        signal.setitimer(signal.ITIMER_PROF, 0.05, 0.05)
    _record(id=item.nodeid, phase="start")
    if _TRACER:
        _TRACER.begin_test()
    yield
    if can_time:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_PROF, 0)
    if _TRACER:
        _record(id=item.nodeid, phase="trace", lines=_TRACER.lines_of_test())


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    _record(
        id=report.nodeid,
        phase=report.when,
        outcome=report.outcome,
        seconds=report.duration,
        text=_explanation(report),
    )


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(exitstatus: int) -> None:
    _record(id="", phase="finish", status=int(exitstatus))


def pytest_unconfigure() -> None:
    """A thread that a test left running would keep the finished runner alive for ever."""

    def leave() -> None:
        if _TRACER:
            _TRACER.save()
        os._exit(0)

    if _IS_MAIN:
        timer = threading.Timer(_SECONDS_TO_EXIT, leave)
        timer.daemon = True
        timer.start()
