"""Merges a block of code into a file that exists, in the way that suits the file's language."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from ratchet_builder.edits.braced_file import rewrite_braced
from ratchet_builder.edits.forms import BadReply, FileEdit, Write
from ratchet_builder.edits.indentation import reindent, step_of
from ratchet_builder.edits.placeholders import fill_in
from ratchet_builder.edits.python_file import rewrite
from ratchet_repo.file_names import is_prose
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import Source, join_lines, split_lines
from ratchet_repo.syntax.base.outline import walk
from ratchet_repo.syntax.languages import family_of, syntax_of
from ratchet_repo.syntax.python.outline import defined_names, lines_inside_strings, outline


class Rewrite(NamedTuple):
    """A block that a model sent for a file, which may be all of the file or a part."""

    state: Snapshot
    path: str
    old: Source
    content: str
    shown: Collection[str]  # The qualified names that the model saw.
    later: Sequence[tuple[str, FileEdit]]  # The reply's edits that are still to come, by path.


def merged(sent: Rewrite) -> str:
    family = family_of(sent.path)
    return _OWN_MERGES.get(family, _braced)(sent) if family else _text(sent)


def resembles(old: str, new: str) -> bool:
    lines = {line.strip() for line in split_lines(old) if len(line.strip()) > 3}
    shares_line = not lines.isdisjoint(map(str.strip, split_lines(new)))
    return bool(defined_names(old) & defined_names(new)) if defined_names(old) else shares_line


def _python(sent: Rewrite) -> str:
    content = _in_step(sent.old.lines, sent.content, lines_inside_strings(sent.content))
    is_used = partial(_is_used_elsewhere, sent.state, sent.path, later=sent.later)
    return rewrite(sent.old.text, content, sent.shown, is_used)


_OWN_MERGES = {"python": _python}


def _braced(sent: Rewrite) -> str:
    old = sent.old.lines
    content = _in_step(old, sent.content) if step_of(old) == "\t" else sent.content
    is_used = partial(_is_mentioned_elsewhere, sent.state, sent.path)
    return rewrite_braced(sent.path, sent.old.text, content, sent.shown, is_used)


def _text(sent: Rewrite) -> str:
    old = sent.old.lines
    has_tabs = step_of(old) == "\t" and not is_prose(sent.path)
    new = fill_in(split_lines(_in_step(old, sent.content) if has_tabs else sent.content), old)
    if len(old) > 20 and 2 * len(new) < len(old):
        raise BadReply("That is far shorter than the file. Send all of it, or use SEARCH/REPLACE.")
    return join_lines(new)


def _in_step(old: list[str], content: str, verbatim: Collection[int] = ()) -> str:
    """Models send four spaces, whatever the file is indented with."""
    lines = split_lines(content)
    return join_lines(reindent(lines, ("", ""), (step_of(lines), step_of(old)), verbatim))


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
        if not (syntax_of(other) is syntax_of(path) or other.endswith((".toml", ".cfg"))):
            continue
        texts = [state.text(other), rewritten.get(other, "")]
        if defined_names(texts[0]) <= defined_names(texts[1]) and other in rewritten:
            texts = texts[1:]
        for text in filter(word.search, texts):
            defined = (u.names for u in walk(outline(text)) if not u.owner and u.kind != "import")
            if not any(name in names for names in defined):
                return True
    return False
