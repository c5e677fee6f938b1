"""Deletes what runs left long ago."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ratchet.errors import InputError
from ratchet.service.job_store import JOB_ID
from ratchet.settings.load import agent_home
from ratchet.storage import remove_tree
from ratchet_workspace.artifacts.read import PastRun, runs_in

_DAY = 86_400


def prune(artifacts: Path, days: int) -> None:
    """At most once a day for each folder of artifacts. A fault here costs no run."""
    stamp, cutoff = artifacts / ".pruned", time.time() - days * _DAY
    with suppress(OSError):
        if stamp.exists() and not _is_older(stamp, time.time() - _DAY):
            return
        stamp.unlink(missing_ok=True)
        stamp.touch()
        baselines = (agent_home() / "cache/baselines").glob("*/")
        for folder in (*_superseded(artifacts), *baselines):
            if _is_older(folder, cutoff):
                remove_tree(folder)
        for done in (agent_home() / "cache/prepared").glob("*.done"):  # Each use touches it.
            _remove_dependencies(done, cutoff)


def _superseded(artifacts: Path) -> Iterator[Path]:
    """All of each card's runs but its newest, and its newest accepted."""
    for card in artifacts.glob("*/"):
        if not card.is_symlink():
            runs = runs_in(card)
            kept = {run.folder for run in (*runs[:1], *islice(filter(_is_accepted, runs), 1))}
            found = (run for run in card.glob("*/") if JOB_ID.fullmatch(run.name))
            yield from (run for run in found if run not in kept and not run.is_symlink())


def _is_accepted(run: PastRun) -> bool:
    with suppress(InputError):
        return bool((report := run.report) and report.verdict == "accepted")
    return False


def _remove_dependencies(done: Path, cutoff: float) -> None:
    with suppress(OSError), done.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if _is_older(done, cutoff):
            done.unlink()
            remove_tree(done.with_suffix(""))


def _is_older(path: Path, moment: float) -> bool:
    return path.lstat().st_mtime < moment
