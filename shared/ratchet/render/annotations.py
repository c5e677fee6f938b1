"""A report's findings that have a line, for a review, a check run or a CI job to put there."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ratchet.contracts.findings import Diagnostic
from ratchet.contracts.runs import Report
from ratchet.redaction import redact
from ratchet.text import clip, printable

Level = Literal["failure", "warning", "notice"]
_LONGEST_MESSAGE = 2000


@dataclass(frozen=True)
class Annotation:
    """A failure rejects the change, a warning asks for review, and a notice only advises."""

    path: str
    line: int
    level: Level
    title: str
    message: str


def annotations_of(report: Report) -> list[Annotation]:
    """The gravest first."""
    found = (
        Annotation(path, line, level, title, clip(printable(redact(text)), _LONGEST_MESSAGE))
        for path, line, level, title, text in _findings(report)
        if path and line
    )
    return list(dict.fromkeys(found))


def _findings(report: Report) -> Iterator[tuple[str, int | None, Level, str, str]]:
    for error in report.errors:
        title = error.test or f"{error.gate}: {error.rule}"
        yield *_place(error, report), "failure", title, error.message
    # A rejection's concerns are its first errors over again.
    is_rejected, told = report.verdict == "rejected", {(e.path, e.line) for e in report.errors}
    level: Level = "failure" if is_rejected else "warning"
    for concern in report.concerns:
        if is_rejected and (concern.path, concern.line) in told:
            continue
        text = " ".join(filter(None, (concern.text, concern.settled_by)))
        yield concern.path, concern.line, level, concern.cause.capitalize(), text
    said = "\n".join(concern.text for concern in report.concerns)
    for risk in report.review.risks if report.review else ():
        if risk.text not in said:
            text = risk.text + f"\nA test for it: {risk.test}" * bool(risk.test)
            yield risk.path, risk.line, "notice", f"Risk: {risk.kind}", text


def _place(error: Diagnostic, report: Report) -> tuple[str, int | None]:
    """A failed test is shown in the changed code, if its traceback passes through any."""
    changed = [frame for frame in error.frames if frame.path in report.changed_files]
    if changed and error.path not in report.changed_files:
        return changed[-1].path, changed[-1].line
    return error.path, error.line
