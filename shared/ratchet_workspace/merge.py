"""Carries a patch to another base, and finds the lines on which the two disagree."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ratchet.git.command import GitError
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import Source
from ratchet_workspace.checkout import Workspace

_MARKER_SIZE = 61  # So that a file's own rulers and markers are not taken for ours.
_RULERS = "|".join(re.escape(mark * _MARKER_SIZE) for mark in "<|=>")
_MARKER = re.compile(rf"^(?:{_RULERS})(?: \d)?\n", re.M)
_OLD, _BASE, _PATCH = "123"  # git's stages.
_CONTEXT_LINES = 12


class Unmergeable(Exception):
    """The conflict is not one of lines."""


@dataclass(frozen=True)
class Clash:
    """One conflict: each side's lines, and the agreed lines around them."""

    path: str
    above: str
    base: str
    old: str
    patch: str
    below: str


@dataclass(frozen=True)
class Merge:
    """A patch on another base: what merged cleanly, and what did not."""

    clean: Snapshot
    files: Mapping[str, Sequence[str | Clash]]  # Each that conflicts, as agreed text and clashes.

    @property
    def clashes(self) -> list[Clash]:
        return [part for parts in self.files.values() for part in parts if isinstance(part, Clash)]

    def settled(self, texts: Mapping[Clash, str]) -> Snapshot:
        updates = {}
        for path, parts in self.files.items():
            text = "".join(texts[part] if isinstance(part, Clash) else part for part in parts)
            source = self.clean.source(path)
            updates[path] = source.encode(text) if source else text.encode()
        return self.clean.updated(updates)


def merge(workspace: Workspace, patch: bytes) -> Merge:
    try:
        clean, conflicts = workspace.merged(patch)
    except GitError as error:
        raise Unmergeable(" ".join(str(error).partition("failed:")[2].split())) from None
    return Merge(clean, {path: list(_parts(path, sides)) for path, sides in conflicts.items()})


def _parts(path: str, sides: Mapping[str, bytes]) -> Iterator[str | Clash]:
    with tempfile.TemporaryDirectory() as folder:
        for stage in (_OLD, _BASE, _PATCH):
            if (source := Source.decode(sides.get(stage, b""))) is None:
                raise Unmergeable(f"both sides change {path}, which is not text")
            Path(folder, stage).write_text(source.text, "utf-8")
        options = "--stdout", "--diff3", f"--marker-size={_MARKER_SIZE}"
        command = ["git", "merge-file", *options, _BASE, _OLD, _PATCH]
        # Its exit status counts the conflicts.
        pieces = _MARKER.split(
            subprocess.run(command, cwd=folder, capture_output=True).stdout.decode()
        )
    if len(pieces) % 4 != 1 or not any(pieces):
        raise Unmergeable(f"git cannot merge {path}")
    yield pieces[0]
    for start in range(1, len(pieces), 4):
        above, base, old, patch, below = pieces[start - 1 : start + 4]
        before, after = above.splitlines(True), below.splitlines(True)
        around = "".join(before[-_CONTEXT_LINES:]), "".join(after[:_CONTEXT_LINES])
        yield Clash(path, around[0], base, old, patch, around[1])
        yield below
