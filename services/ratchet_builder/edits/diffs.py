"""Reads a unified diff by its content, because models get the line numbers wrong."""

import re

from ratchet_builder.edits.forms import BadReply, Edit, Remove, Replace, Splice, Write
from ratchet_repo.source import join_lines

_HUNK = re.compile(r"@@(?: -(\d+))?")
_GIT_HEADERS = ("diff ", "index ", "new file mode", "deleted file mode", "\\ No newline")
_NOWHERE = "/dev/null"


def is_diff_start(lines: list[str], at: int) -> bool:
    return _is_file_header(lines, at) or lines[at].startswith(("diff --git ", "@@ "))


def read_diff(lines: list[str], at: int, path: str | None) -> tuple[list[Edit], int]:
    """The edits in the diff that starts here, and the index of its last line."""
    edits: list[Edit] = []
    old = new = path
    while at < len(lines):
        if _is_file_header(lines, at):
            old, new = _path(lines[at], "a/"), _path(lines[at + 1], "b/")
            edits += [Remove(old)] if new == _NOWHERE else []
            at += 2
        elif header := _HUNK.match(lines[at]):
            end = at + 1
            while end < len(lines) and _is_hunk_line(lines, end):
                end += 1
            if old is None or new is None:
                raise BadReply("The diff names no file. Start it with --- a/PATH and +++ b/PATH.")
            if new != _NOWHERE:
                edits.append(_hunk(old, new, int(header[1] or 0), lines[at + 1 : end]))
            at = end
        elif lines[at].startswith(_GIT_HEADERS):
            at += 1
        else:
            _refuse_stray_changes(lines[at:])
            break
    return edits, at - 1


def _is_file_header(lines: list[str], at: int) -> bool:
    return lines[at].startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ ")


def _is_hunk_line(lines: list[str], at: int) -> bool:
    return lines[at][:1] in ("", " ", "+", "-", "\\") and not _is_file_header(lines, at)


def _refuse_stray_changes(rest: list[str]) -> None:
    """Applying only the hunks before a broken line would be half an edit."""
    paragraph = rest[: rest.index("")] if "" in rest else rest
    if any(line.startswith(("+", "@@", "rename ")) for line in paragraph):
        raise BadReply(f"Diff lines start with a space, + or -, but this one does not: {rest[0]}")


def _path(header: str, prefix: str) -> str:
    name = header[4:].split("\t")[0].strip()
    if name.startswith('"'):  # git quotes unusual names, with octal escapes for their bytes.
        escaped = name.strip('"').encode().decode("unicode_escape", errors="replace")
        name = escaped.encode("latin-1", errors="replace").decode(errors="replace")
    return name.removeprefix(prefix)


def _hunk(old: str, new: str, line: int, body: list[str]) -> Edit:
    while body and not body[-1]:
        body = body[:-1]
    search = tuple(text[1:] for text in body if text[:1] in ("", " ", "-"))
    replacement = tuple(text[1:] for text in body if text[:1] in ("", " ", "+"))
    if old == _NOWHERE:
        return Write(new, join_lines(replacement), is_new=True)
    if old != new:
        raise BadReply("A diff cannot rename a file. Remove the old one and add the new one.")
    if not search:
        return Splice(new, range(line, line), join_lines(replacement))
    return Replace(new, search, replacement, line or None)
