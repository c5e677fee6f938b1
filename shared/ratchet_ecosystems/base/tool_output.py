"""Finds the cause among all that a failed installer, build or checker printed."""

import re

from ratchet.text import clip, printable
from ratchet_sandbox.protocol import Outcome

_NOISE = re.compile(
    r"npm (notice|warn)|complete log of this run|^\W*$|^\s*at |^npm error$|^Progress:|^[>$] "
    r"|^\W*(WARN\b|warning\b|info )|ELIFECYCLE|^Node\.js v|^\(Use `node "
    r"|^npm error (Lifecycle|path|location|command)",
    re.I,
)
# A multiplication sign heads uv's errors.
_ERROR = re.compile(r"error|\bERR\b|ERR_|\u00d7|failed|not found|cannot|YN00(01|16|28|35|82)", re.I)
_LINES = 6


def cause_of_failure(outcome: Outcome) -> str:
    """On one line. It starts at the first error, or else is the end of what was printed."""
    if outcome.exceeded:
        return f"it reached its cap on {outcome.exceeded}"
    printed = printable(f"{outcome.stdout}\n{outcome.stderr}").splitlines()
    lines = [line for line in printed if not _NOISE.search(line)]
    errors = [number for number, line in enumerate(lines) if _ERROR.search(line)]
    is_traceback = any(line.startswith("Traceback") for line in lines)
    if is_traceback:
        lines = lines[-1:]
    elif errors:  # A nested build's own error comes last.
        lines = list(dict.fromkeys([*lines[errors[0] :][: _LINES - 1], lines[errors[-1]]]))
    return clip(" ".join(" ".join(lines[-_LINES:]).split()), 700) or f"status {outcome.status}"
