"""A run's folder: the patch as it improves, and at the end the report and its evidence."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from ratchet.contracts.card import Card
from ratchet.contracts.jobs import Event
from ratchet.contracts.recordings import Recording
from ratchet.contracts.runs import Report
from ratchet.errors import EnvironmentFault
from ratchet.redaction import redact
from ratchet.render.report import summarise
from ratchet_builder.run.outcome import Record
from ratchet_ecosystems.base.results import SuiteRun
from ratchet_ecosystems.registry import checkers_of, runners_of


@dataclass(frozen=True)
class Artifacts:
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

    def keep_recording(self, recording: Recording) -> None:
        self._write("recording.json", recording.model_dump_json(indent=2).encode() + b"\n")

    def close(self, report: Report, record: Record, events: Sequence[Event]) -> None:
        best, patch = record.best, self.patch()
        coverage = best.evidence.coverage if best and best.evidence else None
        measured = {"percent": coverage.percent, **coverage.model_dump()} if coverage else {}
        self.keep_patch(patch)
        self._write("summary.md", summarise(report, patch.decode(errors="replace")).encode())
        self._write("junit.xml", _junit(best.inspection.tests if best else SuiteRun()))
        self._write("coverage.json", _versioned({"percent": None, **measured}))
        self._write("events.jsonl", "".join(e.model_dump_json() + "\n" for e in events).encode())
        self._write("manifest.json", _versioned(_manifest(report, record)))
        self._write("report.json", report.model_dump_json(indent=2).encode() + b"\n")

    def _write(self, name: str, data: bytes) -> None:
        draft = self.folder / f".{name}"
        draft.write_bytes(data)
        draft.replace(self.folder / name)  # Whole or not at all, even if we are killed.


def _versioned(document: dict[str, Any]) -> bytes:
    return json.dumps({"schemaVersion": 1, **document}, indent=2).encode() + b"\n"


def _manifest(report: Report, record: Record) -> dict[str, Any]:
    tools: dict[str, dict[str, str]] = {}
    for environment in record.judge.gates.baseline.environments if record.judge else ():
        names = [
            "python",
            "node",
            *(t.package for t in checkers_of(environment)),
            *(t.package for t in runners_of(environment)),
        ]
        used = {name: environment.versions[name] for name in names if name in environment.versions}
        tools.setdefault(environment.folder or ".", {}).update(used)
    return {
        "ratchet": version("ratchet-agent"),
        "baseCommit": report.base_commit,
        "sandbox": record.judge and record.judge.gates.executor.sandbox.name,
        "models": [model.name for model in record.models],
        "calls": [call.model_dump() for model in record.models for call in model.calls],
        "tools": tools,
    }


def _junit(tests: SuiteRun) -> bytes:
    suite = TestSuite("ratchet")
    cases = []
    for result in tests.results.values():
        owner, _, name = result.id.rpartition("::")
        case = TestCase(name, owner, round(result.seconds, 3))
        if result.status != "passed":
            kind = {"skipped": Skipped, "failed": Failure}.get(result.status, Error)
            case.result = [kind(redact(result.message))]
        cases.append(case)
    suite.add_testcases(cases)
    document = JUnitXml()
    document.add_testsuite(suite)
    buffer = BytesIO()
    document.write(buffer)
    return buffer.getvalue()
