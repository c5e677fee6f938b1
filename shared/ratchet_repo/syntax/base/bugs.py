"""Mistakes that show in the code as it is written."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from ratchet_repo.syntax.base.functions import Function
from ratchet_repo.syntax.base.trees import descendants, field_of, text_of

_TESTS_ITS_PART = ("not_operator", "unary_expression", "comparison_operator", "binary_operator")


class Bug(NamedTuple):
    """One such mistake."""

    line: int
    text: str
    is_sure: bool  # Its rule is nearly never wrong.


def bug_at(node: Node, text: str, is_sure: bool = True) -> Bug:
    return Bug(node.start_point.row + 1, text, is_sure)


def own_calls(root: Node, functions: Sequence[Function]) -> Iterator[tuple[Node, Function]]:
    """The calls that can only mean one of the file's own functions."""
    nodes = list(descendants(root))
    calls = [node for node in nodes if node.type in ("call", "call_expression")]
    callees = {call.child_by_field_name("function") for call in calls}
    bound = [
        text_of(node)
        for node in nodes
        if node.type == "identifier" and node not in callees
        if not (node.parent and "export" in node.parent.type)
    ]
    plain = [f for f in functions if f.node.parent and "decorated" not in f.node.parent.type]
    by_name = {f.name: f for f in plain if f.kind == "function" and bound.count(f.name) == 1}
    for call in calls:
        owner, _, name = field_of(call, "function").rpartition(".")
        if owner in ("self", "this"):
            around = next((f for f in functions if call.start_point.row + 1 in f.lines), None)
            name = f"{around.name.rpartition('.')[0]}.{name}" if around else ""
            yield from ((call, f) for f in plain if f.name == name and f.kind == "method")
        elif not owner and name in by_name:
            yield call, by_name[name]


def used_unawaited(call: Node) -> bool:
    """Whether its result is tested or computed with, as no promise or coroutine can be."""
    while call.parent and call.parent.type == "parenthesized_expression":
        call = call.parent
    if not (outer := call.parent):
        return False
    sign = field_of(outer, "operator")
    if outer.type == "boolean_operator" or sign in ("&&", "||", "??"):
        return call == outer.child_by_field_name("left") or used_unawaited(outer)
    is_computed = outer.type in (*_TESTS_ITS_PART, "binary_expression")
    is_condition = call == outer.child_by_field_name("condition")
    return is_condition or (is_computed and sign not in ("void", "typeof", "instanceof"))
