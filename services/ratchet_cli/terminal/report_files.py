"""The files that a CI job asks a command for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ratchet.contracts.runs import Report
from ratchet.errors import InputError
from ratchet.render.report import summarise
from ratchet.render.sarif import sarif_of_report
from ratchet.render.workflow_commands import workflow_commands
from ratchet_cli.terminal.exits import report_of


@dataclass(frozen=True)
class ReportFiles:
    """Where each form of a report goes, if anywhere."""

    summary: Path | None
    sarif: Path | None
    annotations: Path | None

    def write(self, report: Report) -> None:
        if self.summary:
            write_file(self.summary, summarise(report, ""))
        if self.sarif:
            write_file(self.sarif, sarif_of_report(report))
        if self.annotations:
            write_file(self.annotations, workflow_commands(report))

    @contextmanager
    def told_of_failure(self) -> Iterator[None]:
        """So that a job never shows nothing, or an earlier run's files."""
        try:
            yield
        except Exception as error:
            self.write(report_of(error))
            raise


def write_file(file: Path, text: str) -> None:
    try:
        file.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"{file}: cannot be written: {error.strerror}.") from error
