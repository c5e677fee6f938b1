"""All that the graph wants of a file, found in one pass by tree-sitter and not in Python.

A grammar's query captures each `@import`, and each declaration under its role in names.py.
`@binding` is a variable if it lies within a `@scope`. Every identifier is a `@reference`.
"""

from functools import cache

from tree_sitter import Node, Query, QueryCursor

from ratchet_repo.syntax.base.trees import Grammar
from ratchet_repo.syntax.languages import grammar_of, parse

Captures = dict[str, list[Node]]


def captures_in(path: str, text: str) -> Captures:
    """The nodes of each capture come in no set order."""
    return QueryCursor(_query(grammar_of(path))).captures(parse(path, text))


@cache
def _query(grammar: Grammar) -> Query:
    loaded = grammar.load()
    kinds = {
        loaded.node_kind_for_id(number) or ""
        for number in range(loaded.node_kind_count)
        if loaded.node_kind_is_named(number) and loaded.node_kind_is_visible(number)
    }
    identifiers = " ".join(f"({kind})" for kind in sorted(kinds) if kind.endswith("identifier"))
    return Query(loaded, f"{grammar.query} [{identifiers}] @reference")
