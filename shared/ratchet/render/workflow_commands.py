"""A report as the commands that make annotations in GitHub Actions."""

from ratchet.contracts.runs import Report
from ratchet.render.annotations import annotations_of
from ratchet.render.report import grounds, headline

_COMMANDS = {"failure": "error", "warning": "warning", "notice": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def workflow_commands(report: Report) -> str:
    """The verdict comes first, since some of its reasons have no line."""
    lines = [
        _command(_COMMANDS[one.level], one.message, file=one.path, line=one.line, title=one.title)
        for one in annotations_of(report)
    ]
    if report.verdict != "accepted":
        name = "warning" if report.verdict == "needs_review" else "error"
        reasons = "\n".join(reason for reason, _ in grounds(report))
        lines.insert(0, _command(name, reasons, title=f"Ratchet: {headline(report)}"))
    return "".join(lines)


def _command(name: str, message: str, **properties: str | int) -> str:
    given = (f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items())
    return f"::{name} {','.join(given)}::{message.translate(_IN_MESSAGE)}\n"
