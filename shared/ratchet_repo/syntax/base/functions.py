"""A file's functions, closures included, with what it takes to call them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from tree_sitter import Node

from ratchet_repo.syntax.base.trees import descendants, field_of, lines_of, text_of


class Parameter(NamedTuple):
    """One parameter, as it is written."""

    name: str
    default: str = ""
    annotation: str = ""
    is_optional: bool = False
    is_rest: bool = False
    by_position: bool = True
    by_name: bool = False


class Example(NamedTuple):
    """A call that a function's documentation shows, with its result."""

    line: int
    call: str
    expected: str
    setup: tuple[str, ...] = ()  # The statements that come before it.


@dataclass(frozen=True)
class Function:
    """Its name is qualified, and has `#2` after it if an earlier one has the same."""

    name: str
    node: Node
    kind: Literal["function", "method", "closure"] = "function"
    parameters: tuple[Parameter, ...] = ()  # Without the receiver.
    is_public: bool = False
    is_async: bool = False
    has_receiver: bool = False

    @property
    def body(self) -> Node:
        return self.node.child_by_field_name("body") or self.node

    @property
    def lines(self) -> range:
        return lines_of(self.node)

    @property
    def title(self) -> str:
        return (
            self.name.rstrip("0123456789").removesuffix("#") if "#" in self.name[1:] else self.name
        )

    @property
    def short_name(self) -> str:
        return self.title.rpartition(".")[2]

    @cached_property
    def calls(self) -> frozenset[str]:
        """The last names of what it calls, or hands to a call."""
        found = (
            text_of(part).rpartition(".")[2]
            for node in descendants(self.body)
            if node.type in ("call", "call_expression", "new_expression")
            for part in (node.named_children[0], *node.named_children[-1].named_children)
            if part == node.named_children[0] or "." not in text_of(part)
        )
        return frozenset(found)

    @cached_property
    def mentions(self) -> frozenset[str]:
        found = (node for node in descendants(self.node) if node.type.endswith("identifier"))
        own = self.node.child_by_field_name("name")
        return frozenset(text_of(node) for node in found if node != own)


class Functions:
    """As it stands, it finds functions by their nodes, and knows nothing of their parameters."""

    nodes: tuple[str, ...] = ("function_declaration", "method_declaration", "function_item")
    constructors: tuple[str, ...] = ()
    comparisons: tuple[str, ...] = ()  # The methods through which an assertion may compare.
    empty_body = ""  # One that does nothing, where that always compiles.
    awaitable = "(?!)"  # Finds, in a group, each name that is declared to need an `await`.

    def found_in(self, root: Node) -> list[Function]:
        seen: Counter[str] = Counter()
        found = []
        for node in descendants(root):
            if node.is_named and node.type in self.nodes and (function := self.read(node, root)):
                seen[function.name] += 1
                number = f"#{seen[function.name]}" * (seen[function.name] > 1)
                found.append(replace(function, name=function.name + number))
        return found

    def read(self, node: Node, root: Node) -> Function | None:
        return Function(field_of(node, "name"), node) if node.child_by_field_name("body") else None

    def constants(self, root: Node) -> Iterator[tuple[str, Node]]:
        """The public ones, with their values."""
        yield from ()

    def examples(self, function: Function) -> Iterator[Example]:
        yield from ()
