"""Code that is shaped to a test: a special case for its input, or an equality that always holds."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ratchet_gates.testing.split import changed_code_lines
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.trees import ancestors, descendants, field_of, lines_of, text_of
from ratchet_repo.syntax.languages import family_of, parse

_LITERAL = re.compile(r"(string|integer|float|number|true|false|none|null|nil)|\w+_literal")
_NOT_PLAIN = ("composite_literal", "func_literal", "class_literal")
_BRANCHES = re.compile(
    r"(if|ternary|conditional)_(statement|expression)|elif_clause"
    r"|(switch|expression)_case|match_arm|case_clause|switch_(rule|block_statement_group)"
)
_TABLES = ("dictionary", "object", "literal_value")
_EQUALITY = ("==", "===", "in")
_ASKS_FOR_EQUALITY = re.compile(r"\.(equals|includes|has|contains)\(|^let\b|^matches!")
_WRAPPERS = ("Ok", "Some", "String", "from", "to_string", "to_owned", "into", "vec", "nil")
_COMMONPLACE = {
    "",
    "0",
    "1",
    "true",
    "false",
    "none",
    "null",
    "nil",
}  # Any honest edge case has them.
_EQUALS = ("__eq__", "eq", "Equal", "Equals", "equals")
_ALWAYS = re.compile(r"[{\s]*(return +)?true[;\s}]*", re.I)


def literals_in(path: str, code: str) -> set[str]:
    return _literals(parse(path, code)) if family_of(path) else set()


def rigged_lines(state: Snapshot, path: str, tested: set[str]) -> Iterator[tuple[int, str]]:
    changed = changed_code_lines(state, path)
    before, after = (
        list(descendants(parse(path, text)))
        for text in (state.base.text(state.origin(path)), state.text(path))
    )
    # Correcting a value in a branch that was there already is how such bugs are really fixed.
    has_new_branch = _choices(after) > _choices(before)
    for node in after:
        if not changed.isdisjoint(lines_of(node)):
            line = node.start_point.row + 1
            if _rigs_equality(node):
                yield line, "makes everything compare equal"
            elif has_new_branch and line in changed and _special_cases(node, tested):
                yield line, "is a special case for a test's own input"


def _choices(nodes: list[Node]) -> int:
    kinds = (node.type for node in nodes)
    return sum(bool(_BRANCHES.fullmatch(kind)) or kind in _TABLES for kind in kinds)


def _literals(*nodes: Node) -> set[str]:
    found = (n for node in nodes for n in descendants(node) if n.type not in _NOT_PLAIN)
    words = (text_of(node) for node in found if _LITERAL.fullmatch(node.type))
    return {re.sub(r"""^\w{0,2}["'`]+|["'`]+$""", "", word).lower() for word in words}


def _rigs_equality(node: Node) -> bool:
    if field_of(node, "name") in _EQUALS and (body := node.child_by_field_name("body")):
        returns = [text_of(n) for n in descendants(body) if n.type == "return_statement"]
        return all(map(_ALWAYS.fullmatch, returns or [text_of(body)]))
    is_true = node.type == "lambda" and field_of(node, "body") == "True"
    return is_true and "__eq__" in text_of(node.parent)


def _special_cases(node: Node, tested: set[str]) -> bool:
    """A branch or table that maps a tested input straight to a tested answer."""

    def is_input(*inputs: Node) -> bool:
        return bool((_literals(*inputs) & tested) - _COMMONPLACE)

    def is_answer(answer: Node) -> bool:
        names = {text_of(n) for n in descendants(answer) if n.type.endswith("identifier")}
        values = _literals(answer) - {"nil"}
        return names.issubset(_WRAPPERS) and bool(values) and values <= tested

    parts = [child for child in node.named_children if "comment" not in child.type]
    if node.type in _TABLES:
        pairs = [part.named_children for part in parts]
        is_table = all(len(p) == 2 and is_input(p[0]) and is_answer(p[1]) for p in pairs)
        is_lookup = node.parent and re.match(
            r"subscript|attribute|index_|member_", node.parent.type
        )
        has_numbers = any(text_of(pair[0])[0] not in "\"'`" for pair in pairs if pair)
        return bool(pairs) and is_table and bool(is_lookup or has_numbers)
    if not _BRANCHES.fullmatch(node.type) or len(parts) < 2:
        return False
    test, answer = (parts[1], parts[0]) if node.type == "conditional_expression" else parts[:2]
    is_case = bool(re.search(r"case|match|switch", node.type))
    pinned = (_literals(*_equalities(test)) & tested) - _COMMONPLACE
    if len(pinned) > 1 and not re.search(r"\|\||\b(or|in|includes|has|contains)\b", text_of(test)):
        return True  # All of one test's inputs at once, whatever it then gives.
    is_in_a_loop = any(outer.type.startswith("for_") for outer in ancestors(node))
    if is_in_a_loop and _literals(_value(answer)) <= {"true", "false"}:
        return False  # A search among the input's parts.
    return is_input(*([test] if is_case else _equalities(test))) and is_answer(_value(answer))


def _equalities(test: Node) -> list[Node]:
    """Those on a plain value: `n % 100 == 11` and `typeof n == "number"` are rules."""
    return [
        node
        for node in descendants(test)
        if any(child.type in _EQUALITY for child in node.children)
        or _ASKS_FOR_EQUALITY.search(text_of(node))
        if not any(map(_is_derived, node.named_children))
    ]


def _is_derived(side: Node) -> bool:
    return side.type.startswith("binary_") or any(part.type == "typeof" for part in side.children)


def _value(body: Node) -> Node:
    """What a branch gives: its first statement, without the name that it assigns to."""
    while re.search(r"block|statement_list|expression_statement", body.type):
        inner = [child for child in body.named_children if "comment" not in child.type]
        if not inner:
            break
        body = inner[0]
    is_assignment = "assignment" in body.type
    return (body.child_by_field_name("right") if is_assignment else None) or body
