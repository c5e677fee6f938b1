"""A file's bytes as plain text and back, such that untouched lines keep their bytes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Self

from ratchet.text import BYTE_ORDER_MARKS

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CODING = re.compile(rb"\A(?:[^\n]*\n)?[ \t]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")

Hunk = tuple[range, range]
"""Old lines and the new lines in their place, counted from 0."""


@dataclass(frozen=True)
class Source:
    """A text file's lines, with what it takes to write them back as they were."""

    mark: bytes
    encoding: str
    raw_lines: tuple[str, ...]  # With their own line ends.

    @classmethod
    def decode(cls, data: bytes) -> Self | None:
        """None for a binary file."""
        declared = _CODING.match(data)
        guesses = [(mark, name) for mark, name in BYTE_ORDER_MARKS if data.startswith(mark)][:1]
        if not guesses and b"\0" not in data:
            names = (*([declared[1].decode()] if declared else []), "utf-8", "cp1252", "latin-1")
            guesses = [(b"", name) for name in names]
        for mark, encoding in guesses:
            try:
                text = data.removeprefix(mark).decode(encoding)
                if mark + text.encode(encoding) == data:
                    return cls(mark, encoding, tuple(_LINE.findall(text)))
            except (UnicodeError, LookupError):
                continue
        return None

    @property
    def lines(self) -> list[str]:
        return [line.rstrip("\r\n") for line in self.raw_lines]

    @property
    def text(self) -> str:
        return join_lines(self.lines)

    def encode(self, text: str) -> bytes:
        """The file with this text. New lines end as the line that they replace or follow."""
        old, new = self.lines, split_lines(text)
        ends = [raw[len(line) :] for raw, line in zip(self.raw_lines, old, strict=True)]
        is_open_ended = bool(ends) and not ends[-1]
        if is_open_ended:
            ends[-1] = ends[-2] if len(ends) > 1 else "\n"
        new_ends = list(ends)
        for removed, added in reversed(list(hunks(old, new))):
            nearby = ends[removed.start : removed.stop] or ends[: removed.start][-1:] or ends[:1]
            nearby = nearby or ["\n"]
            new_ends[removed.start : removed.stop] = (nearby + nearby[-1:] * len(added))[
                : len(added)
            ]
        if is_open_ended and new and new[-1]:
            new_ends[-1] = ""
        joined = "".join(line + end for line, end in zip(new, new_ends, strict=True))
        return self.mark + joined.encode(self.encoding)


def split_lines(text: str) -> list[str]:
    """Unlike str.splitlines, this leaves form feeds and Unicode separators alone."""
    return [line.rstrip("\r\n") for line in _LINE.findall(text)]


def join_lines(lines: Sequence[str]) -> str:
    return "".join(line + "\n" for line in lines)


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    # Trimming the common ends first keeps a small edit to a huge file fast.
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    foot = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    middles = (tuple(lines[head : len(lines) - foot]) for lines in (old, new))
    for gone, come in _differences(*middles):
        yield range(head + gone.start, head + gone.stop), range(head + come.start, head + come.stop)


@lru_cache(maxsize=32)  # Edits far apart in a long file are slow to match, and many checks ask.
def _differences(old: tuple[str, ...], new: tuple[str, ...]) -> tuple[Hunk, ...]:
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return tuple((range(a, b), range(c, d)) for tag, a, b, c, d in steps if tag != "equal")


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def words_in(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in re.findall(r"\w+", text)}
