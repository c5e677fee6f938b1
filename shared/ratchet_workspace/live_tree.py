"""A copy in which an author's commands run, read back as a state of the code."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ratchet.git.command import WITHOUT_USER_CONFIG, Git
from ratchet_repo.file_names import INSTALLED, is_prose, may_hold_secrets
from ratchet_repo.projects.file_roles import is_configuration, is_test
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import Source
from ratchet_repo.syntax.languages import family_of

_CACHES = (*INSTALLED, ".ratchet", ".*cache*", ".hypothesis", ".nyc_output", "*.egg-info", ".turbo")
_OUTPUT_FOLDERS = frozenset("build coverage dist htmlcov out target tmp .next .nuxt".split())
_LEFTOVER = re.compile(r"\.(log|out|bak|orig|rej|tmp|tsbuildinfo|pid|db|sqlite3?)$|(^|/)coverage\.")
_SOURCE_SUFFIXES = frozenset(
    """.astro .css .env.example .gitignore .gql .graphql .html .jinja .json .less .mako .mdx .po
    .prisma .proto .scss .sh .snap .sql .svelte .svg .toml .typed .vue .yaml .yml""".split()
)
_LARGEST_FILE = 16 * 2**20
_EXECUTABLE, _PLAIN = 0o100755, 0o100644


class LiveTree:
    """Commands may leave links anywhere in it, at any moment, so no path is followed."""

    def __init__(self, folder: Path, state: Snapshot) -> None:
        """The folder holds the state, and whatever has been built from it."""
        self._folder, self._state = folder, state
        self.left_out: list[str] = []  # The new files that the last reading took for no source.
        for path in self._listed(with_ignored=True):
            if may_hold_secrets(path) and not (state.has(path) or family_of(path)):
                self._put(path, None)
        self._stamps = {path: self._stamp(path) for path in {*state.paths, *self._listed()}}
        self._built = self._stamps.keys() - state.paths

    def write(self, state: Snapshot) -> None:
        for path in sorted({*state.changes, *self._state.changes}, key=state.has):
            if state.read(path) != self._state.read(path) and state.is_plain(path):
                self._put(path, state.read(path), state.modes.get(path))
                self._stamps[path] = self._stamp(path)
        self._state = state

    def read(self) -> Snapshot:
        """With the changes to its files, and those new ones that are source."""
        state, self.left_out = self._state, []
        updates, modes = dict[str, bytes | None](), dict(state.modes)
        for path in sorted({*state.tracked, *state.paths, *self._listed()} - self._built):
            if (stamp := self._stamp(path)) == self._stamps.get(path):
                continue
            self._stamps[path], data = stamp, self._get(path) if stamp else None
            if data is None or state.has(path) or _is_source(state, path, data):
                updates[path] = data
                modes |= _mode_if_new(state, path, stamp[1]) if stamp else {}
            else:
                self.left_out.append(path)
        modes = {path: mode for path, mode in modes.items() if updates.get(path, b"") is not None}
        self._state = replace(state, modes=modes).updated(updates)
        return self._state

    def _listed(self, with_ignored: bool = False) -> list[str]:
        """By a repository of our own: the copy's has been in other hands."""
        own = {"GIT_DIR": str(self._state.root / ".git"), "GIT_WORK_TREE": str(self._folder)}
        empty = {"GIT_INDEX_FILE": str(self._folder.parent / "no-index")}
        options = [f"--exclude={name}" for name in _CACHES]
        options += [] if with_ignored else ["--exclude-standard"]
        git = Git(self._folder, {**WITHOUT_USER_CONFIG, **own, **empty})
        return [path for path in git.records("ls-files", "--others", *options) if path[-1] != "/"]

    def _stamp(self, path: str) -> tuple[int, int] | None:
        """None for all but a plain file."""
        with suppress(OSError):
            status = os.lstat(self._folder / path)
            return (status.st_ctime_ns, status.st_mode) if stat.S_ISREG(status.st_mode) else None
        return None

    def _get(self, path: str) -> bytes | None:
        with suppress(OSError), self._parent(path) as (folder, name):
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with os.fdopen(os.open(name, flags, dir_fd=folder), "rb") as file:
                return file.read(_LARGEST_FILE + 1)
        return None

    def _put(self, path: str, data: bytes | None, mode: int | None = None) -> None:
        mode = mode or (self._stamp(path) or (0, _PLAIN))[1]
        with self._parent(path, is_made=True) as (folder, name):
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=folder)
            if data is not None:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                with os.fdopen(os.open(name, flags, mode & 0o777, dir_fd=folder), "wb") as file:
                    file.write(data)

    @contextmanager
    def _parent(self, path: str, is_made: bool = False) -> Iterator[tuple[int, str]]:
        *parts, name = path.split("/")
        folder = os.open(self._folder, os.O_DIRECTORY)
        try:
            for part in parts:
                if is_made:
                    with suppress(FileExistsError):
                        os.mkdir(part, dir_fd=folder)
                outer, folder = folder, os.open(part, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
                os.close(outer)
            yield folder, name
        finally:
            os.close(folder)


def _mode_if_new(state: Snapshot, path: str, found: int) -> dict[str, int]:
    was = os.lstat(state.root / path).st_mode if state.base.has(path) else _PLAIN
    is_same = not (state.modes.get(path, was) ^ found) & stat.S_IXUSR
    return {} if is_same else {path: _EXECUTABLE if found & stat.S_IXUSR else _PLAIN}


def _is_source(state: Snapshot, path: str, data: bytes) -> bool:
    """Or else a file of the repository's that has only moved."""
    file = PurePosixPath(path)
    namesakes = (old for old in state.tracked if old.endswith(file.suffix))
    if state.base.has(path) or (data and any(_holds(state, old, data) for old in namesakes)):
        return not _LEFTOVER.search(path)
    outputs = (f"{folder}/" for folder in file.parents if folder.name in _OUTPUT_FOLDERS)
    if any(not any(old.startswith(folder) for old in state.tracked) for folder in outputs):
        return False
    if _LEFTOVER.search(path) or len(data) > _LARGEST_FILE or Source.decode(data) is None:
        return False
    neighbours = (old for old in state.tracked if old.startswith(f"{file.parent}/"))
    return (
        bool(family_of(path))
        or any(role(path) for role in (is_configuration, is_prose))
        or is_test(state, path)
        or not _SOURCE_SUFFIXES.isdisjoint((file.suffix, file.name))
        or any(PurePosixPath(old).suffix == file.suffix for old in neighbours)
    )


def _holds(state: Snapshot, path: str, data: bytes) -> bool:
    file = state.root / path
    return file.is_file() and file.lstat().st_size == len(data) and state.base.read(path) == data
