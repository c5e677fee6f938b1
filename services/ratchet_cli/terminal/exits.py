"""How every command ends: a status, and for a failure one clear message and no traceback."""

import sys
from collections.abc import Callable
from typing import NoReturn

import typer

NOT_ACCEPTED = 1
BY_FAULT = {"input": 2, "environment": 3}
INTERRUPTED = 130


def finish(command: Callable[[], int], as_json: bool) -> NoReturn:
    try:
        status = command()
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        raise
    except Exception as error:
        from ratchet.contracts.runs import Report
        from ratchet.errors import failure_of
        from ratchet.text import printable

        fault, message = failure_of(error)
        print(printable(message), file=sys.stderr)
        if as_json:
            report = Report(verdict="error", fault=fault, reasons=(printable(message),))
            print(report.model_dump_json(indent=2, ensure_ascii=True))
        status = BY_FAULT[fault]
    raise typer.Exit(status)
