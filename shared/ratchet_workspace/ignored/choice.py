"""Which git-ignored files are copied, which are lent, and which stay out."""

import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ratchet.git.command import Git
from ratchet.interruption import stop_if_interrupted
from ratchet.text import digest
from ratchet_repo.file_names import INSTALLED, may_hold_secrets
from ratchet_repo.paths import folder_of, folders_above, name_of
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.syntax.languages import family_of
from ratchet_workspace.ignored.files import Ignored, Stamp

_MOST_COPIED_DATA = 8 * 2**20  # More is lent.
_MOST_COPIED = 200 * 2**20
_MOST_LENT = 64  # Each is a mount for every command.
_BLOCK = 4096  # What even an empty file costs.
_COMPILED_CODE = (".so", ".node", ".wasm", ".dylib")  # A build step may write these again.
_NOT_FOR_TESTS = INSTALLED | {".git", ".agent", ".tox", ".nox", ".idea", ".vscode", ".hypothesis"}
_NOT_FOR_TESTS |= {".mypy_cache", ".ruff_cache", ".pytest_cache", ".cache", "htmlcov", ".coverage"}
_NOT_FOR_TESTS |= {".turbo", ".gradle", ".eslintcache"}
_BUILD_FOLDER = re.compile(
    r"(dist|build|out|lib)([-_.](esm?|cjs|umd|types|tsc|ssr|es\d+))?|esm?|cjs|umd|dts|.*\.egg-info"
    r"|\.(output|next|nuxt|svelte-kit|astro|angular|parcel-cache)|storybook-static"
)
_COMPILED = re.compile(r"(.*?)\.(?:d\.([cm]?)ts|([cm]?)jsx?)(?:\.map)?")


class _Part(NamedTuple):
    """A file, or a folder of which all is wanted."""

    path: str
    files: dict[str, Stamp]
    is_data: bool

    @property
    def cost(self) -> int:
        return sum(stamp[0] + _BLOCK for stamp in self.files.values())


@dataclass
class IgnoredFiles:
    """A checkout's git-ignored files, beside the paths of the commit that they are to join."""

    repo: Path
    tracked: Collection[str]
    named: Sequence[str]  # Globs of those that are copied, whatever they look like.
    _unreadable: int = 0

    def choose(self, can_lend: bool) -> Ignored:
        """Code and the smallest data are copied, so that tests can write to them."""
        options = ("--others", "--ignored", "--exclude-standard", "--directory")
        entries = {entry.rstrip("/") for entry in Git(self.repo).records("ls-files", *options)}
        tops = (path for path in entries if entries.isdisjoint(folders_above(path)))
        parts = [part for path in tops for part in self._parts_of_entry(path)]
        parts.sort(key=lambda part: (part.cost, part.path))
        room, large = _MOST_COPIED_DATA, []
        for part in (part for part in parts if part.is_data and can_lend):
            room -= part.cost
            large += [part] * (room < 0 and (part.cost > _BLOCK * 16))
        lent = {p.path: digest(repr(sorted(p.files.items()))) for p in large[-_MOST_LENT:]}
        files = (file for part in parts if part.path not in lent for file in part.files.items())
        room, copied, left_out = _MOST_COPIED, {}, self._unreadable
        for path, stamp in sorted(files, key=lambda file: (file[1][0], file[0])):
            if (room := room - stamp[0]) >= 0:
                copied[path] = stamp
            left_out += room < 0
        return Ignored(self.repo, copied, lent, left_out)

    def _parts_of_entry(self, path: str) -> Iterator[_Part]:
        above = folders_above(path)[:-1]
        if not any(name_of(f) in _NOT_FOR_TESTS or f in self.tracked for f in above):
            is_held = any(may_hold_secrets(f) or self._is_a_build(f) for f in above)
            yield from self._parts(path, is_held)

    def _parts(self, path: str, is_held: bool) -> Iterator[_Part]:
        """`is_held`: it lies in a build, or among secrets."""
        name, file = name_of(path), f"{self.repo}/{path}"
        if name in _NOT_FOR_TESTS or name.endswith((".pyc", ".log")) or path in self.tracked:
            return
        is_held = is_held or may_hold_secrets(name) or self._is_compiled(path)
        with suppress(FileNotFoundError):
            status = os.lstat(file)
            if stat.S_ISDIR(status.st_mode):
                yield from self._parts_of_folder(path, is_held or self._is_a_build(path))
                return
            if path in self._folders:
                return
            is_named = bool(self.named) and matches(self.named, path)
            # A lent .env is often a link to a place that the sandbox does not show.
            status = Path(file).stat() if is_named and Path(file).is_file() else status
            is_link = stat.S_ISLNK(status.st_mode)
            if (is_held and not is_named) or not (is_link or stat.S_ISREG(status.st_mode)):
                return
            if is_link or os.access(file, os.R_OK):
                is_data = not (is_named or family_of(name) or name.endswith(_COMPILED_CODE))
                stamp = status.st_size, status.st_mtime_ns, status.st_mode
                yield _Part(path, {path: stamp}, is_data)
            else:
                self._unreadable += 1

    def _parts_of_folder(self, path: str, is_held: bool) -> Iterator[_Part]:
        stop_if_interrupted()
        if (is_held and not self.named) or not _may_be_entered(self.repo / path):
            return
        children = {f"{path}/{entry.name}" for entry in os.scandir(self.repo / path)}
        parts = [part for child in children for part in self._parts(child, is_held)]
        is_whole = children == {part.path for part in parts if part.is_data}
        if is_whole and path not in self._folders:
            yield _Part(path, {p: stamp for part in parts for p, stamp in part.files.items()}, True)
        else:
            yield from parts

    def _is_a_build(self, folder: str) -> bool:
        """A `lib` with committed code is source, and one deep in generated code is part of it."""
        return bool(
            _BUILD_FOLDER.fullmatch(name_of(folder))
            and folder not in self._source_folders
            and folder_of(folder) in self._source_folders
        )

    def _is_compiled(self, path: str) -> bool:
        if not path.endswith(("s", "x", ".map")) or not (compiled := _COMPILED.fullmatch(path)):
            return path.endswith(".tsbuildinfo")
        source = f"{compiled[1]}.{compiled[2] or compiled[3] or ''}ts"
        return source in self.tracked or f"{source}x" in self.tracked

    @cached_property
    def _folders(self) -> set[str]:
        return _folders_of(self.tracked)

    @cached_property
    def _source_folders(self) -> set[str]:
        """A folder with only a `.gitkeep` in it is not one."""
        return _folders_of([path for path in self.tracked if not name_of(path).startswith(".")])


def _folders_of(files: Collection[str]) -> set[str]:
    return {"", *(f for home in set(map(folder_of, files)) for f in folders_above(f"{home}/"))}


def _may_be_entered(folder: Path) -> bool:
    """It is readable, and not an environment, a cache or another checkout."""
    if not os.access(folder, os.R_OK | os.X_OK):
        return False
    return not any((folder / mark).exists() for mark in ("pyvenv.cfg", "CACHEDIR.TAG", ".git"))
