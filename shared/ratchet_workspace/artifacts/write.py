"""A run's folder: the patch as it improves, and at the end the report and its evidence."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite
from pydantic import JsonValue

from ratchet.contracts import Contract
from ratchet.contracts.card import Card
from ratchet.contracts.findings import Coverage
from ratchet.contracts.jobs import Event
from ratchet.contracts.recordings import SHAPING_SETTINGS, Recording
from ratchet.contracts.runs import Report
from ratchet.contracts.verifications import TestResult
from ratchet.errors import EnvironmentFault
from ratchet.redaction import redact
from ratchet.render.report import summarise
from ratchet.settings.load import Settings
from ratchet.text import printable


@dataclass(frozen=True)
class Details:
    """What the folder holds beside the card, the patch and the report."""

    recording: Recording
    tests: Sequence[TestResult] = ()
    coverage: Coverage | None = None
    sandbox: str | None = None
    tools: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # Versions, by package.
    models: Sequence[str] = ()
    calls: Sequence[Contract] = ()


@dataclass(frozen=True)
class Artifacts:
    """The folder of one run, or of one verification."""

    root: Path
    slug: str
    run_id: str

    @property
    def folder(self) -> Path:
        return self.root / self.slug / self.run_id

    def open(self, card: Card) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if not (self.root / ".gitignore").exists():
                (self.root / ".gitignore").write_text("*\n")
        except OSError as error:
            raise EnvironmentFault(f"Cannot write to {self.root}: {error.strerror}.") from error
        self._write("card.json", card.model_dump_json(indent=2).encode())

    def patch(self, run_id: str | None = None) -> bytes:
        path = self.root / self.slug / (run_id or self.run_id) / "diffs.patch"
        return path.read_bytes() if path.is_file() else b""

    def keep_patch(self, patch: bytes) -> None:
        self._write("diffs.patch", patch)

    def conversation(self, run_id: str | None = None) -> bytes:
        path = self.root / self.slug / (run_id or self.run_id) / "conversation.json"
        return path.read_bytes() if path.is_file() else b""

    def keep_conversation(self, saved: bytes) -> None:
        self._write("conversation.json", saved)

    def close(self, report: Report, details: Details, events: Sequence[Event]) -> None:
        coverage, patch = details.coverage, self.patch()
        measured = {"percent": coverage.percent, **coverage.model_dump()} if coverage else {}
        self.keep_patch(patch)
        self._write("recording.json", details.recording.model_dump_json(indent=2).encode() + b"\n")
        self._write("summary.md", summarise(report, patch.decode(errors="replace")).encode())
        self._write("junit.xml", _junit(details.tests))
        self._write("coverage.json", _versioned({"percent": None, **measured}))
        self._write("events.jsonl", "".join(e.model_dump_json() + "\n" for e in events).encode())
        self._write("manifest.json", _versioned(_manifest(report, details)))
        self._write("report.json", report.model_dump_json(indent=2).encode() + b"\n")

    def _write(self, name: str, data: bytes) -> None:
        draft = self.folder / f".{name}"
        draft.write_bytes(data)
        draft.replace(self.folder / name)  # Whole or not at all, even if we are killed.


def _versioned(document: dict[str, Any]) -> bytes:
    return json.dumps({"schemaVersion": 1, **document}, indent=2).encode() + b"\n"


def _manifest(report: Report, details: Details) -> dict[str, Any]:
    return {
        "ratchet": version("ratchet-agent"),
        "baseCommit": report.base_commit,
        "sandbox": details.sandbox,
        "models": details.models,
        "calls": [call.model_dump() for call in details.calls],
        "tools": details.tools,
    }


def _junit(tests: Sequence[TestResult]) -> bytes:
    suite = TestSuite("ratchet")
    cases = []
    for result in tests:
        owner, _, name = printable(result.id).rpartition("::")
        case = TestCase(name, owner, round(result.seconds, 3))
        if result.status != "passed":
            kind = {"skipped": Skipped, "failed": Failure}.get(result.status, Error)
            case.result = [kind(printable(redact(result.message)))]
        cases.append(case)
    suite.add_testcases(cases)
    document = JUnitXml()
    document.add_testsuite(suite)
    buffer = BytesIO()
    document.write(buffer)
    return buffer.getvalue()


def shaping_settings(settings: Settings, models: Sequence[str]) -> dict[str, JsonValue]:
    """Those that a recording keeps, with the models that were really used."""
    return settings.model_dump(mode="json", include=set(SHAPING_SETTINGS)) | {"models": [*models]}
