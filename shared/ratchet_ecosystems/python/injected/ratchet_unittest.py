"""Runs unittest's tests, or a script that does, and records results as the pytest plugin does.

It runs in the project's own environment, so it keeps to Python 3.8 and the standard library.
"""

from __future__ import annotations

import importlib
import json
import os
import runpy
import signal
import sys
import threading
import time
import traceback
import unittest
from contextlib import suppress
from pathlib import Path
from typing import Any

_FOLDER, _HOME = Path(__file__).parent, Path.cwd().resolve()
_REQUEST = json.loads((_FOLDER / "request.json").read_text())
_ONLY = None if _REQUEST["only"] is None else set(_REQUEST["only"])
_RESULTS = os.open(_FOLDER / "results.jsonl", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
_TRACER = getattr(sys.modules.get("sitecustomize"), "RATCHET_TRACER", None)
_SECONDS_TO_EXIT = 3
# Bound now, because tests patch these.
_write, _dumps, _now = os.write, json.JSONEncoder().encode, time.perf_counter
_running: dict[str, Any] = {}


def _record(**record: Any) -> None:
    _write(_RESULTS, (_dumps(record) + "\n").encode())


def _file_of(module: str) -> str:
    """From the project's folder, whether or not the module could be imported."""
    stem = Path(*module.split("."))
    names = (f"{stem}.py", str(stem))
    guesses = [Path(root, name) for root in (str(_HOME), *sys.path) for name in names]
    file = getattr(sys.modules.get(module), "__file__", None)
    file = file or next((guess for guess in guesses if guess.exists()), stem)
    return os.path.relpath(os.path.realpath(file), _HOME)


def _id_of(test: Any) -> str:
    kind = type(test)
    if kind.__name__ in ("_FailedTest", "ModuleSkipped"):
        return _file_of(test._testMethodName)
    if kind.__name__ == "_ErrorHolder":  # As in "setUpClass (module.Class)".
        hook, _, owner = test.description.rstrip(")").partition(" (")
        module, _, name = owner.rpartition(".")
        return f"{_file_of(module)}::{name}" if "Class" in hook else _file_of(owner)
    if kind.__module__ == "doctest":
        return f"{os.path.relpath(test._dt_test.filename or '.', _HOME)}::{test.id()}"
    return f"{_file_of(kind.__module__)}::{kind.__name__}::{test._testMethodName}"


def _is_unloaded(test: Any) -> bool:
    return type(test).__name__ in ("_FailedTest", "_ErrorHolder", "ModuleSkipped")


def _explanation(error: Any) -> str:
    """As pytest's short traceback."""
    frames = traceback.extract_tb(error[2])
    said = "".join(traceback.format_exception_only(*error[:2]))
    if "Failed to import test module" in said:  # The loader has only the text of the real error.
        said = said.rstrip().rpartition("\n  ")[2].partition("\n")[2] or said
    places = [f"{frame.filename}:{frame.lineno}: in {frame.name.strip('<>')}" for frame in frames]
    return "\n".join([*places, *(f"E   {line}" for line in said.splitlines())])[-20_000:]


def _started(result: Any, test: Any) -> None:
    def give_up(*_: Any) -> None:
        if _REQUEST["stop_at_hang"]:
            result.stop()
        raise AssertionError(_REQUEST["hang_message"])

    _running["since"] = _now()
    _record(id=_id_of(test), phase="start")
    with suppress(ValueError):  # Only the main thread can be timed.
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, _REQUEST["test_seconds"])
    if _TRACER:
        _TRACER.begin_test()


def _stopped(result: Any, test: Any) -> None:
    signal.setitimer(signal.ITIMER_REAL, 0)
    if _TRACER:
        _record(id=_id_of(test), phase="trace", lines=_TRACER.lines_of_test())
    _record(id=_id_of(test), phase="teardown")


