"""The languages that Ratchet can parse, and how to parse them."""

from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module

from tree_sitter import Language, Node, Parser

_JAVASCRIPT = ("javascript", "javascript", "language")
_TYPESCRIPT = ("javascript", "typescript", "language_typescript")
# By suffix: the family, the grammar's package, and its entry point.
_GRAMMARS: dict[str, tuple[str, str, str]] = {
    **dict.fromkeys(("py", "pyi"), ("python", "python", "language")),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), _JAVASCRIPT),
    **dict.fromkeys(("ts", "mts", "cts"), _TYPESCRIPT),
    "tsx": ("javascript", "typescript", "language_tsx"),
    "go": ("go", "go", "language"),
    "rs": ("rust", "rust", "language"),
    "java": ("java", "java", "language"),
}
_TITLES = {"javascript": "JavaScript", "typescript": "TypeScript"}


def suffix_of(path: str) -> str:
    return path.rpartition(".")[2] if "." in path else ""


def family_of(path: str) -> str | None:
    """The toolchain that it belongs to: TypeScript is in JavaScript's. None if unknown."""
    return _GRAMMARS.get(suffix_of(path), (None,))[0]


def language_of(path: str) -> str:
    """As a Markdown fence names it; empty if unknown."""
    return _GRAMMARS.get(suffix_of(path), ("", ""))[1]


def title_of(language: str) -> str:
    return _TITLES.get(language, language.capitalize())


def parse(path: str, text: str) -> Node:
    return _parse(suffix_of(path), text)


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


def first_fault(path: str, text: str) -> int | None:
    """The line at which the text stops parsing, if it does."""
    node = parse(path, text)
    if not node.has_error:
        return None
    while broken := [child for child in node.children if child.has_error]:
        node = broken[0]
    return node.start_point.row + 1


@cache
def grammar_of(suffix: str) -> Language:
    _, package, entry = _GRAMMARS[suffix]
    return Language(getattr(import_module(f"tree_sitter_{package}"), entry)())


@lru_cache(maxsize=32)
def _parse(suffix: str, text: str) -> Node:
    return Parser(grammar_of(suffix)).parse(text.encode(errors="replace")).root_node
