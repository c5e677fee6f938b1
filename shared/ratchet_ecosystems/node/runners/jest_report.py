"""jest's JSON report and its filter for titles, both of which vitest has too."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ratchet_ecosystems.base.executor import read_left_behind
from ratchet_ecosystems.base.results import Result, Status
from ratchet_ecosystems.node.runners.steps import RunnerStep

_MOST_TITLES = 100
_STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}


def title_filter(step: RunnerStep) -> list[str]:
    titles = {re.sub(r"\[\d+\]$", "", test.rpartition("::")[2]) for test in step.invocation.only}
    pattern = "|".join(sorted(map(escaped, titles)))
    has_own = any(re.match("-t$|--testNamePattern", word) for word in step.command.words)
    is_useful = 0 < len(titles) <= _MOST_TITLES and "\0" not in pattern and not has_own
    return [f"--testNamePattern=({pattern})$"] if is_useful else []


def escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()\[\]{}|]", r"\\\g<0>", text)


def reported(step: RunnerStep) -> list[Result] | None:
    """None if there is no report."""
    try:
        files = json.loads(read_left_behind(step.report))["testResults"]
    except (ValueError, TypeError, KeyError):
        return None
    runs = Counter(step.source_of(file["name"]) for file in files)
    results = [result for file in files for result in _of_file(step, file)]
    # Projects that share a file end in any order, and its tests are told apart by their order.
    return sorted(results, key=lambda r: (r.is_red, r.status) if runs[r.path] > 1 else (False, ""))


def _of_file(step: RunnerStep, file: dict[str, Any]) -> Iterator[Result]:
    path, tests = step.source_of(file["name"]), file["assertionResults"]
    for test in tests:
        name = "::".join(filter(None, [path, *test["ancestorTitles"], test["title"]]))
        status = _STATUSES.get(test["status"], "skipped")
        text = "\n".join(map(str, test.get("failureMessages") or ()))
        yield step.invocation.result(name, status, text, (test.get("duration") or 0) / 1000)
    if file["status"] == "failed" and all(test["status"] != "failed" for test in tests):
        text = file.get("message") or ""
        yield step.invocation.result(path, "failed" if tests else "unimported", text)
