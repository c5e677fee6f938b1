"""The imports that a file writes, at any depth."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from ratchet_repo.syntax.languages import (
    ancestors,
    descendants,
    family_of,
    field_of,
    parse,
    text_of,
)

_GUARDS = ("try_statement", "if_statement", "with_statement")


class Import(NamedTuple):
    module: str  # As written.
    names: tuple[str, ...]  # What a Python `from` import takes from it.
    line: int
    optional: bool  # Under a `try` or an `if`, so it may be meant for another environment.


def imports_in(path: str, text: str) -> list[Import]:
    return imports_among(path, descendants(parse(path, text)))


def imports_among(path: str, nodes: Iterable[Node]) -> list[Import]:
    read = _READERS[family_of(path) or ""]
    return [
        Import(module, names, node.start_point.row + 1, _is_guarded(node))
        for node in nodes
        for module, names in read(node)
    ]


_Found = Iterator[tuple[str, tuple[str, ...]]]


def _is_guarded(node: Node) -> bool:
    return any(parent.type in _GUARDS for parent in ancestors(node))


def _python(node: Node) -> _Found:
    if node.type in ("import_statement", "import_from_statement"):
        items = node.children_by_field_name("name")
        names = tuple(text_of(item.child_by_field_name("name") or item) for item in items)
        if module := field_of(node, "module_name"):
            yield module, names
        else:
            yield from ((name, ()) for name in names)


def _javascript(node: Node) -> _Found:
    source = None
    if node.type in ("import_statement", "export_statement", "import_require_clause"):
        source = node.child_by_field_name("source")
    elif node.type == "call_expression" and field_of(node, "function") in ("require", "import"):
        source = next(iter(node.children[-1].named_children), None)
    if source and source.type == "string":
        yield text_of(source)[1:-1], ()


def _go(node: Node) -> _Found:
    if node.type == "import_spec":
        yield field_of(node, "path")[1:-1], ()


def _rust(node: Node) -> _Found:
    if node.type == "mod_item" and not node.child_by_field_name("body"):
        yield f"self::{field_of(node, 'name')}", ()
    elif node.type == "use_declaration":
        is_inline = any(parent.type == "mod_item" for parent in ancestors(node))
        for used in _expanded(re.sub(r"\s+as\s+\w+|\s", "", field_of(node, "argument"))):
            yield re.sub(r"^super\b", "self", used) if is_inline else used, ()


def _expanded(tree: str) -> list[str]:
    """`a::{b,c::{d}}` to `a::b` and `a::c::d`."""

    def spread(group: re.Match[str]) -> str:
        return ",".join(group[1] + item for item in group[2].split(",") if item)

    while (flatter := re.sub(r"([\w:]*)\{([^{}]*)\}", spread, tree)) != tree:
        tree = flatter
    return tree.split(",")


def _java(node: Node) -> _Found:
    if node.type == "import_declaration" and node.named_children:
        yield text_of(node.named_children[0]), ()


_READERS: dict[str, Callable[[Node], _Found]] = {
    "python": _python,
    "javascript": _javascript,
    "go": _go,
    "rust": _rust,
    "java": _java,
}
