"""Applies one search and replacement, at its only match."""

from collections.abc import Callable, Sequence

from ratchet_builder.edits.forms import BadReply, Replace
from ratchet_builder.edits.indentation import reindent, step_of
from ratchet_builder.edits.placeholders import fill_in
from ratchet_repo.source import indent_of, join_lines, split_lines


def replace(text: str, edit: Replace) -> str:
    lines, search = split_lines(text), list(edit.search)
    replacement = fill_in(edit.replacement, search)
    if not any(line.strip() for line in search):
        at = _after(lines, edit) or len(lines)
        return join_lines([*lines[:at], *replacement, *lines[at:]])
    if (start := _find(lines, search, edit, str.rstrip)) is None:
        search, replacement = _without_blank_ends(search), _without_blank_ends(replacement)
        if (start := _find(lines, search, edit, str.strip)) is None:
            return _replace_fragment(text, "\n".join(search), "\n".join(replacement), edit.path)
    found = lines[start : start + len(search)]
    first = next(n for n, line in enumerate(search) if line.strip())
    margins = indent_of(search[first]), indent_of(found[first])
    if list(map(indent_of, search)) != list(map(indent_of, found)) or _mixes(lines, replacement):
        steps = step_of(search) or step_of(replacement), step_of(found) or step_of(lines)
        replacement = reindent(replacement, margins, steps)
    # Lines that the edit only repeats keep their trailing spaces.
    as_found = {line.rstrip(): line for line in found if line not in search}
    lines[start : start + len(search)] = [as_found.get(line, line) for line in replacement]
    return join_lines(lines)


def _mixes(lines: Sequence[str], replacement: Sequence[str]) -> bool:
    return step_of(lines) == "\t" and any(line.startswith("  ") for line in replacement)


def _without_blank_ends(lines: list[str]) -> list[str]:
    filled = [n for n, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _find(
    lines: Sequence[str], search: Sequence[str], edit: Replace, trim: Callable[[str], str]
) -> int | None:
    have, want = list(map(trim, lines)), list(map(trim, search))
    starts = [n for n in range(len(have)) if have[n] == want[0] and have[n : n + len(want)] == want]
    if len(starts) > 1 and edit.near_line and edit.near_line - 1 in starts:
        return edit.near_line - 1
    if len(starts) > 1 and (first := _after(lines, edit)) and starts[-1] >= first - 1:
        return next(start for start in starts if start >= first - 1)
    if len(starts) > 1:
        raise _ambiguous([n + 1 for n in starts], edit.path)
    return starts[0] if starts else None


def _after(lines: Sequence[str], edit: Replace) -> int:
    """The index of the line after those that the edit says it lies below. 0 if there are none."""
    at = 0
    for text in edit.below:
        at = next((n + 1 for n in range(at, len(lines)) if lines[n].strip().startswith(text)), at)
    return at


def _replace_fragment(text: str, search: str, replacement: str, path: str) -> str:
    pieces = text.split(search)
    if len(pieces) == 1:
        raise BadReply(f"The search text is not in {path}. Copy the lines exactly as they are now.")
    if len(pieces) > 2:
        before = (search.join(pieces[:n]) for n in range(1, len(pieces)))
        raise _ambiguous([part.count("\n") + 1 for part in before], path)
    return replacement.join(pieces)


def _ambiguous(numbers: Sequence[int], path: str) -> BadReply:
    listed = ", ".join(map(str, numbers[:8]))
    return BadReply(
        f"The search text occurs {len(numbers)} times, at lines {listed}. "
        f"Add lines around it. ({path})"
    )
