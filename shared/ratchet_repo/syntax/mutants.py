"""Small changes that a good test would notice. The grammars name most of their nodes alike."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ratchet_repo.syntax.base.trees import field_of, text_of
from ratchet_repo.syntax.languages import syntax_of

_PAIRS = "== !=, === !==, < <=, > >=, + -, and or, && ||"
_SWAPS = {a: b for pair in _PAIRS.split(", ") for a, b in (pair.split(), pair.split()[::-1])}
_BOUNDARIES = ("<", "<=", ">", ">=")
_MORE_SWAPS = {"*": "/", "/": "*", "//": "*", "%": "*", "??": "&&", "+=": "-=", "-=": "+="}
_OPPOSITES = "true false, True False, min max, any all, some every, floor ceil, break continue"
_WORDS = {a: b for pair in _OPPOSITES.split(", ") for a, b in (pair.split(), pair.split()[::-1])}
_OPERATIONS = ("binary_expression", "binary_operator", "boolean_operator", "comparison_operator")
_LOGICAL = ("and", "or", "&&", "||")
_NOT_BEHAVIOUR = re.compile(
    r"comment|type|raise_statement|throw_statement|decorator|attribute_item"
)
_SAYS = re.compile(r"(?i)(\w+\.)*_?(log(ger|ging)?|console|warn(ings)?|print(ln)?|debug|panic)\b")
_CALLS = ("call", "call_expression", "macro_invocation")


class Mutant(NamedTuple):
    """One piece of a file's text, as UTF-8, with another in its place."""

    rank: int  # The lower, the more its survival tells.
    node: Node
    new: str
    is_gross: bool = False  # It could hardly leave the behaviour as it was.

    @property
    def line(self) -> int:
        return self.node.start_point.row + 1

    @property
    def moves_a_boundary(self) -> bool:
        return self.node.type in _BOUNDARIES

    def made_in(self, text: str) -> str:
        data = text.encode()
        return (
            data[: self.node.start_byte].decode() + self.new + data[self.node.end_byte :].decode()
        )


def swaps_of(node: Node) -> Iterator[Mutant]:
    """Of a comparison, a sum or a condition: its operator for the nearest other."""
    for sign in node.children if node.type in _OPERATIONS else ():
        if sign.type in _SWAPS:
            is_boundary = sign.type in _BOUNDARIES
            yield Mutant(1 - is_boundary, sign, _SWAPS[sign.type], not is_boundary)


def mutants_in(path: str, node: Node) -> Iterator[Mutant]:
    """Types, messages and logging are left alone."""
    pending = [node]
    while pending:
        node = pending.pop()
        is_said = node.type in _CALLS and _SAYS.match(text_of(node))
        if not (is_said or _NOT_BEHAVIOUR.search(node.type)):
            yield from swaps_of(node)
            yield from _of_values(node)
            yield from _of_steps(
                node, syntax_of(path).functions.empty_body, syntax_of(path).negation
            )
            pending += reversed(node.named_children)


def _of_values(node: Node) -> Iterator[Mutant]:
    text, sign = text_of(node), node.child_by_field_name("operator")
    if sign and sign.type in _MORE_SWAPS and node.child_by_field_name("left"):
        yield Mutant(2, sign, _MORE_SWAPS[sign.type], True)
    elif sign and sign.type in _LOGICAL:
        yield from (Mutant(1, node, field_of(node, side)) for side in ("left", "right"))
    elif re.match("int|number", node.type) and re.fullmatch(r"0|[1-9]\d{0,15}", text):
        yield Mutant(2, node, str(int(text) + 1))
    elif text.rstrip(";") in _WORDS and not node.named_children and "string" not in node.type:
        is_called = node.parent and text_of(node.parent.parent).count(f"{text}(")
        if "identifier" not in node.type or is_called:
            yield Mutant(2, node, _WORDS[text.rstrip(";")] + ";" * text.endswith(";"))


def _of_steps(node: Node, nothing: str, negation: str) -> Iterator[Mutant]:
    condition = node.child_by_field_name("condition")
    if condition and re.match("if|elif|ternary", node.type) and "let" not in condition.type:
        is_wrapped = condition.type == "parenthesized_expression"
        inner = condition.named_children[-1] if is_wrapped else condition
        yield Mutant(3, inner, f"{negation}({text_of(inner)})", True)
    elif node.type == "expression_statement" and node.named_children:
        inner = node.named_children[0]
        is_stored = "assignment" in inner.type and re.search(r"[.\[]", field_of(inner, "left"))
        is_step = is_stored or inner.type in (*_CALLS, "await", "await_expression")
        if is_step and not _SAYS.match(text_of(node)) and not text_of(node).startswith("super"):
            yield Mutant(2, node, nothing, True)
