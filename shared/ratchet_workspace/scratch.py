"""A run's temporary folder, and clearing up after runs that were killed."""

import fcntl
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.settings.load import agent_home
from ratchet.storage import remove_tree

_ENDINGS: dict[Path, ExitStack] = {}


def ending_of(folder: Path) -> ExitStack | None:
    """For what must be let go of when the run ends, if this is a run's scratch folder."""
    return _ENDINGS.get(folder)


@asynccontextmanager
async def scratch_folder(run_id: str) -> AsyncIterator[Path]:
    """The folder stays locked while its run lives, however that run ends."""
    parent = (agent_home() / "work").resolve()
    parent.mkdir(parents=True, exist_ok=True)
    await off_loop(_clear_abandoned, parent)
    draft = Path(tempfile.mkdtemp(prefix=f".{run_id}-", dir=parent))
    lock = os.open(draft, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    folder = draft.rename(parent / draft.name[1:])  # Others see it only once it is locked.
    try:
        with _ENDINGS.setdefault(folder, ExitStack()):
            yield folder
    finally:
        del _ENDINGS[folder]
        remove_tree(folder)
        os.close(lock)


def _clear_abandoned(parent: Path) -> None:
    for folder in parent.glob("[!.]*"):
        with suppress(OSError):
            lock = os.open(folder, os.O_RDONLY)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                remove_tree(folder)
            finally:
                os.close(lock)
