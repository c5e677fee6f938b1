"""Records the calls of watched functions, and makes those that are ordered, as base/probe.py says.

Its own calls are made in a forked process, so the test that it interrupts goes on as it would
have. It keeps to Python 3.8's standard library.
"""

from __future__ import annotations

import asyncio
import copy
import functools
import hashlib
import inspect
import io
import itertools
import json
import os
import re
import signal
import sys
import threading
import time
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from ratchet_values import build, describe, edited, grown

_FOLDER = str(Path(__file__).parent)
_ORDERS = json.loads(Path(_FOLDER, "orders.json").read_text())
_IGNORED = frozenset(_ORDERS["ignored"])
_LOG = os.open(f"{_FOLDER}/calls-{os.getpid()}.jsonl", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
_MOST_HEARD = 400  # Different calls of one function.
# For one function. A call that was heard in time must be found again, on a busier machine.
_LISTENING_SECONDS = 1 if _ORDERS["seeds"] else 0.2
_FREELY_HEARD = 40  # After so many, only each test's first call is, so that every test has a turn.
_COUNTER = re.compile(r'"_\w+": \d+')  # It may count what other tests have made.
_PATIENCE = 1.0
# Bound now, because tests patch these.
_write, _dumps, _cpu, _times = os.write, json.JSONEncoder().encode, time.process_time, os.times
_open, _close, _fork, _wait, _exit = os.open, os.close, os.fork, os.waitpid, os._exit

_busy: set[int] = set()  # The threads that are inside the probe.
_heard: set[tuple[str, str]] = set()
_latest: dict[str, str] = {}
_tests: dict[str, str] = {}  # The last to call each function.
_counts: Counter[str] = Counter()
_awaited = Counter(seed["function"] for seed in _ORDERS["seeds"] if seed["key"])
_spent: dict[str, float] = {}


class _Endless(BaseException):
    pass


def watch(name: str, has_receiver: bool) -> Any:
    def decorate(function: Any) -> Any:
        enter = functools.partial(_enter, name, has_receiver, function)

        def plain(*args: Any, **kwargs: Any) -> Any:
            enter(args, kwargs)
            return function(*args, **kwargs)

        def generating(*args: Any, **kwargs: Any) -> Any:
            return (yield from plain(*args, **kwargs))

        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            return await plain(*args, **kwargs)

        if inspect.iscoroutinefunction(function):
            return functools.wraps(function)(awaiting)
        is_generator = inspect.isgeneratorfunction(function)
        return functools.wraps(function)(generating if is_generator else plain)

    return decorate


def loaded(scope: dict[str, Any], functions: dict[str, str], examples: dict[str, Any]) -> None:
    """At the end of a file: the calls that need no test, and its documentation's."""
    for seed in _ORDERS["seeds"]:
        if seed["inputs"] and functions.get(seed["function"]) in scope and not _busy:
            function = scope[functions[seed["function"]]]
            _once(seed["id"], _explore, seed, function, build(seed["inputs"]))
    for name, (*setup, call, expected) in examples.items():
        _once(name, _try_example, name, scope, setup, call, expected)


def _record(**record: Any) -> None:
    _write(_LOG, (_dumps(record) + "\n").encode())


def _enter(name: str, has_receiver: bool, function: Any, args: Any, kwargs: Any) -> None:
    thread = threading.get_ident()
    if thread in _busy or -1 in _busy or (_ORDERS["seeds"] and not _awaited[name]):
        return
    while name in _ORDERS["changed"] and _latest:
        _record(reaches=_latest.popitem())
    test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]
    if _spent.get(name, 0) > _LISTENING_SECONDS * (1 + 3 * (name in _ORDERS["changed"])):
        return
    if not _ORDERS["seeds"] and _counts[name] > (
        _FREELY_HEARD if test and _tests.get(name) == test else _MOST_HEARD
    ):
        return
    _tests[name] = test
    _busy.add(thread)
    with suppress(Exception):
        start, places = _cpu(), ["self"] * has_receiver + list(map(str, range(len(args))))
        inputs = {**dict(zip(places, args)), **kwargs}  # noqa: B905
        tree = {key: describe(value, _IGNORED) for key, value in inputs.items()}
        key = hashlib.sha256(_COUNTER.sub("", _dumps(tree)).encode()).hexdigest()[:16]
        _spent[name] = _spent.get(name, 0) + _cpu() - start
        if (name, key) not in _heard:
            _heard.add((name, key))
            _counts[name] += 1
            if not _ORDERS["seeds"]:
                _record(heard=[name, key], inputs=tree, test=test)
                _latest[name] = key
            for seed in _ORDERS["seeds"]:
                if (seed["function"], seed["key"]) == (name, key):
                    _awaited[name] -= 1
                    _once(seed["id"], _explore, seed, function, inputs)
    _busy.discard(thread)


