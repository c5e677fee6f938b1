"""Files that git stores in another form, as LFS does. No filter's program is ever run."""

import filecmp
import hashlib
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ratchet.git.command import Git
from ratchet.text import listed
from ratchet_repo.file_names import may_hold_secrets
from ratchet_workspace.clone import Clone, as_lines

_POINTER = re.compile(rb"version https://git-lfs\S+\r?\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\r?\n")
_LARGEST_POINTER = 1024
_ENCRYPTING = re.compile(r"crypt|sops|secret|vault|agebox|^(git-)?age$", re.I)
_INDEX_ENTRY = re.compile(
    r"\d+ (\w+) 0\t([^\0]*)\0.*\n +mtime: (\d+):(\d+)\n(?:.*\n){2} +size: (\d+)"
)


@dataclass
class Filtered:
    """The files that have a filter, and what became of them. Paths are from the copy's root."""

    filters: dict[str, str] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    secret: list[str] = field(default_factory=list)

    @property
    def notes(self) -> Iterator[str]:
        for name in sorted(set(self.filters.values())):
            absent = listed([path for path in self.absent if self.filters[path] == name])
            secret = listed([path for path in self.secret if self.filters[path] == name])
            if absent and name == "lfs":
                yield (
                    f"Git LFS content is not at hand, so pointers stand for {absent}. "
                    "In a checkout, `git lfs pull` fetches it."
                )
            elif absent:
                yield (
                    f'The "{name}" filter was not applied to {absent}. '
                    "Its result can only be taken from a checkout where the file is unmodified."
                )
            if secret:
                yield f'The "{name}" filter was not applied to {secret}, which may hold secrets.'

    @property
    def switched_off(self) -> list[str]:
        """Git's options for a command that would otherwise run the filters."""
        # A name is the repository's text, and an equals sign in it would set a command.
        names = {name for name in self.filters.values() if "=" not in name}
        keys = "clean=", "process=", "required=false"
        return [word for name in names for key in keys for word in ("-c", f"filter.{name}.{key}")]


def bring_filtered(
    clone: Clone, ours: Git, blobs: Mapping[str, str], prefix: str, found: Filtered
) -> None:
    """Put the content in place of the stored form, in the tree that `ours` has written."""
    filters = _filters_of(ours, blobs)
    untouched = _untouched(clone, {path: blobs[path] for path in filters}) if filters else {}
    replaced = []
    for path, name in filters.items():
        target, shown = ours.cwd / path, prefix + path
        stored = _start_of(target)
        own = untouched.get(path) or _with_content(clone, path, stored)
        found.filters[shown] = name
        if _ENCRYPTING.search(name) or (name != "lfs" and may_hold_secrets(path)):
            found.secret.append(shown)
        elif source := own if own and not _oid(_start_of(own)) else lfs_object(clone, stored):
            shutil.copyfile(source, target)
            replaced.append(path)
        elif name != "lfs" or _oid(stored):
            found.absent.append(shown)
    if replaced:
        ours.raw(
            "update-index", "--assume-unchanged", "-z", "--stdin", stdin=as_lines(replaced, "\0")
        )


def unmodified(clone: Clone, root: Path, blobs: Mapping[str, str]) -> set[str]:
    """Those filtered files that the checkout has as the base at `root` does."""
    untouched = set(_untouched(clone, blobs)) if blobs else set()
    others = ((path, _plain_file(clone, path)) for path in blobs.keys() - untouched)
    return untouched | {p for p, file in others if file and filecmp.cmp(file, root / p, False)}


def lfs_object(clone: Clone, stored: bytes) -> Path | None:
    """The content that a pointer stands for, if the clone has it."""
    oid = _oid(stored)
    file = clone.common_dir / "lfs/objects" / oid[:2] / oid[2:4] / oid
    return file if oid and file.is_file() else None


def _oid(stored: bytes) -> str:
    pointer = _POINTER.match(stored) if len(stored) <= _LARGEST_POINTER else None
    return pointer[1].decode() if pointer else ""


def _start_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(_LARGEST_POINTER + 1)


def _filters_of(ours: Git, paths: Collection[str]) -> dict[str, str]:
    if not any(path.endswith(".gitattributes") for path in paths):
        return {}
    fields = ours.text("check-attr", "-z", "--stdin", "filter", stdin=as_lines(paths, "\0"))
    words = fields.split("\0")
    pairs = zip(words[::3], words[2::3], strict=False)
    return {path: name for path, name in pairs if name not in ("unspecified", "unset", "set")}


def _untouched(clone: Clone, blobs: Mapping[str, str]) -> dict[str, Path]:
    """The files that are still as git's index saw them. `git status` would run the filters."""
    found = {}
    index = clone.git.text("ls-files", "-z", "--stage", "--debug") if clone.checkout else ""
    for blob, path, seconds, nanoseconds, size in _INDEX_ENTRY.findall(index):
        if blobs.get(path) == blob and (file := _plain_file(clone, path)):
            status = file.stat()
            now, fraction = divmod(status.st_mtime_ns, 10**9)
            is_as_old = now == int(seconds) and int(nanoseconds) in (0, fraction)
            if is_as_old and status.st_size % 2**32 == int(size):
                found[path] = file
    return found


def _with_content(clone: Clone, path: str, stored: bytes) -> Path | None:
    """The checkout's file, if it is what this pointer stands for."""
    if (oid := _oid(stored)) and (file := _plain_file(clone, path)):
        with file.open("rb") as stream:
            return file if hashlib.file_digest(stream, "sha256").hexdigest() == oid else None
    return None


def _plain_file(clone: Clone, path: str) -> Path | None:
    if clone.checkout is None:
        return None
    file = clone.checkout.resolve() / path
    return file if os.path.realpath(file) == str(file) and file.is_file() else None
