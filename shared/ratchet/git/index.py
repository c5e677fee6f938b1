"""A throwaway index, so that git can build a tree without touching the user's."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ratchet.git.command import Git

_IN_MEMORY = "/dev/shm"
_ROOM = 2**29


@contextmanager
def own_index(git: Git, start: Path | None = None) -> Iterator[Git]:
    """Git writes all of it again at each step, so it stays off the disk where memory has room."""
    is_roomy = os.access(_IN_MEMORY, os.W_OK) and shutil.disk_usage(_IN_MEMORY).free > _ROOM
    with tempfile.TemporaryDirectory(dir=_IN_MEMORY if is_roomy else None) as folder:
        if start and start.exists():
            shutil.copy2(start, f"{folder}/index")
        yield replace(git, env={**git.env, "GIT_INDEX_FILE": f"{folder}/index"})
