"""Applies a reply's edits to a state."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ratchet_builder.edits import search_replace
from ratchet_builder.edits.braced_file import rewrite_braced
from ratchet_builder.edits.codemods import apply_codemod
from ratchet_builder.edits.forms import BadReply, Codemod, FileEdit, Remove, Replace, Splice, Write
from ratchet_builder.edits.indentation import reindent, step_of
from ratchet_builder.edits.parse import read_reply
from ratchet_builder.edits.paths import is_made_up, near_matches, no_such_file, safe_path
from ratchet_builder.edits.placeholders import fill_in
from ratchet_builder.edits.python_file import defined_names, rewrite
from ratchet_repo.projects.file_roles import is_prose, is_python
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import Source, join_lines, split_lines
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.outline import lines_inside_strings, outline, walk
from ratchet_repo.syntax.structure import units_in

_NEW_FILE = Source(b"", "utf-8", ())


@dataclass(frozen=True)
class Setting:
    """What the model saw, which settles what it meant."""

    shown: Mapping[str, Collection[str]] = field(default_factory=dict)  # Qualified names by path.
    wording: str = ""  # The card's. A path that it names is meant literally.


def apply_reply(state: Snapshot, reply: str, setting: Setting) -> Snapshot:
    """Codemods go last, so that the other edits find the code as the model saw it."""
    sent = read_reply(reply, state.has)
    edits = [edit for edit in sent if not isinstance(edit, Codemod)]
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
    return state


def _namesakes(state: Snapshot, edit: FileEdit, setting: Setting) -> list[str]:
    """For code sent without a path: the files that define the most of the same names."""
    code = edit.content if isinstance(edit, Write) else ""

    def names(path: str, text: str) -> set[str]:
        if is_python(path):
            return defined_names(text)
        return {unit.names[0] for unit in walk(units_in(path, text)) if unit.is_definition}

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
        if not is_made_up(path) and (is_meant or not near or path.endswith("/__init__.py")):
            return path
        alike = [other for other in near if _resembles(state.text(other), edit.content)]
        if len(alike) == 1:
            return safe_path(state, alike[0])
        if not (alike or is_made_up(path) or any(other.endswith(path) for other in near)):
            return path
    elif isinstance(edit, Replace) and not any(edit.search) and not (near or is_made_up(path)):
        return path
    elif len(near) == 1 and not isinstance(edit, Remove):
        return safe_path(state, near[0])
    raise no_such_file(state, path, near)


def _resembles(old: str, new: str) -> bool:
    lines = {line.strip() for line in split_lines(old) if len(line.strip()) > 3}
    shares_line = not lines.isdisjoint(map(str.strip, split_lines(new)))
    return bool(defined_names(old) & defined_names(new)) if defined_names(old) else shares_line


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
    elif is_python(path):
        text = rewrite(
            source.text,
            _in_step(source.lines, edit.content, lines_inside_strings(edit.content)),
            setting.shown.get(path, ()),
            lambda name: _is_used_elsewhere(state, path, name, later),
        )
    elif family_of(path):
        text = rewrite_braced(
            path,
            source.text,
            _in_step(source.lines, edit.content) if step_of(source.lines) == "\t" else edit.content,
            setting.shown.get(path, ()),
            lambda name: _is_mentioned_elsewhere(state, path, name),
        )
    else:
        has_tabs = step_of(source.lines) == "\t" and not is_prose(path)
        content = _in_step(source.lines, edit.content) if has_tabs else edit.content
        text = _rewrite_text(source.lines, content)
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


def _in_step(old: list[str], content: str, verbatim: Collection[int] = ()) -> str:
    """Models send four spaces, whatever the file is indented with."""
    lines = split_lines(content)
    return join_lines(reindent(lines, ("", ""), (step_of(lines), step_of(old)), verbatim))


def _rewrite_text(old: list[str], content: str) -> str:
    new = fill_in(split_lines(content), old)
    if len(old) > 20 and 2 * len(new) < len(old):
        raise BadReply("That is far shorter than the file. Send all of it, or use SEARCH/REPLACE.")
    return join_lines(new)


def _is_mentioned_elsewhere(state: Snapshot, path: str, name: str) -> bool:
    others = (other for other in state.paths if other != path and family_of(other))
    return any(re.search(rf"\b{re.escape(name)}\b", state.text(other)) for other in others)


def _is_used_elsewhere(
    state: Snapshot, path: str, name: str, later: Sequence[tuple[str, FileEdit]]
) -> bool:
    """Whether another file, as the reply will leave it, mentions the name without defining it."""
    word = re.compile(rf"\b{re.escape(name)}\b")
    rewritten = {other: edit.content for other, edit in later if isinstance(edit, Write)}
    for other in {*state.paths, *rewritten} - {path}:
        if not (is_python(other) or other.endswith((".toml", ".cfg"))):
            continue
        texts = [state.text(other), rewritten.get(other, "")]
        if defined_names(texts[0]) <= defined_names(texts[1]) and other in rewritten:
            texts = texts[1:]
        for text in filter(word.search, texts):
            defined = (u.names for u in walk(outline(text)) if not u.owner and u.kind != "import")
            if not any(name in names for names in defined):
                return True
    return False
