"""The lines of a patch or a file, in the form in which they are compared."""

import re
from collections.abc import Iterable

_FILE_HEADER = re.compile(r"\+\+\+ b/(.*?)\t?")


def added_lines(patch: str) -> dict[str, list[str]]:
    """By path, without their indentation."""
    found: dict[str, list[str]] = {}
    lines, previous = list[str](), ""
    for line in patch.split("\n"):
        if previous.startswith("--- ") and (header := _FILE_HEADER.fullmatch(line)):
            lines = found.setdefault(header[1], [])
        elif line.startswith("+"):
            lines += meaningful([line[1:]])
        previous = line
    return found


def meaningful(lines: Iterable[str]) -> list[str]:
    return [line.strip() for line in lines if re.search(r"\w", line)]
