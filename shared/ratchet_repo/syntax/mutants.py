"""Small changes that a good test would notice, or that mend a slip.

The grammars name most of their nodes alike.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ratchet.text import clip
from ratchet_repo.syntax.base.trees import field_of, lines_of, text_of
from ratchet_repo.syntax.languages import syntax_of

_PAIRS = "== !=, === !==, < <=, > >=, + -, and or, && ||"
_SWAPS = {a: b for pair in _PAIRS.split(", ") for a, b in (pair.split(), pair.split()[::-1])}
_BOUNDARIES = ("<", "<=", ">", ">=")
_MORE_SWAPS = {"*": "/", "/": "*", "//": "*", "%": "*", "??": "&&", "+=": "-=", "-=": "+="}
_OPPOSITES = "true false, True False, min max, any all, some every, floor ceil, break continue"
_WORDS = {a: b for pair in _OPPOSITES.split(", ") for a, b in (pair.split(), pair.split()[::-1])}
_OPERATIONS = ("binary_expression", "binary_operator", "boolean_operator", "comparison_operator")
_NOTS = ("not", "!")
_LOGICAL = ("and", "or", "&&", "||")
_NOT_BEHAVIOUR = re.compile(
    r"comment|type|raise_statement|throw_statement|decorator|attribute_item"
)
_SAYS = re.compile(r"(?i)(\w+\.)*_?(log(ger|ging)?|console|warn(ings)?|print(ln)?|debug|panic)\b")
_SWAPS_BACK = {
    "*": ("//", "%"),
    "/": ("//",),
    "//": ("/",),
    "&&": ("??",),
    "||": ("??",),
    "??": ("||",),
    "<": (">", ">="),
    "<=": (">=", ">"),
    ">": ("<", "<="),
    ">=": ("<=", "<"),
    "is": ("is not",),
    "is not": ("is",),
    "in": ("not in",),
    "not in": ("in",),
}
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

    @property
    def told(self) -> str:
        """For a person."""
        node = self.node
        whole = node.parent if node.parent and not node.named_children else node
        data, start = whole.text or b"", whole.start_byte
        new = data[: node.start_byte - start] + self.new.encode() + data[node.end_byte - start :]
        if node.type == "expression_statement":
            return f"{_quoted(text_of(node))} left out"
        sides = (new.decode(), text_of(whole)) if len(data) < 70 else (self.new, text_of(node))
        return " in place of ".join(map(_quoted, sides))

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
    for inner in _behaviour_in(node, lines_of(node)):
        yield from _of_node(path, inner)


def repairs_in(path: str, root: Node, lines: range) -> Iterator[Mutant]:
    """The mutants and their inverses, in lines counted from 1. The lower ranks mend more often.

    None leaves a step out, which passes weak tests far more often than it is right.
    """
    for node in _behaviour_in(root, lines):
        found = [*_inverses(node), *_negated_sides(node, syntax_of(path).negation)]
        for mutant in _of_node(path, node):
            if mutant.node == node and node.type in _OPERATIONS:  # Half of a condition goes.
                found.append(mutant._replace(rank=4))
            elif mutant.node.type != "expression_statement" and not _has_an_opposite(mutant.node):
                found.append(mutant)
        yield from (mutant for mutant in found if mutant.line in lines)


def _behaviour_in(node: Node, lines: range) -> Iterator[Node]:
    """Types, messages and logging are left alone."""
    pending = [node]
    while pending:
        node = pending.pop()
        is_near = node.start_point.row + 1 < lines.stop and node.end_point.row + 1 >= lines.start
        is_said = node.type in _CALLS and _SAYS.match(text_of(node))
        if is_near and not (is_said or _NOT_BEHAVIOUR.search(node.type)):
            yield node
            pending += reversed(node.named_children)


def _of_node(path: str, node: Node) -> Iterator[Mutant]:
    yield from swaps_of(node)
    yield from _of_values(node)
    yield from _of_steps(node, syntax_of(path).functions.empty_body, syntax_of(path).negation)


def _inverses(node: Node) -> Iterator[Mutant]:
    """Of the mutants that are not their own, with the other slips of the same sort."""
    if _is_negation(node):
        inner = node.named_children[-1]
        is_whole = node.parent and re.match("if|elif|while|parenthesized", node.parent.type)
        is_bare = is_whole and inner.type == "parenthesized_expression"
        yield Mutant(1, node, text_of(inner.named_children[-1] if is_bare else inner))
    elif _is_whole_number(node) and text_of(node) != "0":
        yield Mutant(2, node, str(int(text_of(node)) - 1))
    for sign in node.children if node.type in _OPERATIONS else ():
        yield from (Mutant(3, sign, new) for new in _SWAPS_BACK.get(sign.type, ()))
        if sign.type in ("+", "-") and field_of(node, "right") == "1":
            yield Mutant(1, node, field_of(node, "left"))


def _negated_sides(node: Node, negation: str) -> Iterator[Mutant]:
    for side in node.named_children if field_of(node, "operator") in _LOGICAL else ():
        if re.match("call|identifier|attribute|member|selector|field|subscript", side.type):
            yield Mutant(2, side, negation + text_of(side))


def _has_an_opposite(node: Node) -> bool:
    """Whether another repair says the same as negating it, and more plainly."""
    signs = node.children if node.type in _OPERATIONS else ()
    return _is_negation(node) or any(re.fullmatch("[=!]==?|is.*|.*in", s.type) for s in signs)


def _is_negation(node: Node) -> bool:
    return node.type in ("not_operator", "unary_expression") and node.children[0].type in _NOTS


def _is_whole_number(node: Node) -> bool:
    return bool(
        re.match("int|number", node.type) and re.fullmatch(r"0|[1-9]\d{0,15}", text_of(node))
    )


def _quoted(code: str) -> str:
    return f"`{clip(' '.join(code.split()), 70)}`"


def _of_values(node: Node) -> Iterator[Mutant]:
    text, sign = text_of(node), node.child_by_field_name("operator")
    if sign and sign.type in _MORE_SWAPS and node.child_by_field_name("left"):
        yield Mutant(2, sign, _MORE_SWAPS[sign.type], True)
    elif sign and sign.type in _LOGICAL:
        yield from (Mutant(1, node, field_of(node, side)) for side in ("left", "right"))
    elif _is_whole_number(node):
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
