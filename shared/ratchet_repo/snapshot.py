"""One state of the code: the base's files on disk, and changes held in memory."""

import hashlib
import itertools
import os
import shutil
import stat
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from ratchet.interruption import stop_if_interrupted
from ratchet_repo.memory import Memory, Value
from ratchet_repo.paths import name_of
from ratchet_repo.source import Source, hunks

# Tools cache by size and whole-second time, so no two versions of a file may share a time.
_STAMPS = itertools.count(int(time.time()) - 10**7, 2)
_LARGEST_WRITTEN = 2**20
_MOST_PAIRS = (
    10_000  # Beyond that, only a file that is unchanged or keeps its name is seen to move.
)
LINK, SUBMODULE = 0o120000, 0o160000  # As modes. The content is the target, or the commit.


@dataclass(frozen=True)
class Snapshot:
    """A commit's files with some changes. A change gives a new snapshot."""

    root: Path  # Never written to. It also holds a .git, submodules and git-ignored files.
    tracked: frozenset[str]
    changes: Mapping[str, bytes | None] = field(default_factory=dict)  # None: deleted.
    modes: Mapping[str, int] = field(default_factory=dict)  # Of changed files, where it differs.
    memory: Memory = field(default_factory=Memory, repr=False, compare=False)  # Of the base.

    @property
    def base(self) -> Self:
        return replace(self, changes={}, modes={}) if self.changes or self.modes else self

    @cached_property
    def paths(self) -> list[str]:
        before = self.memory.once(("paths", self.tracked), lambda: sorted(self.tracked))
        gone = {path for path, data in self.changes.items() if data is None}
        new = self.changes.keys() - gone - self.tracked if self.changes else ()
        return sorted([*(p for p in before if p not in gone), *new]) if gone or new else before

    @property
    def checksum(self) -> str:
        return hashlib.sha256(repr(sorted(self.changes.items())).encode()).hexdigest()

    @property
    def edited(self) -> list[str]:
        """The changed files that still exist, and are no links or submodules."""
        return [p for p, data in self.changes.items() if data is not None and self.is_plain(p)]

    @cached_property
    def moves(self) -> dict[str, str]:
        """The old path of each new file that has most of a deleted one's lines."""
        gone = {p: set(self.base.lines(p)) for p, data in self.changes.items() if data is None}
        new = {p: set(self.lines(p)) for p in self.edited if gone and p not in self.tracked}
        is_few = len(gone) * len(new) <= _MOST_PAIRS
        likenesses = (
            (len(ours & theirs) / max(len(ours), len(theirs), 1), is_namesake, path, old)
            for path, ours in new.items()
            for old, theirs in gone.items()
            if (is_namesake := name_of(path) == name_of(old)) or is_few or ours == theirs
        )
        found: dict[str, str] = {}
        for likeness, _, path, old in sorted(likenesses, reverse=True):
            if likeness > 0.5 and path not in found and old not in found.values():
                found[path] = old
        return found

    def recalled(self, question: str, work_out: Callable[[], Value]) -> Value:
        """Of a base, it is worked out once, and kept for later runs. It must be safe to share."""
        return work_out() if self.changes else self.memory.kept(question, work_out)

    def where(self, holds: Callable[[str], object]) -> list[str]:
        """The paths that a function holds of. It must have a name, and go by the path alone."""
        base, question = self.base, f"{holds.__module__}.{holds.__qualname__}"
        before = base.recalled(question, lambda: list(filter(holds, base.paths)))
        return sorted(filter(self.has, {*before, *filter(holds, self.changes)}))

    def origin(self, path: str) -> str:
        """Where the base has it."""
        return self.moves.get(path, path)

    def is_plain(self, path: str) -> bool:
        """Whether a change is to a file, and not to a link or a submodule."""
        return self.modes.get(path) not in (LINK, SUBMODULE)

    def has(self, path: str) -> bool:
        return self.changes[path] is not None if path in self.changes else path in self.tracked

    def read(self, path: str) -> bytes | None:
        """None if absent. A symlink is never followed: it could lead anywhere."""
        if path in self.changes:
            return self.changes[path]
        return None if self._size_on_disk(path) is None else (self.root / path).read_bytes()

    def is_small(self, path: str) -> bool:
        """Whether it is a plain file that a person may have written. It is not read to tell."""
        size = len(self.changes[path] or b"") if path in self.changes else self._size_on_disk(path)
        return self.has(path) and size is not None and size <= _LARGEST_WRITTEN

    def _size_on_disk(self, path: str) -> int | None:
        """None for all but a tracked, plain file."""
        stop_if_interrupted()
        try:
            status = os.lstat(f"{self.root}/{path}") if path in self.tracked else None
        except (FileNotFoundError, NotADirectoryError):
            return None
        return status.st_size if status and stat.S_ISREG(status.st_mode) else None

    def source(self, path: str) -> Source | None:
        data = self.read(path)
        return None if data is None or not self.is_plain(path) else Source.decode(data)

    def text(self, path: str) -> str:
        """With LF line ends; empty if the file is absent or binary."""
        source = self.source(path)
        return source.text if source else ""

    def lines(self, path: str) -> list[str]:
        source = self.source(path)
        return source.lines if source else []

    def updated(self, updates: Mapping[str, bytes | None]) -> Self:
        real = {
            path: data
            for path, data in sorted({**self.changes, **updates}.items())
            if data != self.base.read(path) or path in self.modes
        }
        return replace(self, changes=real)

    def rewritten(self, path: str, text: str) -> Self:
        """With other text in one of its text files, saved as that file is."""
        source = self.source(path)
        return self.updated({path: source.encode(text) if source else text.encode()})

    def only(self, keep: Callable[[str], bool]) -> Self:
        """This state with some of its changes, and the base's version of the other files."""
        changes = {path: data for path, data in self.changes.items() if keep(path)}
        modes = {path: mode for path, mode in self.modes.items() if path in changes}
        return replace(self, changes=changes, modes=modes)

    def changed_lines(self, path: str) -> set[int]:
        """The lines, counted from 1, that the base does not have."""
        if path not in self.changes:
            return set()
        before = self.base.lines(self.origin(path))
        return {n + 1 for _, new in hunks(before, self.lines(path)) for n in new}

    def distance(self, other: Self) -> int:
        """How many lines differ between two states."""
        return sum(
            max(len(old), len(new))
            for path in self.changes.keys() | other.changes.keys()
            for old, new in hunks(other.lines(path), self.lines(path))
        )

    def write_to(self, folder: Path) -> None:
        shutil.copytree(
            self.root, folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
        self.write_changes(folder, self.changes)

    def write_changes(self, folder: Path, changes: Mapping[str, bytes | None]) -> None:
        for path, data in sorted(changes.items(), key=lambda change: change[1] is not None):
            file = folder / path
            if not Path(os.path.realpath(file.parent)).is_relative_to(folder.resolve()):
                raise ValueError(f"{path} leads out of the repository")
            if self.modes.get(path) == SUBMODULE:
                continue
            was = file.stat().st_mode if file.is_file() and not file.is_symlink() else None
            if file.is_dir() and not file.is_symlink():
                shutil.rmtree(file)
            else:  # Never written in place, so that its folder shows the change.
                file.unlink(missing_ok=True)
            if data is not None:
                file.parent.mkdir(parents=True, exist_ok=True)
                self._write(file, data, self.modes.get(path, was))

    @staticmethod
    def _write(file: Path, data: bytes, mode: int | None) -> None:
        if mode == LINK:
            file.symlink_to(os.fsdecode(data))
            return
        file.write_bytes(data)
        file.chmod(mode or file.stat().st_mode)
        stamp = next(_STAMPS)
        os.utime(file, (stamp, stamp))
