"""Brings in the git-ignored files that tests may need, less builds, caches and secrets."""

import os
import re
import shutil
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ratchet.git.command import Git
from ratchet.redaction import keep_secret
from ratchet.text import counted
from ratchet_repo.file_names import INSTALLED, may_hold_secrets
from ratchet_repo.paths import folder_of, folders_above, name_of
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.snapshot import Snapshot

_IGNORED_BYTES = 200 * 2**20
_NOT_FOR_TESTS = INSTALLED | {".git", ".agent", ".tox", ".nox", ".idea", ".vscode", ".hypothesis"}
_NOT_FOR_TESTS |= {".mypy_cache", ".ruff_cache", ".pytest_cache", ".cache", "htmlcov", ".coverage"}
_NOT_FOR_TESTS |= {".turbo", ".gradle", ".eslintcache"}
_BUILD_FOLDER = re.compile(
    r"(dist|build|out|lib)([-_.](esm?|cjs|umd|types|tsc|ssr|es\d+))?|esm?|cjs|umd|dts|.*\.egg-info"
    r"|\.(output|next|nuxt|svelte-kit|astro|angular|parcel-cache)|storybook-static"
)
_COMPILED = re.compile(r"(.*?)\.(?:d\.([cm]?)ts|([cm]?)jsx?)(?:\.map)?")
_ASSIGNMENT = re.compile(r"""(?m)^([^#\n=:]*)[=:][ \t]*("[^"\n]*"|'[^'\n]*'|\S+)""")
_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|auth", re.I)
_ENCODED_LINE = re.compile(r"(?m)^[\w+/=.-]{20,}(?=\r?$)")


@dataclass(frozen=True)
class IgnoredFiles:
    """A checkout's git-ignored files, and the copy of its commit that they go into."""

    repo: Path
    base: Snapshot
    lent: Sequence[str]  # Globs of those that go in although they look like secrets or builds.

    def copy(self) -> Iterator[str]:
        """Smallest first. Gives notes."""
        options = ("--others", "--ignored", "--exclude-standard", "--directory")
        entries = Git(self.repo).records("ls-files", *options)
        paths = {path for entry in entries for path in self._wanted(entry.rstrip("/"))}
        room, left_out = _IGNORED_BYTES, 0
        for size, path in sorted(((self.repo / path).lstat().st_size, path) for path in paths):
            file, target = self.repo / path, self.base.root / path
            if os.path.lexists(target) or not target.resolve().is_relative_to(self.base.root):
                continue
            if size > room or not (file.is_symlink() or os.access(file, os.R_OK)):
                left_out += 1
                continue
            room -= size
            target.parent.mkdir(parents=True, exist_ok=True)
            # A lent .env is often a link to a place that the sandbox does not show.
            is_followed = matches(self.lent, path) and file.is_file()
            shutil.copy2(file, target, follow_symlinks=is_followed)
            if not target.is_symlink():
                target.chmod(stat.S_IMODE(target.stat().st_mode) & 0o755 | stat.S_IWUSR)
                if may_hold_secrets(path):
                    _mask_values(target.read_text("utf-8", "replace"))
        if left_out:
            yield f"{counted(left_out, 'git-ignored file')} left out, as unreadable or too large."

    def _wanted(self, path: str) -> Iterator[str]:
        file = self.repo / path
        if not _NOT_FOR_TESTS.isdisjoint(path.split("/")) or file.suffix in (".pyc", ".log"):
            return
        is_held_back = may_hold_secrets(path) or self._is_built(path)
        if file.is_symlink() or file.is_file():
            if not is_held_back or matches(self.lent, path):
                yield path
        elif (self.lent or not is_held_back) and _may_be_entered(file):
            for child in file.iterdir():
                yield from self._wanted(f"{path}/{child.name}")

    def _is_built(self, path: str) -> bool:
        if path.endswith(".tsbuildinfo") or self._is_beside_its_source(path):
            return True
        folders = [path] * (self.repo / path).is_dir() + folders_above(path)
        # A `lib` that holds committed code is source, and one deep in generated code is part of it.
        return any(
            _BUILD_FOLDER.fullmatch(name_of(folder))
            and folder not in self._source_folders
            and folder_of(folder) in self._source_folders
            for folder in folders
        )

    def _is_beside_its_source(self, path: str) -> bool:
        if (compiled := _COMPILED.fullmatch(path)) is None:
            return False
        source = f"{compiled[1]}.{compiled[2] or compiled[3] or ''}ts"
        return self.base.has(source) or self.base.has(source + "x")

    @cached_property
    def _source_folders(self) -> set[str]:
        """A folder with only a `.gitkeep` in it is not one."""
        files = (path for path in self.base.tracked if not name_of(path).startswith("."))
        return {"", *(folder for path in files for folder in folders_above(path))}


def _may_be_entered(folder: Path) -> bool:
    """It is readable, and not an environment, a cache or another checkout."""
    if not (folder.is_dir() and os.access(folder, os.R_OK | os.X_OK)):
        return False
    return not any((folder / mark).exists() for mark in ("pyvenv.cfg", "CACHEDIR.TAG", ".git"))


def _mask_values(text: str) -> None:
    """A plain word such as `development` is left readable, unless its name says it is a secret."""
    for name, written in _ASSIGNMENT.findall(text):
        value = written.strip("\"'")
        if _SECRET_NAME.search(name) or not re.fullmatch(r"[a-z]*|[\d.]*", value):
            keep_secret(value)
    for line in _ENCODED_LINE.findall(text):
        keep_secret(line)
