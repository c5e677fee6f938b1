"""The marked block that `agent rules export` keeps in AGENTS.md."""

import re

from ratchet.errors import InputError
from ratchet_repo.source import Source, split_lines

BEGIN, END = "<!-- ratchet:begin -->", "<!-- ratchet:end -->"
_BLOCK = re.compile(rf"^[ \t]*{BEGIN}[ \t]*$.*?^[ \t]*{END}[ \t]*$", re.M | re.S)


def without_block(text: str) -> str:
    return _BLOCK.sub("", text)


def with_block(data: bytes, body: str, origin: str) -> bytes:
    """The file with this between its markers, and all its other bytes. An empty body adds none."""
    if (source := Source.decode(data)) is None:
        raise InputError(f"{origin}: this is not text in a known encoding. Save it as UTF-8.")
    lines, place = list(source.raw_lines), _place(source.lines, origin)
    sample = lines[place[0]] if place else "".join(lines[:1])
    newline = sample[len(sample.rstrip("\r\n")) :] or "\n"
    inner = [
        line + newline for line in split_lines(body.replace("<!-- ratchet", "&lt;!-- ratchet"))
    ]
    if place:
        lines[place[0] + 1 : place[1]] = inner
    elif inner:
        if lines and not lines[-1].endswith(("\r", "\n")):
            lines[-1] += newline
        gap = [newline] if lines and lines[-1].strip() else []
        lines += [*gap, BEGIN + newline, *inner, END + newline]
    try:
        return source.mark + "".join(lines).encode(source.encoding)
    except UnicodeEncodeError as error:
        lacking = error.object[error.start]
        raise InputError(
            f'{origin} is saved as {source.encoding}, which has no "{lacking}". Save it as UTF-8.'
        ) from None


def _place(lines: list[str], origin: str) -> tuple[int, int] | None:
    """The lines of the two markers, counted from 0."""
    found = [(n, line.strip()) for n, line in enumerate(lines) if line.strip() in (BEGIN, END)]
    if not found:
        return None
    if [marker for _, marker in found] == [BEGIN, END]:
        return found[0][0], found[1][0]
    seen = ", ".join(f"{marker} on line {n + 1}" for n, marker in found)
    raise InputError(
        f"{origin} has {seen}. It needs one {BEGIN} and then one {END}, or neither. "
        "Nothing was written."
    )
