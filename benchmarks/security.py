"""The security gate on honest changes: each task's upstream fix, and its whole release.

Usage: python -m benchmarks.security ROWS.jsonl
Licences are left out and no database is asked, so a release that changes its
dependencies is `incomplete`.
"""

import argparse
import json
import multiprocessing
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import ratchet_cli.commands.run  # noqa: F401  A run has all this loaded before the gate starts.
from ratchet.contracts.security import FileChange, Policy, ScanRequest
from ratchet.settings.security import SecuritySettings
from ratchet_repo.projects.changes import file_change
from ratchet_security.scan import scan
from tests.support.real.bugs import TASKS, Task


def changes(task: Task, paths: Iterable[str] | None = None) -> tuple[FileChange, ...]:
    """From the broken release to the fixed one, in these files or else in all."""
    sides = task.release(task.broken_version), task.release(task.fixed_version)
    every = {str(f.relative_to(side)) for side in sides for f in side.rglob("*") if f.is_file()}
    files = (
        file_change(path, *(f.read_bytes() if f.is_file() else None for f in (old, new)))
        for path in sorted(paths or every)
        for old, new in [(sides[0] / path, sides[1] / path)]
    )
    return tuple(file for file in files if file.before != file.after)


def measure(task: Task, scope: str) -> dict[str, object]:
    files = changes(task, task.fix_files if scope == "fix" else None)
    request = ScanRequest(files=files, policy=Policy(security_ignore=("licenses",)))
    with tempfile.TemporaryDirectory() as no_database:
        started = time.process_time()
        report = scan(request, SecuritySettings(osv_database=no_database)).report
    return {
        "task": task.id,
        "scope": scope,
        "files": len(files),
        "verdict": report.verdict,
        "findings": [f"{f.level} {f.rule} {f.place}" for f in report.findings],
        "cpuSeconds": round(time.process_time() - started, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    rows = parser.parse_args().rows
    cases = [(task, scope) for scope in ("fix", "release") for task in TASKS]
    # A process each, so that loading the scanners is counted.
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        measured = pool.starmap(measure, cases, chunksize=1)
    rows.write_text("".join(json.dumps(row) + "\n" for row in measured))


if __name__ == "__main__":
    main()
