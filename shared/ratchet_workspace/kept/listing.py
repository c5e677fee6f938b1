"""What a folder holds, as far as it can be told without reading a file."""

import hashlib
import marshal
import os
import stat
from pathlib import Path
from typing import TypeAlias

from ratchet.interruption import stop_if_interrupted

File: TypeAlias = tuple[int, int, int, str]
"""Its mode, size and time, and the folder that it is in. Named tuples would double the cost."""

Listing: TypeAlias = dict[str, "File | Listing"]


def listing_of(folder: Path | str) -> Listing:
    """No link is followed. Whatever is no file, link or folder is left out."""
    stop_if_interrupted()
    found: Listing = {}
    folder = str(folder)
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                found[entry.name] = listing_of(entry.path)
                continue
            status = entry.stat(follow_symlinks=False)
            if stat.S_ISREG(mode := status.st_mode) or stat.S_ISLNK(mode):
                found[entry.name] = mode, status.st_size, status.st_mtime_ns, folder
    return found


def beneath(upper: Listing, lower: Listing) -> Listing:
    """Both together. Where they disagree, `upper` holds."""
    both = {**lower, **upper}
    for name, below in lower.items():
        if isinstance(above := upper.get(name), dict) and isinstance(below, dict):
            both[name] = beneath(above, below)
    return both


def digest_of(listing: Listing) -> str:
    # Later versions of the format depend on which objects happen to be shared.
    return hashlib.sha256(marshal.dumps(listing, 2)).hexdigest()