def _ended(test: Any, outcome: str, text: str = "") -> None:
    test = getattr(test, "test_case", test) if type(test).__name__ == "_SubTest" else test
    phase = "collect" if _is_unloaded(test) else "call"
    seconds = _now() - _running.get("since", _now())
    _record(id=_id_of(test), phase=phase, outcome=outcome, seconds=seconds, text=text)


_HEARD: dict[str, Any] = {
    "startTest": _started,
    "stopTest": _stopped,
    "addSuccess": lambda _, test: _ended(test, "passed"),
    "addSkip": lambda _, test, reason: _ended(test, "skipped", reason),
    "addExpectedFailure": lambda _, test, error: _ended(test, "skipped"),
    "addUnexpectedSuccess": lambda _, test: _ended(test, "failed", "E   Unexpected success"),
    "addError": lambda _, test, error: _ended(test, "failed", _explanation(error)),
    "addFailure": lambda _, test, error: _ended(test, "failed", _explanation(error)),
    "addSubTest": lambda _, test, part, error: (
        _ended(test, "failed", _explanation(error)) if error else None
    ),
}


def _listen(name: str) -> None:
    original = getattr(unittest.TestResult, name)

    def listening(result: Any, *arguments: Any, **named: Any) -> Any:
        if _running.setdefault("result", result) is result:  # A test may run a suite of its own.
            _HEARD[name](result, *arguments, *named.values())
        return original(result, *arguments, **named)

    setattr(unittest.TestResult, name, listening)


def _select() -> None:
    add = unittest.BaseTestSuite.addTest

    def adding(suite: Any, test: Any) -> None:
        is_ours = isinstance(test, unittest.TestCase) and "result" not in _running
        if not is_ours or _is_unloaded(test) or _is_selected(_id_of(test)):
            add(suite, test)

    unittest.BaseTestSuite.addTest = adding  # type: ignore[method-assign,assignment]


def _is_selected(test: str) -> bool:
    files = tuple(f"{file}{mark}" for file in _REQUEST["files"] for mark in ("/", "::"))
    is_in_a_file = not files or "./" in files or test.startswith(files)
    return is_in_a_file and (_ONLY is None or test in _ONLY)


def _load(path: str) -> unittest.TestSuite:
    file = _HOME / path
    root = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    if str(root) not in sys.path:
        sys.path.insert(1, str(root))
    name = ".".join(file.relative_to(root).with_suffix("").parts)
    try:
        module = importlib.import_module(name[:-9] if name.endswith(".__init__") else name)
        return unittest.defaultTestLoader.loadTestsFromModule(module, pattern="test*.py")
    except unittest.SkipTest as skip:
        _record(id=path, phase="collect", outcome="skipped", text=str(skip))
    except (Exception, SystemExit):
        _record(id=path, phase="collect", outcome="failed", text=_explanation(sys.exc_info()))
    return unittest.TestSuite()


def _run(script: str, *arguments: str) -> None:
    """With no script, the arguments are the files that have the tests."""
    if not script:
        sys.path.insert(0, str(_HOME))
        unittest.TextTestRunner().run(unittest.TestSuite(map(_load, arguments)))
        return
    file = _HOME / script
    os.chdir(file.parent)
    sys.path.insert(0, str(file.parent))
    sys.argv = [file.name, *arguments]
    try:
        runpy.run_path(file.name, run_name="__main__")
    except SystemExit as ending:
        if ending.code and "result" not in _running:
            raise


def _leave() -> None:
    if _TRACER:
        _TRACER.save()
    os._exit(0)


if __name__ == "__main__":
    for method in _HEARD:
        _listen(method)
    _select()
    try:
        _run(*sys.argv[1:])
    except Exception:
        if "result" in _running:
            raise
        _record(id="", phase="collect", outcome="failed", text=_explanation(sys.exc_info()))
    _record(id="", phase="finish", status=0)
    # A thread that a test left running would keep the finished runner alive for ever.
    timer = threading.Timer(_SECONDS_TO_EXIT, _leave)
    timer.daemon = True
    timer.start()
