"""Reads a source map's mappings."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_VALUES = {digit: value for value, digit in enumerate(_DIGITS)}
_INLINE = re.compile(r"//# sourceMappingURL=data:application/json[^,\n]*;base64,([\w+/=]+)")


class Segment(NamedTuple):
    """A place in generated code, and where it came from. All count from 0."""

    line: int
    column: int
    source: int
    source_line: int
    source_column: int


def inline_map(code: str) -> dict[str, Any] | None:
    found = _INLINE.findall(code)
    return dict(json.loads(base64.b64decode(found[-1]))) if found else None


def segments(mappings: str) -> Iterator[Segment]:
    source = source_line = source_column = 0
    for line, text in enumerate(mappings.split(";")):
        column = 0
        for steps in map(_numbers, filter(None, text.split(","))):
            column += steps[0]
            if len(steps) >= 4:
                source += steps[1]
                source_line += steps[2]
                source_column += steps[3]
                yield Segment(line, column, source, source_line, source_column)


def _numbers(text: str) -> list[int]:
    """Base 64 VLQ: five bits to a digit, the lowest first, and the sign in the very lowest."""
    numbers, number, shift = [], 0, 0
    for value in map(_VALUES.__getitem__, text):
        number |= (value & 31) << shift
        shift += 5
        if not value & 32:
            numbers.append(-(number >> 1) if number & 1 else number >> 1)
            number = shift = 0
    return numbers
