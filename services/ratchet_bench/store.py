"""The benches on disk: a folder for each, and the baseline."""

import time
from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import ValidationError

from ratchet.contracts.benches import Bench, Row
from ratchet.errors import InputError, did_you_mean
from ratchet.service.job_store import JOB_ID
from ratchet.settings.load import agent_home
from ratchet.storage import only_writer, remove_tree, replace_file
from ratchet.text import digest


def names() -> list[str]:
    """The latest last."""
    files = (agent_home() / "benches").glob("*/bench.json")
    return [file.parent.name for file in sorted(files, key=lambda file: file.stat().st_mtime_ns)]


def load(name: str) -> Bench:
    if name not in (known := names()):
        raise InputError(f'There is no bench "{name}".{did_you_mean(name, known)}')
    return _read(_folder(name) / "bench.json")


def save(bench: Bench) -> None:
    replace_file(_folder(bench.name) / "bench.json", bench.model_dump_json(indent=2).encode())


def baseline() -> Bench | None:
    file = _baseline_file()
    return _read(file) if file.exists() else None


def set_baseline(bench: Bench) -> None:
    replace_file(_baseline_file(), bench.model_dump_json(indent=2).encode())


def patch_file(name: str, row: Row) -> Path:
    return _folder(name) / f"{digest(repr(row.key))[:16]}.patch"


def held(name: str) -> AbstractContextManager[None]:
    _folder(name).mkdir(parents=True, exist_ok=True)
    return only_writer(_folder(name) / "lock", f'The bench "{name}" is running already.')


def prune(days: int) -> None:
    """Only those that nobody named."""
    for name in filter(JOB_ID.fullmatch, names()):
        if _folder(name).stat().st_mtime < time.time() - days * 86_400:
            remove_tree(_folder(name))


def _folder(name: str) -> Path:
    return agent_home() / "benches" / name


def _baseline_file() -> Path:
    return agent_home() / "bench-baseline.json"


def _read(file: Path) -> Bench:
    try:
        return Bench.model_validate_json(file.read_bytes())
    except ValidationError:
        raise InputError(f"{file} is damaged, or from a later Ratchet.") from None
