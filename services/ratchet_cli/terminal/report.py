"""A finished run on standard output: the report as JSON, or a short summary and the diff."""

import json
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Console
from rich.text import Span, Text

from ratchet.contracts.runs import Report, RunResult
from ratchet.redaction import redact
from ratchet.render.report import facts, grounds, headline
from ratchet.text import printable
from ratchet_cli.terminal.consent import flags_wanted

_VERDICT_STYLES = {"accepted": "bold green", "needs_review": "bold yellow"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_MOST_DIFF_LINES = 300


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def print_result(result: RunResult, as_json: bool, is_in_place: bool = False) -> None:
    """`is_in_place`: the user has the change already, in their files or their commits."""
    report = result.report
    if report.verdict == "error":
        print(*report.reasons, sep="\n", file=sys.stderr)
    if as_json:
        print_json(report.model_dump(mode="json"))
    elif report.verdict != "error":
        print_summary(report, "" if is_in_place else result.diff)
        print(end="" if is_in_place else _next_step(report))
    elif result.diff and not is_in_place:
        print(f"The best attempt is kept. Continue with: agent fix --task {report.slug}")


def print_summary(report: Report, diff: str) -> None:
    console = Console(highlight=False, soft_wrap=True)
    style = _VERDICT_STYLES.get(report.verdict, "bold red")
    console.print(Text.assemble("\n", (headline(report), style), f"  {report.summary}"))
    width = console.width if console.is_terminal else sys.maxsize
    for reason, settling in grounds(report):
        console.print(Text(_hanging("", reason, width)))
        if settling:
            console.print(Text(_hanging("  → ", settling, width), "cyan"))
    console.print()
    rows = (*facts(report), ("Artifacts", report.artifacts_dir or "none"))
    room = max(11, *(len(label) for label, _ in rows)) + 2
    for label, text in rows:
        line = _hanging(label.ljust(room), text, width)
        console.print(Text(line, spans=[Span(0, room + 2, "dim")]))
    lines = printable(redact(diff)).splitlines()
    for line in ["", *lines[:_MOST_DIFF_LINES]] if lines else ():
        console.print(Text(line, _DIFF_STYLES.get(line[:1], "")))
    if len(lines) > _MOST_DIFF_LINES:
        console.print(Text("… The rest is in diffs.patch among the artifacts.", "dim"))


def _next_step(report: Report) -> str:
    if report.verdict == "accepted":
        return f"\nPut it in your working tree with: agent apply {report.slug}\n"
    again = " ".join([f"agent fix --task {report.slug}", *flags_wanted(report)])
    anyway = f"Or take it as it is with: agent apply {report.slug} --anyway\n"
    is_doubted = report.verdict == "needs_review"
    return f"\nContinue with: {again}\n{anyway * is_doubted}" if report.slug else ""


def _hanging(label: str, text: str, width: int) -> str:
    """Wrapped between words only, so that a path or a test id can still be copied."""
    return textwrap.fill(
        text,
        width,
        initial_indent=f"  {label}",
        subsequent_indent="  " + " " * (len(label) or 2),
        break_long_words=False,
        break_on_hyphens=False,
    )
