"""Which parts of a language's code bear on what it does when it runs."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from ratchet_repo.syntax.base.trees import text_of

_DIRECTIVE = re.compile(r"^#!|^//(go:|export |line )|\+build|#cgo|#include|@jsx|webpack|coding[:=]")


class Binding(NamedTuple):
    """One name that an import gives a file. It is empty if the import is only for its effects."""

    name: str
    item: str  # What the module calls it. Empty for the module itself.
    module: str


class Running:
    """As it stands, only comments and layout do not count."""

    # Patterns.
    surroundings = ""  # For what tells only the platform, version or manner of starting.
    qualifiers = ""  # For the other names in such a question.
    run_unasked = ".*"  # For the private names that may be used though nothing mentions them.
    never_run = ""  # For a line that no test is expected to reach.
    scripts = ""  # For the paths of build scripts.

    def is_inert(self, node: Node) -> bool:
        return "comment" in node.type and not _DIRECTIVE.search(text_of(node))

    def inside(self, node: Node) -> Sequence[Node] | None:
        """For a node that only wraps others, those that count."""
        return node.named_children if node.type == "parenthesized_expression" else None

    def kind_of(self, node: Node) -> str:
        """The same for two ways to write one thing."""
        return node.type

    def bindings(self, statement: Node) -> Iterator[Binding]:
        """None for any statement but an import."""
        yield from ()