def _once(name: Any, work: Any, *args: Any) -> None:
    """In whichever process gets there first."""
    with suppress(OSError):
        _close(_open(f"{_FOLDER}/taken-{name}", os.O_CREAT | os.O_EXCL))
        _apart(work, *args)


def _apart(work: Any, *args: Any) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        child = _fork()
    if child:
        _wait(child, 0)
        return
    try:
        _busy.add(-1)  # Every thread.
        signal.signal(signal.SIGVTALRM, _give_up)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, 3 * _PATIENCE)
        work(*args)
    finally:
        _exit(0)


def _give_up(*_: Any) -> None:
    raise _Endless


def _explore(seed: dict[str, Any], function: Any, inputs: dict[str, Any]) -> None:
    """Each variant on a copy of the inputs, or in another fork where they cannot be copied."""
    end, can_copy = _times().elapsed + seed["seconds"], False
    with suppress(Exception):
        can_copy = describe(copy.deepcopy(inputs)) == describe(inputs)
    for number, edits in seed["variants"]:
        signal.setitimer(signal.ITIMER_REAL, 4 * _PATIENCE)
        if can_copy:
            _try(seed["id"], number, function, copy.deepcopy(inputs), edits)
        else:
            _apart(_try, seed["id"], number, function, inputs, edits)
        if _times().elapsed > end:
            return


def _try(seed: int, number: int, function: Any, inputs: dict[str, Any], edits: Any) -> None:
    with suppress(Exception):
        if edits and "value" not in edits[0]:
            found = _growth(function, inputs, [edit["path"][0] for edit in edits])
        else:
            for edit in edits:
                inputs = edited(inputs, edit["path"], build(edit["value"]))
            found = _observe(function, inputs)
        _record(seed=seed, variant=number, **found)


def _call(function: Any, inputs: dict[str, Any]) -> Any:
    placed = [key for key in inputs if key == "self" or key.isdigit()]
    named = {key: value for key, value in inputs.items() if key not in placed}
    result = function(*(inputs[key] for key in placed), **named)
    if inspect.iscoroutine(result):
        return asyncio.run(result)
    return list(itertools.islice(result, 30)) if inspect.isgenerator(result) else result


def _observe(function: Any, inputs: dict[str, Any]) -> dict[str, Any]:
    before = {key: describe(value) for key, value in inputs.items()}
    found: dict[str, Any] = {}
    printed = sys.stdout = sys.stderr = io.StringIO()
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE)
            found["gave"] = describe(_call(function, inputs))
        except _Endless:
            return {"endless": True}
        except BaseException as error:
            found["raised"] = [type(error).__name__, describe(str(error)[:300])]
            found["fields"] = describe(vars(error))
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    after = {key: describe(value) for key, value in inputs.items()}
    found["after"] = {key: [before[key], now] for key, now in after.items() if now != before[key]}
    found["said"] = printed.getvalue()[:300] + "".join(
        sorted({w.category.__name__ for w in warned})
    )
    return found


def _growth(function: Any, inputs: dict[str, Any], keys: list[str]) -> dict[str, Any]:
    times: list[float] = []
    for size in _ORDERS["sizes"]:
        larger, start = {**inputs, **{key: grown(inputs[key], size) for key in keys}}, _cpu()
        _call(function, larger)
        times.append(_cpu() - start)
        if times[-1] > _ORDERS["slow"]:
            break
    return {"times": times}


def _try_example(name: str, scope: Any, setup: list[str], call: str, expected: str) -> None:
    """One that raises may only lack what its reader is meant to have set up."""
    import doctest

    for source in (*setup, call):
        printed = sys.stdout = io.StringIO()
        sys.displayhook = sys.__displayhook__
        exec(compile(f"{source}\n", "<example>", "single"), scope)
    gave, flags = printed.getvalue().strip(), doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    sides = (f"{text}\n".replace('"', "'") for text in (expected, gave))
    holds = doctest.OutputChecker().check_output(next(sides), next(sides), flags)
    _record(example=name, holds=holds, gave={"kind": "other", "text": gave[:300]})
