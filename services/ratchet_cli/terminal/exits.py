"""How every command ends: a status, and for a failure one clear message and no traceback."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import typer

from ratchet.contracts.runs import Report
from ratchet.errors import failure_of
from ratchet.text import printable

NOT_ACCEPTED = 1
BY_FAULT = {"input": 2, "environment": 3}
INTERRUPTED = 130
Flags = ParamSpec("Flags")


def command(work: Callable[Flags, int | None]) -> Callable[Flags, None]:
    """It ends with the status that it returns. A group returns None, to go on to its subcommand."""

    @wraps(work)
    def finish(*args: Flags.args, **flags: Flags.kwargs) -> None:
        try:
            status = work(*args, **flags)
        except KeyboardInterrupt:
            status = INTERRUPTED
        except BrokenPipeError:
            raise
        except Exception as error:
            status = _explain(error, bool(flags.get("as_json")))
        if status is not None:
            raise typer.Exit(status)

    return finish


def report_of(error: Exception) -> Report:
    fault, message = failure_of(error)
    return Report(verdict="error", fault=fault, reasons=(printable(message),))


def _explain(error: Exception, as_json: bool) -> int:
    report = report_of(error)
    print(*report.reasons, file=sys.stderr)
    if as_json:
        print(report.model_dump_json(indent=2, ensure_ascii=True))
    return status_of(report)


def status_of(report: Report) -> int:
    if report.interrupted:
        return INTERRUPTED
    if report.fault:
        return BY_FAULT[report.fault]
    return 0 if report.verdict == "accepted" else NOT_ACCEPTED
