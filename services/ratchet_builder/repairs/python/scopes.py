"""What the names in a Python file are: variables, attributes or keywords, and in which scope."""

import builtins

from tree_sitter import Node

from ratchet_builder.repairs.scene import identifiers
from ratchet_repo.syntax.base.trees import ancestors, text_of


def plays(node: Node, parent_type: str, field: str) -> bool:
    parent = node.parent
    return bool(parent and parent.type == parent_type and parent.child_by_field_name(field) == node)


def is_attribute(node: Node) -> bool:
    return plays(node, "attribute", "attribute")


def is_keyword(node: Node) -> bool:
    return plays(node, "keyword_argument", "name")


def is_variable(node: Node) -> bool:
    above = node.parent
    is_path = above and any(
        plays(part, "import_from_statement", "module_name") or plays(part, "aliased_import", "name")
        for part in (above, above.parent or above)
    )
    return not (is_attribute(node) or is_keyword(node) or is_path)


def scopes_of(node: Node) -> list[Node]:
    """The functions and classes whose bodies hold it, the innermost first."""
    return [
        part.parent
        for part in ancestors(node)
        if part.parent
        if plays(part, "function_definition", "body") or plays(part, "class_definition", "body")
    ]


def functions_around(node: Node) -> list[Node]:
    return [scope for scope in scopes_of(node) if scope.type == "function_definition"]


def visible_names(root: Node, node: Node) -> set[str]:
    """The variables that are written in the scopes which this node can see."""
    seen = {None, *scopes_of(node)[:1], *functions_around(node)}
    names = {text_of(name) for name in identifiers(root) if is_variable(name) and _in(name, seen)}
    return names | set(dir(builtins))


def _in(name: Node, scopes: set[Node | None]) -> bool:
    header = next((p for p in ancestors(name) if p.type in ("parameters", "block")), None)
    is_parameter = header and header.type == "parameters"
    return (header.parent if header and is_parameter else [*scopes_of(name), None][0]) in scopes
