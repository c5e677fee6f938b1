"""The names that a file declares, each with its role."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from tree_sitter import Node

from ratchet_repo.syntax.base.trees import text_of
from ratchet_repo.syntax.languages import grammar_of
from ratchet_repo.syntax.queries import Captures

# A value is a field, or a global that is not plainly a constant: several casings are usual there.
Role = Literal["var", "value", "const", "type", "function", "test"]

_BY_PRECEDENCE: tuple[Role, ...] = ("var", "value", "const", "type", "function")
# The language or a framework dictates these, so they say nothing about the authors.
_DICTATED = re.compile(
    r"__\w+__|_+|self|cls|constructor|serialVersionUID|maxDiff|(visit|do)_[A-Z]\w*"
    r"|(async)?([sS]etUp|[tT]earDown)(Class|Module|TestData)?"
)


class Name(NamedTuple):
    """One declaration."""

    text: str
    role: Role
    line: int  # From 1.


def names_among(path: str, captures: Captures, tests: Collection[str]) -> list[Name]:
    """In the order of the text. `tests` has the file's test functions, unqualified."""
    is_local, roles = _within(captures.get("scope", ())), dict[Node, Role]()
    for node in captures.get("binding", ()):
        roles[node] = "var" if is_local(node) else "const" if text_of(node).isupper() else "value"
    for role in _BY_PRECEDENCE:
        roles |= dict.fromkeys(captures.get(role, ()), role)
    found = []
    for node in sorted(roles, key=lambda node: node.start_byte):
        text, role = text_of(node), roles[node]
        if role == "function" and text in tests:
            role = "test"
        elif role == "function" and text[:1].isupper() and grammar_of(path).has_components:
            role = "type"
        if text and not _DICTATED.fullmatch(text):
            found.append(Name(text, role, node.start_point.row + 1))
    return found


def _within(scopes: Sequence[Node]) -> Callable[[Node], bool]:
    spans = sorted(scope.byte_range for scope in scopes)
    reach = [0, *accumulate((end for _, end in spans), max)]
    return lambda node: node.start_byte < reach[bisect_left(spans, node.byte_range)]
