"""Sees a run or a verification through, and prints how it ended."""

import asyncio
from contextlib import AbstractAsyncContextManager

import httpx

from ratchet.contracts.jobs import Job, JobRequest
from ratchet.contracts.runs import Report, RunResult
from ratchet_cli.terminal.exits import status_of
from ratchet_cli.terminal.explanation import explained
from ratchet_cli.terminal.follow import follow
from ratchet_cli.terminal.report import print_result

_INTERRUPTED = Report(verdict="error", interrupted=True, reasons=("The run was interrupted.",))


def result_of(
    hosted: AbstractAsyncContextManager[httpx.AsyncClient], path: str, request: JobRequest
) -> RunResult:
    result = asyncio.run(follow(hosted, path, Job[RunResult], request))
    return result or RunResult(report=_INTERRUPTED)


def show(result: RunResult, as_json: bool, is_in_place: bool = False) -> int:
    """Gives the exit status."""
    print_result(result, as_json, is_in_place)
    if result.report.explanation and not as_json:
        print(*explained(result.report.explanation), sep="\n")
    return status_of(result.report)
