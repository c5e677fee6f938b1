"""Findings as SARIF 2.1.0, for code scanning and editors."""

import json
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.parse import quote

from ratchet.contracts.runs import Report
from ratchet.contracts.security import CheckReport
from ratchet.render.annotations import annotations_of
from ratchet.text import clip

_LEVELS = {"failure": "error", "warning": "warning", "notice": "note"}
_LONGEST_RULE = 255  # Code scanning refuses more.


class _Result(NamedTuple):
    rule: str
    level: str
    text: str
    path: str
    line: int


def sarif_of_check(report: CheckReport) -> str:
    results = [
        _Result(
            f"{found.check}/{found.rule}",
            found.level,
            f"{found.message} ({found.place})" if found.commit else found.message,
            found.path or "COMMIT_EDITMSG",  # Code scanning refuses a result with no file.
            found.line,
        )
        for found in report.findings
    ]
    return _log(report.verdict, results, report.not_checked)


def sarif_of_report(report: Report) -> str:
    results = [
        _Result(clip(one.title, _LONGEST_RULE), _LEVELS[one.level], one.message, one.path, one.line)
        for one in annotations_of(report)
    ]
    faults = report.reasons if report.verdict == "error" else ()
    return _log(report.verdict, results, (*faults, *report.not_checked))


def _log(verdict: str, results: Sequence[_Result], notices: Iterable[str]) -> str:
    rules = [{"id": rule} for rule in dict.fromkeys(result.rule for result in results)]
    invocation = {
        "executionSuccessful": verdict not in ("incomplete", "error"),
        "toolExecutionNotifications": [
            {"level": "warning", "message": {"text": text}} for text in notices
        ],
    }
    driver = {"name": "Ratchet", "version": version("ratchet-agent"), "rules": rules}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": list(map(_entry, results)),
        "properties": {"verdict": verdict},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _entry(result: _Result) -> dict[str, Any]:
    place = {"artifactLocation": {"uri": quote(result.path)}, "region": {"startLine": result.line}}
    return {
        "ruleId": result.rule,
        "level": result.level,
        "message": {"text": result.text},
        "locations": [{"physicalLocation": place}],
    }
