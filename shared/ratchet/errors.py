"""The two ways that Ratchet fails on purpose. A message names the cause and the way out."""

import sqlite3
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import ClassVar, Literal

from ratchet.redaction import redact

Fault = Literal["input", "environment"]


class RatchetError(Exception):
    """A failure that Ratchet can explain."""

    fault: ClassVar[Fault]


class InputError(RatchetError):
    """A bad card, flag, setting or repository."""

    fault = "input"


class EnvironmentFault(RatchetError):
    """A model, sandbox or tool that does not work. It never counts against a patch."""

    fault = "environment"


def failure_of(error: Exception) -> tuple[Fault, str]:
    """Whose fault any exception is, and what to tell the user in place of a traceback."""
    if isinstance(error, RatchetError):
        return error.fault, redact(str(error))
    if isinstance(error, OSError):
        return "environment", redact(f"A system call failed: {error}")
    if isinstance(error, sqlite3.OperationalError):
        return "environment", f"A database in AGENT_HOME failed: {error}."
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    where = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return "environment", redact(f"Ratchet has a bug, at {where}: {error!r}")


def error_for(fault: Fault, message: str) -> RatchetError:
    """Rebuild an error that crossed a service boundary."""
    return InputError(message) if fault == "input" else EnvironmentFault(message)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known word; or nothing."""
    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lower, n=1, cutoff=0.7)
    return f' Did you mean "{by_lower[close[0]]}"?' if close else ""
