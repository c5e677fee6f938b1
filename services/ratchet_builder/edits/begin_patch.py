"""Reads the `*** Begin Patch` form, on which OpenAI's models are trained."""

import re
from collections.abc import Iterator

from ratchet_builder.edits.forms import BadReply, Edit, Move, Remove, Replace, Write
from ratchet_repo.source import join_lines

_FILE = re.compile(r"\*\*\* (Add File|Update File|Delete File): *(.+?) *")
_MOVE = "*** Move to:"


def is_patch_start(line: str) -> bool:
    return line.rstrip() == "*** Begin Patch"


def read_patch(lines: list[str], start: int) -> tuple[list[Edit], int]:
    """The edits in the patch that starts here, and the index of its last line."""
    ends = (n for n in range(start, len(lines)) if lines[n].rstrip() == "*** End Patch")
    if (end := next(ends, None)) is None:
        raise BadReply("The patch has no *** End Patch line, so nothing was applied.")
    heads = [(n, found) for n in range(start, end) if (found := _FILE.fullmatch(lines[n]))]
    stops = [n for n, _ in heads[1:]] + [end]
    parts = (
        (head[1], head[2], lines[n + 1 : stop])
        for (n, head), stop in zip(heads, stops, strict=False)
    )
    return [edit for part in parts for edit in _edits(*part)], end


def _edits(verb: str, path: str, body: list[str]) -> Iterator[Edit]:
    if verb == "Delete File":
        yield Remove(path)
    elif verb == "Add File":
        yield Write(path, join_lines([line.removeprefix("+") for line in body]), is_new=True)
    else:
        yield from _hunks(path, [line for line in body if not line.startswith("*** ")])
        moves = (line.removeprefix(_MOVE).strip() for line in body if line.startswith(_MOVE))
        yield from (Move(path, place) for place in moves)


def _hunks(path: str, body: list[str]) -> Iterator[Replace]:
    """`@@` may name a line above the hunk, such as its function's first."""
    hunks: list[tuple[list[str], list[str]]] = [([], [])]
    for line in body:
        if line.startswith("@@"):
            hunks += [([], [])] if hunks[-1][1] else []
            hunks[-1][0].extend(filter(None, [line[2:].strip()]))
        elif line[:1] in ("", " ", "+", "-"):
            hunks[-1][1].append(line)
        else:
            raise BadReply(f"Patch lines start with a space, + or -, but not this one: {line}")
    for above, hunk in hunks:
        while hunk and not hunk[-1]:
            hunk.pop()
        old, new = (tuple(t[1:] for t in hunk if t[:1] != other) for other in "+-")
        if old != new:
            yield Replace(path, old, new, below=tuple(above))
