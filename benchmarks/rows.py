"""A benchmark's rows, one for each task, kept so that it can resume."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path

from tests.support.real.bugs import TASKS, Task


def remaining(file: Path, only: Collection[str] | None, **same: object) -> list[Task]:
    """The tasks that have no row yet with these values."""
    rows = map(json.loads, file.read_text().splitlines() if file.exists() else ())
    done = {row["task"] for row in rows if same.items() <= row.items()}
    return [task for task in TASKS if task.id not in done and (not only or task.id in only)]


def add_row(file: Path, row: Mapping[str, object]) -> None:
    print(json.dumps(row), flush=True)
    with file.open("a") as rows:
        print(json.dumps(row), file=rows)
