"""Runs pytest as the project configures it, and reads a recorder's results test by test."""

import glob
import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ratchet.concurrency import off_loop
from ratchet.text import clip, tail
from ratchet_ecosystems.base.executor import read_left_behind, reports_in
from ratchet_ecosystems.base.results import Result, Status, SuiteRun
from ratchet_ecosystems.base.runner import HANGS, Runner, TestInvocation, records
from ratchet_ecosystems.python.collection import collecting_options
from ratchet_ecosystems.python.environment import as_python
from ratchet_repo.paths import folder_of, joined
from ratchet_repo.projects.file_roles import is_test_module
from ratchet_sandbox.protocol import Limits, Outcome

_INJECTED = Path(__file__).with_name("injected")
# These come after the project's addopts, and so overrule -x, --color and --tb.
_OPTIONS = "--maxfail=0 --continue-on-collection-errors --color=no --tb=short --rootdir=."
_FRAME = re.compile(r'^(?:E +File "(.+)", line (\d+)|(\S.*?):(\d+): (?:in \S+|\w+))$', re.M)
_ORDERLY_EXITS = (0, 1, 5)
_SEVERITY: tuple[Status, ...] = ("skipped", "passed", "failed", "unimported", "hung")


async def _run(invocation: TestInvocation) -> SuiteRun:
    argv = ["-m", "pytest", "-p", "ratchet_pytest", *_OPTIONS.split(), *_options(invocation)]
    return await recorded(
        invocation, "ratchet_pytest.py", [*argv, *(f"./{file}" for file in invocation.files)]
    )


async def recorded(invocation: TestInvocation, recorder: str, arguments: Sequence[str]) -> SuiteRun:
    """Run the project's Python with one of the injected files at hand, and read what that wrote."""
    box = invocation.box
    _write_request(invocation)
    shutil.copy(_INJECTED / recorder, box)
    if (warm := invocation.warm) and arguments[:2] == ["-m", "pytest"]:
        serve = partial(_serve, invocation, warm.folder)
        outcome = await warm.run(serve, box, [*arguments[2:]], invocation.selection.suite_seconds)
    else:
        outcome = await _python(invocation, arguments)
    traces = [trace for file in box.glob("trace-*.json") for trace in records(file)]
    executed = {(path, line) for trace in traces for path, line in trace["lines"]}
    entered = {path for trace in traces for path in trace["entered"]}
    results = _read_results(invocation, outcome)
    return SuiteRun(results, outcome.seconds, frozenset(executed), frozenset(entered))


async def _python(invocation: TestInvocation, arguments: Sequence[str]) -> Outcome:
    environment, root = as_python(invocation.environment), invocation.root
    search = [str(invocation.box), *(str(root / folder) for folder in environment.import_roots)]
    argv = [environment.python_in(root), *arguments]
    env = {"PYTHONPATH": os.pathsep.join(search)}
    # Bytecode names its source by the whole path, so that must be the same in every copy.
    if root != invocation.tree.origin:
        return await invocation.run(argv, env)
    outcome = await invocation.run(argv, env | {"PYTHONDONTWRITEBYTECODE": ""})
    if invocation.selection.keeps_compiled:
        await off_loop(_keep_bytecode, invocation)
    return outcome


def _keep_bytecode(invocation: TestInvocation) -> None:
    copy = invocation.tree.copy
    homes = {folder_of(path) for path in invocation.state.paths if path.endswith(".py")}
    for folder in (joined(home, "__pycache__") for home in homes):
        for file in reports_in(copy, f"{glob.escape(folder)}/*.pyc"):
            kept = invocation.executor.compiled / folder / file.name
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(read_left_behind(file))


async def _serve(invocation: TestInvocation, folder: Path) -> Outcome:
    server = folder / "ratchet_warm.py"
    server.unlink(missing_ok=True)
    shutil.copy(_INJECTED / server.name, server)
    lasting = replace(invocation.selection, suite_seconds=invocation.executor.settings.gate_timeout)
    serving = replace(invocation, box=folder, selection=lasting)
    return await _python(serving, [str(server), str(invocation.root)])


