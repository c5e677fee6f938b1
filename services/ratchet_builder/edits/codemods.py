"""Rewrites every match of an ast-grep pattern."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ratchet.errors import InputError
from ratchet_builder.edits.forms import BadReply, Codemod
from ratchet_builder.edits.paths import near_matches, no_such_file
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import indent_of
from ratchet_repo.syntax.languages import dialect_of, family_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_VARIABLE = re.compile(r"\$(\$\$)?([A-Z][A-Z0-9_]*)\b")


def apply_codemod(state: Snapshot, edit: Codemod) -> Snapshot:
    """A glob only ever selects among the repository's own files."""
    try:
        files = [path for path in state.paths if matches([edit.path.removeprefix("./")], path)]
    except InputError:  # Not a glob.
        files = []
    near = [] if files else near_matches(state, edit.path)
    if not files and len(near) != 1:
        raise no_such_file(state, edit.path, near)
    result = rewritten(state, files or near, edit.pattern, edit.rewrite)
    if result == state:
        raise BadReply(f"The codemod's pattern matches no code in {edit.path}, or changes none.")
    return result


def rewritten(state: Snapshot, paths: Iterable[str], pattern: str, rewrite: str) -> Snapshot:
    """A pattern may be for only one of the files' languages, but must be code in some."""
    from ast_grep_py import SgRoot

    if unknown := set(_VARIABLE.findall(rewrite)) - set(_VARIABLE.findall(pattern)):
        dollars, name = min(unknown)
        raise BadReply(f"The rewrite uses ${dollars}{name}, which the pattern does not have.")
    updates, is_code = {}, set[bool]()
    for path in filter(family_of, paths):
        if not (source := state.source(path)):
            continue
        root = SgRoot(source.text, dialect_of(path)).root()
        try:
            found = root.find_all(pattern=pattern)
        except RuntimeError:
            is_code.add(False)
            continue
        is_code.add(True)
        try:
            updates[path] = source.encode(_render(source.text, 0, len(source.text), found, rewrite))
        except UnicodeEncodeError:
            raise BadReply(f"The rewrite cannot be written in {source.encoding}: {path}") from None
    if is_code == {False}:
        raise BadReply("The codemod's pattern must be one expression or statement.")
    return state.updated(updates)


def _render(text: str, start: int, stop: int, found: Sequence["SgNode"], rewrite: str) -> str:
    """A stretch of the text with its matches rewritten, also those inside another's variables."""
    parts, at = [], start
    for index, node in enumerate(found):
        first, last = _span([node])
        if at <= first and last <= stop:
            parts += [text[at:first], _filled(text, node, found[index + 1 :], rewrite)]
            at = last
    return "".join([*parts, text[at:stop]])


def _filled(text: str, node: "SgNode", inner: Sequence["SgNode"], rewrite: str) -> str:
    def value(variable: re.Match[str]) -> str:
        name = variable[2]
        taken = node.get_multiple_matches(name) if variable[1] else [node.get_match(name)]
        nodes = [item for item in taken if item is not None]
        return _render(text, *_span(nodes), inner, rewrite) if nodes else ""

    start, _ = _span([node])
    margin = indent_of(text[text.rfind("\n", 0, start) + 1 : start])
    return _VARIABLE.sub(value, re.sub(r"\n(?=.)", f"\n{margin}", rewrite))


def _span(nodes: Sequence["SgNode"]) -> tuple[int, int]:
    return nodes[0].range().start.index, nodes[-1].range().end.index
