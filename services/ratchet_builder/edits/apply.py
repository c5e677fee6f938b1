"""Applies a reply's edits to a state."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ratchet_builder.edits import search_replace
from ratchet_builder.edits.codemods import apply_codemod
from ratchet_builder.edits.forms import (
    BadReply,
    Codemod,
    Edit,
    FileEdit,
    Move,
    Remove,
    Replace,
    Splice,
    Write,
)
from ratchet_builder.edits.parse import read_reply
from ratchet_builder.edits.paths import is_made_up, near_matches, no_such_file, safe_path
from ratchet_builder.edits.placeholders import fill_in
from ratchet_builder.edits.whole_file import Rewrite, merged, resembles
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import Source, join_lines, split_lines
from ratchet_repo.syntax.languages import family_of, syntax_of

_NEW_FILE = Source(b"", "utf-8", ())


@dataclass(frozen=True)
class Setting:
    """What the model saw, which settles what it meant."""

    shown: Mapping[str, Collection[str]] = field(default_factory=dict)  # Qualified names by path.
    wording: str = ""  # The card's. A path that it names is meant literally.


def apply_reply(state: Snapshot, reply: str, setting: Setting) -> Snapshot:
    return apply_edits(state, read_reply(reply, state.has), setting)


def apply_edits(state: Snapshot, sent: Sequence[Edit], setting: Setting) -> Snapshot:
    """Codemods and moves go last, so that the other edits find the code as the model saw it."""
    edits = [edit for edit in sent if not isinstance(edit, Codemod | Move)]
    if any(edit.path for edit in edits):
        edits = [edit for edit in edits if edit.path or _namesakes(state, edit, setting)]
    placed = [(_place(state, edit, setting), edit) for edit in edits]
    # Written files go last: what they may drop depends on what the others still use.
    written = {path for path, edit in placed if isinstance(edit, Write)}
    placed.sort(key=lambda item: item[0] in written)
    for index, (path, edit) in enumerate(placed):
        state = state.updated({path: _apply(state, path, edit, setting, placed[index + 1 :])})
    for codemod in (edit for edit in sent if isinstance(edit, Codemod)):
        state = apply_codemod(state, codemod)
    for move in (edit for edit in sent if isinstance(edit, Move)):
        old, new = _place(state, Remove(move.path), setting), safe_path(state, move.place)
        state = state.updated({old: None, new: state.read(old)})
    return state


def _namesakes(state: Snapshot, edit: FileEdit, setting: Setting) -> list[str]:
    """For code sent without a path: the files that define the most of the same names."""
    code = edit.content if isinstance(edit, Write) else ""

    def names(path: str, text: str) -> set[str]:
        return syntax_of(path).defined_names(path, text)

    for paths in (setting.shown, state.paths):
        sent = {p: found for p in paths if family_of(p) and (found := names(p[-4:], code))}
        shared = {p: len(found & names(p, state.text(p))) for p, found in sent.items()}
        if most := max(shared.values(), default=0):
            return [path for path, count in shared.items() if count == most]
    return []


def _place(state: Snapshot, edit: FileEdit, setting: Setting) -> str:
    if edit.path is None:
        found = _namesakes(state, edit, setting)
        if len(found) != 1:
            raise BadReply("Put the file's path on its own line before the code block.")
        return safe_path(state, found[0])
    path = safe_path(state, edit.path)
    if state.has(path):
        return path
    near = near_matches(state, path)
    if isinstance(edit, Write):
        is_meant = edit.is_new or path in re.split(r"[\s`'\",;]+|\.(?!\S)", setting.wording)
        opens_package = "/" in path and syntax_of(path).marks_package(path)
        if not is_made_up(path) and (is_meant or not near or opens_package):
            return path
        alike = [other for other in near if resembles(state.text(other), edit.content)]
        if len(alike) == 1:
            return safe_path(state, alike[0])
        if not (alike or is_made_up(path) or any(other.endswith(path) for other in near)):
            return path
    elif isinstance(edit, Replace) and not any(edit.search) and not (near or is_made_up(path)):
        return path
    elif len(near) == 1 and not isinstance(edit, Remove):
        return safe_path(state, near[0])
    raise no_such_file(state, path, near)


def _apply(
    state: Snapshot,
    path: str,
    edit: FileEdit,
    setting: Setting,
    later: Sequence[tuple[str, FileEdit]],
) -> bytes | None:
    if isinstance(edit, Remove):
        return None
    source = state.source(path) if state.has(path) else _NEW_FILE
    if source is None:
        raise BadReply(f"A binary file cannot be edited: {path}")
    if isinstance(edit, Replace):
        text = search_replace.replace(source.text, edit)
    elif isinstance(edit, Splice):
        text = _splice(source.lines, edit)
    elif not source.text.strip():
        text = join_lines(fill_in(split_lines(edit.content), []))
    else:
        text = merged(
            Rewrite(state, path, source, edit.content, setting.shown.get(path, ()), later)
        )
    try:
        return source.encode(text)
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise BadReply(f"{character!a} cannot be written in {source.encoding}: {path}") from None


def _splice(lines: list[str], edit: Splice) -> str:
    if not 0 <= edit.lines.start <= edit.lines.stop <= len(lines):
        raise BadReply(f"The splice lies outside lines 1 to {len(lines)} of {edit.path}.")
    old = lines[edit.lines.start : edit.lines.stop]
    lines[edit.lines.start : edit.lines.stop] = fill_in(split_lines(edit.content), old)
    return join_lines(lines)
