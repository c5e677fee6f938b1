"""Which statements run. Each leaves a file behind, so no LLVM tools are needed."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from ratchet_ecosystems.base.probe import with_edits
from ratchet_ecosystems.base.results import SuiteRun
from ratchet_ecosystems.base.runner import TestInvocation
from ratchet_repo.syntax.base.trees import ancestors, descendants, text_of
from ratchet_repo.syntax.languages import parse

Marks = list[tuple[str, int]]
"""The path and line of each, by its number."""

# On one line, so that errors keep their places. It names std itself, for a crate with `no_std`.
_MARK = (
    "#[allow(warnings)] { extern crate std as ratchet; "
    "static RATCHET: ratchet::sync::Once = ratchet::sync::Once::new(); "
    'RATCHET.call_once(|| { let _ = ratchet::fs::write(%s, ""); }); }; '
)
_NO_STATEMENT = re.compile(r"comment|_item$|use_declaration|label|macro_definition")


def put_marks(invocation: TestInvocation) -> Marks:
    """In the invocation's copy, before each statement that is to be traced."""
    state, marks = invocation.state, Marks()
    for path, lines in (invocation.selection.trace or {}).items():
        edits, text = [], state.text(path)
        is_wanted = lines != [] and invocation.environment.owns(path)
        for node in _statements(path, text) if is_wanted else ():
            if lines is None or node.start_point.row + 1 in lines:
                file = json.dumps(f"{invocation.box}/ran-{len(marks)}", ensure_ascii=False)
                edits.append((node.start_byte, node.start_byte, _MARK % file))
                marks.append((path, node.start_point.row + 1))
        if edits:
            state.write_changes(invocation.tree.copy, {path: with_edits(text, edits).encode()})
    if marks:
        invocation.environment.furnish(invocation.tree.copy)
    return marks


def with_coverage(run: SuiteRun, invocation: TestInvocation, marks: Marks) -> SuiteRun:
    """A file that takes no mark, or does not compile with them, is not traced."""
    asked = frozenset(path for path, lines in (invocation.selection.trace or {}).items() if lines)
    marked = frozenset(path for path, _ in marks if not run.having("unimported"))
    hits = ((*mark, (invocation.box / f"ran-{n}").exists()) for n, mark in enumerate(marks))
    return replace(run.with_hits(hits), entered=marked, untraced=asked - marked)


def _statements(path: str, text: str) -> Iterator[Node]:
    """Not those that run as the crate compiles, or that an attribute may leave out."""
    for node in descendants(parse(path, text)):
        if node.parent and node.parent.type == "block" and not _NO_STATEMENT.search(node.type):
            before = node.prev_named_sibling
            is_marked = before and before.type == "attribute_item"
            if not (is_marked or any(map(_is_constant, ancestors(node)))):
                yield node


def _is_constant(node: Node) -> bool:
    modifiers = (text_of(child) for child in node.children if child.type == "function_modifiers")
    return node.type.startswith(("const_", "static_")) or any("const" in m for m in modifiers)
