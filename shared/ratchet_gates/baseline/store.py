"""Keeps a checkout's last baseline, and what its tools built for it, for the next run."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

import ratchet_ecosystems
import ratchet_gates
from ratchet.contracts.findings import Diagnostic
from ratchet.settings.load import agent_home
from ratchet.storage import remove_tree
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.results import SuiteRun
from ratchet_repo.snapshot import Snapshot

_FRESH_SECONDS = 12 * 3600  # Tests can depend on the date.


@dataclass
class Measurement:
    """Its lists follow the order of the environments."""

    diagnostics: list[dict[str, list[Diagnostic]]] = field(default_factory=list)  # By tool.
    faults: list[str] = field(default_factory=list)
    tests: SuiteRun = field(default_factory=SuiteRun)
    not_checked: list[str] = field(default_factory=list)
    broken_steps: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class BaselineStore:
    """A run works on copies of the tools' caches, so no patch can write to the next run's."""

    executor: Executor
    folder: Path | None  # None for a pull request, whose base is itself someone's patch.
    key: str

    @classmethod
    def open(cls, executor: Executor, environments: Sequence[Environment], base: Snapshot) -> Self:
        if executor.origin.is_relative_to(executor.scratch):
            return cls(executor, None, "")
        key = hashlib.sha256()
        for part in _deciding(executor, environments, base):
            key.update(ascii(part).encode())
        return cls(executor, _folder_for(executor), key.hexdigest())

    def restore(self) -> Measurement | None:
        """The tools' caches come back in any case, as they help with a near commit too."""
        if self.folder is None or not restore_caches(self.executor):
            return None
        with suppress(OSError, ValueError):
            file = self.folder / f"{self.key}.json"
            if time.time() - file.stat().st_mtime < _FRESH_SECONDS:
                return TypeAdapter(Measurement).validate_json(file.read_bytes())
        return None

    def keep(self, measured: Measurement) -> None:
        if self.folder is None or any(measured.faults) or measured.tests.having("hung"):
            return
        draft = self.executor.scratch / "baseline"
        with suppress(OSError, ValueError):  # It only saves time.
            self.executor.caches.mkdir(exist_ok=True)
            shutil.copytree(self.executor.caches, draft / "caches", symlinks=True)
            (draft / f"{self.key}.json").write_bytes(TypeAdapter(Measurement).dump_json(measured))
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            if self.folder.exists():
                self.folder.rename(self.executor.scratch / "outdated")
            draft.rename(self.folder)


def restore_caches(executor: Executor) -> bool:
    """Give a run its own copy of what the tools built for this checkout's last baseline."""
    try:
        shutil.copytree(_folder_for(executor) / "caches", executor.caches, symlinks=True)
    except OSError:
        remove_tree(executor.caches)
        return False
    return True


def _folder_for(executor: Executor) -> Path:
    name = hashlib.sha256(os.fsencode(executor.origin)).hexdigest()[:24]
    return agent_home() / "cache/baselines" / name


def _deciding(
    executor: Executor, environments: Sequence[Environment], base: Snapshot
) -> Iterator[object]:
    """Everything that could change what the tools say."""
    settings = executor.settings
    yield executor.sandbox.name, executor.sandbox.system
    yield settings.test_timeout, settings.gate_timeout, settings.memory_mb
    for package in (ratchet_ecosystems, ratchet_gates):
        yield max(file.stat().st_mtime for file in Path(package.__path__[0]).rglob("*.py"))
    for environment in environments:
        yield replace(environment, versions=dict(sorted(environment.versions.items())))
    for parent, folders, names in os.walk(base.root):
        folders[:] = sorted(set(folders) - {".git"})
        for file in (Path(parent, name) for name in sorted(names)):
            content = os.fsencode(file.readlink()) if file.is_symlink() else file.read_bytes()
            yield (
                str(file)[len(str(base.root)) :],
                file.lstat().st_mode,
                hashlib.sha1(content).digest(),
            )
