"""Asks the person at the terminal for what only they can allow."""

import sys

from rich.console import Console
from rich.prompt import Confirm
from rich.text import Text

from ratchet.contracts.card import Card
from ratchet.contracts.runs import Report

_TESTS, _DEPENDENCIES = "an old test is ", "it adds a dependency"


def flags_wanted(report: Report) -> list[str]:
    """Those that would settle some of what stands in the patch's way."""
    causes = [concern.cause for concern in report.concerns]
    flags = {"--allow-test-changes": _TESTS, "--allow-dependencies": _DEPENDENCIES}
    return [flag for flag, cause in flags.items() if any(c.startswith(cause) for c in causes)]


def with_consent(card: Card, report: Report) -> Card | None:
    """None if there is nothing to ask, nobody to ask, or the answer is no."""
    asked = [c for c in report.concerns if c.cause.startswith((_TESTS, _DEPENDENCIES))]
    if not (report.verdict == "needs_review" and asked and _is_attended()):
        return None
    console = Console(stderr=True, highlight=False, soft_wrap=True)
    console.print(
        Text("\n".join(["", "This needs your consent:", *(f"  {c.text}" for c in asked)]))
    )
    try:
        is_given = Confirm.ask("Allow it?", default=False, console=console)
    except (EOFError, KeyboardInterrupt):
        is_given = False
    wanted = flags_wanted(report)
    allowed = card.allowing("--allow-test-changes" in wanted, "--allow-dependencies" in wanted)
    return allowed if is_given else None


def _is_attended() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()
