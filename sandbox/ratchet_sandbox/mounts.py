"""What an isolating sandbox shows of this machine's files."""

import os
from pathlib import Path
from typing import NamedTuple

from ratchet_sandbox.protocol import Command


class Mount(NamedTuple):
    """A file or folder of this machine, and where the sandbox shows it."""

    target: Path
    source: Path | None  # None: an empty folder.
    is_writable: bool = False


def mounts_of(command: Command) -> list[Mount]:
    """Parents come before what lies inside them."""
    tree = command.tree
    mounts = [
        Mount(tree.origin, tree.copy, True),
        *(Mount(path, path, True) for path in command.writable),
        *(
            Mount(tree.origin / inner, source)
            for inner, source in {**tree.lent, **command.lent}.items()
        ),
    ]
    for path in set(command.readable):
        mounts.append(Mount(path, path))
        if (path / ".git").is_dir():  # Such as a sibling checkout that is installed as editable.
            mounts.append(Mount(path / ".git", None))
        if (path / ".env").is_file():
            mounts.append(Mount(path / ".env", Path(os.devnull)))
    return sorted(mounts, key=lambda mount: mount.target)
