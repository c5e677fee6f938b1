"""Parses with tree-sitter, and reads the nodes of its trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module

from tree_sitter import Language, Node, Parser


@dataclass(frozen=True)
class Grammar:
    """How the files with one suffix are parsed."""

    language: str  # As a Markdown fence names it. Its package is tree_sitter_<language>.
    title: str
    query: str  # Captures what a file imports and declares. See queries.py.
    entry: str = "language"  # The package's function that gives the grammar.
    dialect: str = ""  # ast-grep's name for it, where that is not the language's.
    has_components: bool = False  # A function with a capital is used as a type is.
    parsed_by: str = ""  # A checker that parses for itself, and may know newer syntax.

    def parse(self, text: str) -> Node:
        return _parse(self, text)

    def load(self) -> Language:
        return _load(self.language, self.entry)


def suffix_of(path: str) -> str:
    return path.rpartition(".")[2] if "." in path else ""


def descendants(root: Node) -> Iterator[Node]:
    """The node itself and all below it, in the order of the text."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.named_children))


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field_of(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def end_of(node: Node) -> int:
    """Its last line, counted from 1."""
    return node.end_point.row + (1 if node.end_point.column else 0)


def lines_of(node: Node) -> range:
    """Counted from 1."""
    return range(node.start_point.row + 1, max(end_of(node), node.start_point.row + 1) + 1)


@cache
def _load(language: str, entry: str) -> Language:
    return Language(getattr(import_module(f"tree_sitter_{language}"), entry)())


@lru_cache(maxsize=32)
def _parse(grammar: Grammar, text: str) -> Node:
    return Parser(grammar.load()).parse(text.encode(errors="replace")).root_node
