"""A copy that untrusted code has had, and how it is made right again by writing only what differs.

A file's size and modification time can be forged. The time at which its inode last changed cannot,
so a file is trusted only if that is before the copy was last handed out. A folder can be moved
with its files untouched, so each is also known by its inode.
"""

import json
import os
import shutil
import stat
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import psutil

from ratchet.interruption import stop_if_interrupted
from ratchet.storage import remove_tree
from ratchet_workspace.kept.listing import File, Listing

_RECORD = "folders-1.json"
_FOLDER_MODE = 0o755


@dataclass
class Replica:
    """It lives in a run's scratch folder while in use, and so goes with a run that is killed."""

    home: Path
    listing: Listing
    _handed_out: int = 0
    _was_used: bool = False
    _folders: dict[str, int] = field(default_factory=dict)

    @property
    def files(self) -> Path:
        return self.home / "tree"

    def take(self, spares: Path) -> None:
        """The latest of the spares, if there is any, and with exactly the listed files."""
        for spare in sorted(spares.glob("*"), reverse=True):
            with suppress(OSError):  # Another run was quicker.
                spare.rename(self.home)
                break
        self.home.mkdir(exist_ok=True)
        record = self.home / _RECORD
        with suppress(OSError, ValueError):
            self._folders = json.loads(record.read_bytes())
            self._handed_out = record.stat().st_ctime_ns
        self._folders = dict(self._restored(str(self.files), "", self.listing))
        record.write_text(json.dumps(self._folders))
        self._handed_out, self._was_used = record.stat().st_ctime_ns, True

    def give_back(self, spares: Path) -> None:
        """Without what was added or changed in its folders, which could hold a patch's secret."""
        with suppress(OSError):
            if not _hides_writes(self.home.stat().st_dev):
                if self._was_used:
                    self._sweep(str(self.files), "", self.listing)
                spares.mkdir(exist_ok=True)
                self.home.rename(spares / f"{time.time_ns():x}-{self.home.name}")
        remove_tree(self.home)

    def _restored(self, folder: str, name: str, wanted: Listing) -> list[tuple[str, int]]:
        """Gives the inodes of this folder and of those in it."""
        stop_if_interrupted()
        if not self._is_ours(folder, name):
            _remove(folder)
            Path(folder).mkdir(_FOLDER_MODE)
        right, folders = self._cleared(folder, wanted), [(name, os.lstat(folder).st_ino)]
        for inner, entry in wanted.items():
            if isinstance(entry, dict):
                folders += self._restored(f"{folder}/{inner}", f"{name}/{inner}", entry)
            elif inner not in right:
                _copy(inner, entry, folder)
        return folders

    def _sweep(self, folder: str, name: str, wanted: Listing) -> None:
        if not self._is_ours(folder, name):
            _remove(folder)
            return
        if os.lstat(folder).st_ctime_ns >= self._handed_out:
            self._cleared(folder, wanted)
        for inner, entry in wanted.items():
            if isinstance(entry, dict):
                self._sweep(f"{folder}/{inner}", f"{name}/{inner}", entry)

    def _is_ours(self, folder: str, name: str) -> bool:
        try:
            status = os.lstat(folder)
        except FileNotFoundError:
            return False
        is_ours = stat.S_ISDIR(status.st_mode) and status.st_ino == self._folders.get(name)
        if is_ours and stat.S_IMODE(status.st_mode) != _FOLDER_MODE:
            Path(folder).chmod(_FOLDER_MODE)
        return is_ours

    def _cleared(self, folder: str, wanted: Listing) -> set[str]:
        """Removes all but its wanted folders and the files that are right, and names those."""
        right, handed_out = set(), self._handed_out
        for found in list(os.scandir(folder)):
            entry = wanted.get(found.name)
            if isinstance(entry, dict):
                continue
            status = found.stat(follow_symlinks=False)
            looks = status.st_mode, status.st_size, status.st_mtime_ns
            if entry and looks == entry[:3] and status.st_ctime_ns < handed_out:
                right.add(found.name)
            else:
                _remove(found.path)
        return right


@cache
def _hides_writes(device: int) -> bool:
    """On tmpfs, a write through a memory map may leave a file's times as they were."""
    for mount in psutil.disk_partitions(all=True):
        with suppress(OSError):
            if mount.fstype in ("tmpfs", "ramfs") and os.lstat(mount.mountpoint).st_dev == device:
                return True
    return False


def _copy(name: str, file: File, folder: str) -> None:
    stop_if_interrupted()
    (mode, _, changed, home), target = file, f"{folder}/{name}"
    shutil.copyfile(f"{home}/{name}", target, follow_symlinks=False)
    if stat.S_ISREG(mode):
        Path(target).chmod(stat.S_IMODE(mode))
    os.utime(target, ns=(changed, changed), follow_symlinks=False)


def _remove(name: str) -> None:
    path = Path(name)
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            with suppress(PermissionError):  # Docker makes its mount points as root.
                path.chmod(0o700)
            remove_tree(path)
            path.rmdir()  # It is gone by now, or else this says why not.
        else:
            path.unlink()
