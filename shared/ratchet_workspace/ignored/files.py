"""The git-ignored files that a base gets, and how they are put beside its own."""

import hashlib
import os
import re
import shutil
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ratchet.interruption import stop_if_interrupted
from ratchet.redaction import keep_secret
from ratchet.text import counted, digest
from ratchet_repo.file_names import may_hold_secrets

Stamp = Sequence[int]
"""A file's size, time and mode."""

_ASSIGNMENT = re.compile(r"""(?m)^([^#\n=:]*)[=:][ \t]*("[^"\n]*"|'[^'\n]*'|\S+)""")
_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|auth", re.I)
_ENCODED_LINE = re.compile(r"(?m)^[\w+/=.-]{20,}(?=\r?$)")


@dataclass(frozen=True)
class Ignored:
    """Those of a checkout's git-ignored files that its tests get."""

    repo: Path
    copied: Mapping[str, Stamp] = field(default_factory=dict)
    lent: Mapping[str, str] = field(default_factory=dict)  # Files and folders, with their digests.
    left_out: int = 0

    @cached_property
    def digest(self) -> str:
        return digest(repr((sorted(self.copied.items()), sorted(self.lent.items()))))

    @property
    def notes(self) -> list[str]:
        files = counted(self.left_out, "git-ignored file")
        return [f"{files} left out, as unreadable or too large."] * bool(self.left_out)

    @property
    def places(self) -> dict[str, Stamp]:
        """All that `put_in` makes. What is lent has only an empty place, and no stamp."""
        return {**dict.fromkeys(self.lent, ()), **self.copied}

    def take_out(self, root: Path, earlier: Mapping[str, Stamp]) -> None:
        """Whichever of an earlier choice's places are not as this one wants them."""
        for path, stamp in earlier.items():
            if not stamp or tuple(stamp) != self.copied.get(path):
                place = root / path
                if not stamp and place.is_dir():
                    place.rmdir()
                place.unlink(missing_ok=True)
                with suppress(OSError):
                    os.removedirs(place.parent)

    def put_in(self, root: Path) -> str:
        """Gives a digest that stays the same when a small file is only saved again."""
        contents = hashlib.sha256(ascii(sorted(self.lent.items())).encode())
        for path, stamp in sorted(self.places.items()):
            stop_if_interrupted()
            file, target = self.repo / path, root / path
            target.parent.mkdir(parents=True, exist_ok=True)
            if not stamp:
                (Path.mkdir if file.is_dir() else Path.touch)(target)
                continue
            with suppress(FileNotFoundError):  # An editor's own files come and go.
                contents.update(ascii((path, stamp[0], stamp[2])).encode())
                contents.update(_copied(file, target, stamp[2]))
        return contents.hexdigest()

    def mask_secrets(self, root: Path) -> None:
        for path, (_, _, mode) in self.copied.items():
            if stat.S_ISREG(mode) and may_hold_secrets(path) and (root / path).exists():
                _mask_values((root / path).read_text("utf-8", "replace"))


def _copied(file: Path, target: Path, mode: int) -> bytes:
    """Gives its content. It may be there already."""
    is_link = stat.S_ISLNK(mode)
    if not os.path.lexists(target):
        shutil.copy2(file, target, follow_symlinks=not is_link)
        if not target.is_symlink():
            target.chmod(stat.S_IMODE(mode) & 0o755 | stat.S_IWUSR)
    return os.fsencode(target.readlink()) if target.is_symlink() else target.read_bytes()


def _mask_values(text: str) -> None:
    """A plain word such as `development` is left readable, unless its name says it is a secret."""
    for name, written in _ASSIGNMENT.findall(text):
        value = written.strip("\"'")
        if _SECRET_NAME.search(name) or not re.fullmatch(r"[a-z]*|[\d.]*", value):
            keep_secret(value)
    for line in _ENCODED_LINE.findall(text):
        keep_secret(line)
