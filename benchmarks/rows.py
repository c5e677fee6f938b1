"""A benchmark's rows, one for each task, kept so that it can resume."""

import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from tests.support.real.bugs import TASKS, Task


def remaining(
    file: Path, only: Collection[str] | None, tasks: Sequence[Task] = TASKS, /, **same: object
) -> list[Task]:
    """The tasks that have no row yet with these values."""
    left = _left(file, "task", [task.id for task in tasks], only, same)
    return [task for task in tasks if task.id in left]


def remaining_folders(
    file: Path, key: str, parent: Path, marker: str, only: Collection[str] | None
) -> list[Path]:
    """Those with the marker in them whose name no row has under this key."""
    folders = sorted(found.parent for found in parent.resolve().glob(f"*/{marker}"))
    left = _left(file, key, [folder.name for folder in folders], only, {})
    return [folder for folder in folders if folder.name in left]


def _left(
    file: Path, key: str, names: list[str], only: Collection[str] | None, same: Mapping[str, object]
) -> set[str]:
    rows = map(json.loads, file.read_text().splitlines() if file.exists() else ())
    done = {row[key] for row in rows if same.items() <= row.items()}
    return {name for name in names if name not in done and (not only or name in only)}


def add_row(file: Path, row: Mapping[str, object]) -> None:
    print(json.dumps(row), flush=True)
    with file.open("a") as rows:
        print(json.dumps(row), file=rows)
