"""Secrets on the lines that a change adds. No comment is read, so none can silence one."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ratchet.contracts.security import FileChange, Finding
from ratchet.redaction import MASK
from ratchet_repo.source import split_lines
from ratchet_security.findings import Gap

# Nothing that the detectors report lacks one of these, and loading them takes a while.
_CUE = re.compile(
    r"(?i:key|pass|pwd|secret|token|credential|contrase)\w{0,40}\W{0,4}[:=]|:[^\s:/@]{8,200}@"
    r"|[A-Za-z0-9]{16}|(?<![\w-])(?=[\w-]{20})[A-Za-z_-]*\d|\b(?:sk|nvapi|gl\w+)-[\w-]{20}"
)
# The detectors' patterns are slow on a minified line, so it is read in overlapping pieces.
_PIECE, _STRIDE = 2000, 1500
_SECONDS = 120


@dataclass(frozen=True)
class Leak:
    """What looks like a secret, at one line."""

    kind: str
    path: str
    line: int
    values: tuple[str, ...] = field(repr=False)  # A private key has one for each line.

    def as_finding(self, commit: str | None = None) -> Finding:
        advice = "It stays in the history, so revoke it." if commit else "Remove it and revoke it."
        return Finding(
            check="secrets",
            rule=re.sub(r"\W+", "-", self.kind.lower()),
            path=self.path,
            line=self.line,
            commit=commit,
            message=f"{self.kind}: {MASK}. {advice}",
        )


def deadline() -> float:
    return time.monotonic() + _SECONDS


def leaks_in(files: Sequence[FileChange], until: float) -> Iterator[Leak | Gap]:
    """One that these files had before has only moved."""
    for file in files:
        if file.after and file.after != file.before:
            try:
                for leak in _added_to(file, until):
                    if not any(all(v in (old.before or "") for v in leak.values) for old in files):
                        yield leak
            except TimeoutError:
                yield Gap("secrets", file.path, f"reading took over {_SECONDS} s", file.path)


def _added_to(file: FileChange, until: float) -> Iterator[Leak]:
    text, old = file.after or "", set(split_lines(file.before or ""))
    pieces = [
        (number, piece)
        for number, line in enumerate(split_lines(text), start=1)
        if line not in old
        for start in range(0, len(line), _STRIDE)
        if _CUE.search(piece := line[start : start + _PIECE])
    ]
    if not pieces:
        return
    from ratchet_security.secrets.detectors import private_keys_in, secrets_in

    seen: dict[int, list[str]] = {}
    for offset, body in private_keys_in(text):
        yield Leak("Private key", file.path, text.count("\n", 0, offset) + 1, body)
    for number, piece in pieces:
        if time.monotonic() > until:
            raise TimeoutError
        for kind, value in secrets_in(file.path, piece):
            others = seen.setdefault(number, [])
            if not any(value in other or other in value for other in others):
                others.append(value)
                yield Leak(kind, file.path, number, (value,))
