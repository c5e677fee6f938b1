"""Keeps a checkout's last baseline, and what its tools built for it, for the next run."""

import hashlib
import json
import os
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from ratchet.contracts.findings import Diagnostic
from ratchet.settings.load import agent_home
from ratchet.storage import remove_tree, replace_file
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.results import SuiteRun
from ratchet_gates.testing.flakes import Reruns
from ratchet_repo.memory import code_stamp
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.kept.listing import listing_of
from ratchet_workspace.kept.replica import Replica
from ratchet_workspace.scratch import ending_of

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
            draft.mkdir()
            (draft / f"{self.key}.json").write_bytes(TypeAdapter(Measurement).dump_json(measured))
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            if self.folder.exists():
                self.folder.rename(self.executor.scratch / "outdated")
            self.executor.caches.mkdir(parents=True, exist_ok=True)
            self.executor.caches.rename(draft / "caches")
            draft.rename(self.folder)
        restore_caches(self.executor)

    def reruns(self) -> Reruns:
        """Those on the base that earlier runs have made. They go with the baseline."""
        if self.folder is None or not (self.folder / f"{self.key}.json").exists():
            return Reruns()
        file, passes = self.folder / f"{self.key}.reruns-1.json", {}
        with suppress(OSError, ValueError):
            passes = json.loads(file.read_bytes())

        def keep() -> None:
            with suppress(OSError):
                replace_file(file, json.dumps(passes).encode())

        return Reruns(passes, keep)


def restore_caches(executor: Executor) -> bool:
    """Give a run its own copy of what the tools built for this checkout's last baseline."""
    folder = _folder_for(executor)
    spares = folder.with_suffix(".spares")
    try:
        replica = Replica(executor.caches.parent, listing_of(folder / "caches"))
        if run := ending_of(executor.scratch):
            run.callback(replica.give_back, spares)
        replica.take(spares)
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
    yield code_stamp(), base.memory.fingerprint or secrets.token_hex()
    for environment in environments:
        yield replace(environment, versions=dict(sorted(environment.versions.items())))