def _write_request(invocation: TestInvocation) -> None:
    selection = invocation.selection
    request = {
        "root": str(invocation.root),
        "only": selection.only and [invocation.environment.inner(test) for test in invocation.only],
        "files": invocation.files,
        "trace": selection.trace,
        "test_seconds": selection.test_seconds,
        "output_bytes": Limits.output_bytes,
        "stop_at_hang": selection.stop_at_hang,
        "hang_message": f"{HANGS} {selection.test_seconds:.0f} s",
    }
    (invocation.box / "request.json").write_text(json.dumps(request))
    if selection.trace is not None:
        shutil.copy(_INJECTED / "sitecustomize.py", invocation.box)


def _options(invocation: TestInvocation) -> Iterator[str]:
    if "pytest-cov" in invocation.environment.versions:
        yield "--no-cov"  # Its tracer would displace ours, and its threshold is no test.
    is_compiled = invocation.executor.compiled.exists() and not any(
        map(is_test_module, invocation.state.changes)
    )
    if not (invocation.selection.explained or is_compiled):
        yield "--assert=plain"  # Rewriting a large test file takes seconds, and far more if traced.
    if "pytest-xdist" in invocation.environment.versions and invocation.selection.trace is not None:
        yield "-n0"
    yield from collecting_options(
        invocation.executor.configured(invocation.state.base), invocation.environment
    )
    yield from (f"--ignore={invocation.environment.inner(folder)}" for folder in invocation.nested)


def _explain(invocation: TestInvocation, test: str, status: Status, text: str) -> Result:
    text = invocation.plain(text)
    frames = invocation.frames((a or c, int(b or d)) for a, b, c, d in _FRAME.findall(text))
    return Result(invocation.environment.outer(test), status, _message(text), frames)


def _read_results(invocation: TestInvocation, outcome: Outcome) -> dict[str, Result]:
    results: dict[str, Result] = {}
    running, exit_status = "", None
    for record in records(invocation.box / "results.jsonl"):
        test, phase = record["id"], record["phase"]
        if phase == "finish":
            exit_status = record["status"]
        elif phase == "flood":
            outcome = replace(outcome, exceeded="output")
        elif phase == "trace" and test in results:
            results[test] = replace(results[test], lines=frozenset(map(tuple, record["lines"])))
        elif status := _status(record):
            found = _explain(invocation, test, status, record["text"])
            found = replace(found, seconds=record.get("seconds", 0))
            both = (results.get(test, found), found)
            results[test] = max(both, key=lambda result: _SEVERITY.index(result.status))
        running = {"start": test, "teardown": ""}.get(phase, running)
    if exit_status not in _ORDERLY_EXITS and not any(r.status == "hung" for r in results.values()):
        if "while loading conftest" in outcome.stderr:
            results[running] = _explain(invocation, running, "unimported", outcome.stderr)
        else:
            ended = replace(outcome, status=exit_status or outcome.status)
            results[running] = invocation.early_end(ended, invocation.environment.outer(running))
    return {result.id: result for result in results.values()}


def _status(record: dict[str, Any]) -> Status | None:
    if record["phase"] == "collect":
        return "skipped" if record["outcome"] == "skipped" else "unimported"
    if record.get("outcome") == "failed":
        return "hung" if HANGS in record["text"] else "failed"
    if record.get("outcome") == "skipped":
        return "skipped"
    return "passed" if (record["phase"], record.get("outcome")) == ("call", "passed") else None


def _message(text: str) -> str:
    """The lines that pytest marks as the error itself: the last group, if errors are chained."""
    groups = re.findall(r"(?m)(?:^E(?: .*)?$\n?)+", text)
    lines = [line[1:].strip() for line in groups[-1].splitlines()] if groups else []
    useful = [line for line in lines if line and not line.startswith(("Use -v", "Full diff"))]
    return clip("\n".join(useful[:8]) or tail(text, 8), 800)


PYTEST = Runner(
    "pytest", "pytest", _run, lambda _: True, migrates=lambda ours: "pytest-django" in ours.versions
)
