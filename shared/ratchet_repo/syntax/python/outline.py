"""The parts of a Python file. tree-sitter reads syntax that is newer than ours, or broken."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from tree_sitter import Node

from ratchet_repo.source import indent_of, split_lines
from ratchet_repo.syntax.base.outline import Kind, Unit
from ratchet_repo.syntax.base.trees import Grammar, descendants, end_of, text_of

_QUERY = """
[(import_statement) (import_from_statement)] @import
(function_definition name: (_) @function) @scope
(class_definition name: (_) @type)
(parameters (identifier) @var)
(typed_parameter (identifier) @var)
(default_parameter name: (identifier) @var)
(typed_default_parameter name: (_) @var)
(assignment left: [(identifier) @binding (pattern_list (identifier) @binding)])
(assignment left: (attribute object: (identifier) @owner attribute: (_) @var) (#eq? @owner "self"))
(for_statement left: [(identifier) @var (pattern_list (identifier) @var)])
(as_pattern_target (identifier) @var)
(module (expression_statement (assignment
  left: (identifier) @const right: [(string) (integer) (float)])))
"""
GRAMMAR = Grammar("python", "Python", _QUERY)
_DEFINITIONS: dict[str, Kind] = {"function_definition": "function", "class_definition": "class"}
_INERT = ("comment", "global_statement", "nonlocal_statement", "pass_statement")
_VARIANT = re.compile(r"@\S*\b(overload|setter|deleter|register\b.*)")


@lru_cache(maxsize=64)
def outline(text: str, into_functions: bool = True) -> tuple[Unit, ...]:
    return tuple(_units(GRAMMAR.parse(text), split_lines(text), "", into_functions))


def defined_names(code: str) -> set[str]:
    """Of functions and classes at any depth, even in code that does not parse."""
    return set(re.findall(r"(?m)^[ \t]*(?:async +)?(?:def|class) +(\w+)", code))


def is_well_formed(text: str) -> bool:
    return not GRAMMAR.parse(text).has_error


def lines_inside_strings(text: str) -> set[int]:
    """The lines whose indentation is part of a value. Docstrings do not count."""
    return {
        line
        for node in descendants(GRAMMAR.parse(text))
        if node.type == "string" and node.parent and node.parent.type != "expression_statement"
        for line in range(node.start_point.row + 1, node.end_point.row + 1)
    }


def statements(text: str) -> list[range]:
    """Each executable statement's own lines, from 1: for a compound one, its header's."""
    found = []
    for node in descendants(GRAMMAR.parse(text)):
        is_statement = node.parent is not None and node.parent.type in ("module", "block")
        if node.type in ("elif_clause", "except_clause") or (is_statement and not _is_inert(node)):
            first = node.start_point.row + 1
            found.append(range(first, _header_end(_defined(node)) + 1))
    return found


def _defined(node: Node) -> Node:
    return node.child_by_field_name("definition") or node


def _header_end(node: Node) -> int:
    colon = next((child for child in node.children if child.type == ":"), None)
    return end_of(colon or node)


def _is_inert(node: Node) -> bool:
    """Whether Python may run past it without a line event."""
    if node.type != "expression_statement":
        return node.type in _INERT
    inner = node.named_children[0]
    is_declaration = inner.type == "assignment" and not inner.child_by_field_name("right")
    return is_declaration or inner.type in ("string", "concatenated_string", "ellipsis")


def _units(parent: Node, lines: list[str], owner: str, is_deep: bool) -> Iterator[Unit]:
    nodes = [node for node in parent.named_children if node.type != "comment"]
    for node in nodes:
        row = node.start_point.row
        if row >= len(lines):
            continue
        unit = Unit("other", range(row, max(end_of(node), row + 1)), indent_of(lines[row]), owner)
        first = node.named_children[0] if node.type == "expression_statement" else node
        if _defined(node).type in _DEFINITIONS:
            yield _definition(unit, _defined(node), lines, is_deep)
        elif "import" in node.type:
            yield _import(unit, node)
        elif first.type == "assignment":
            names = re.findall(r"[\w.]+(?:\[.*\])?", text_of(first.child_by_field_name("left")))
            yield replace(unit, kind="assignment", names=tuple(names))
        elif first.type == "string" and node == nodes[0]:
            yield replace(unit, kind="docstring")
        else:
            inner = (_units(block, lines, owner, is_deep) for block in _blocks(node))
            yield replace(unit, members=tuple(chain.from_iterable(inner)))


def _blocks(node: Node) -> Iterator[Node]:
    if node.type == "ERROR":
        yield node
    for child in node.named_children:
        if child.type == "block":
            yield child
        elif child.type.endswith("_clause"):
            yield from _blocks(child)


def _definition(unit: Unit, node: Node, lines: list[str], is_deep: bool) -> Unit:
    decorators = "\n".join(lines[unit.lines.start : node.start_point.row])
    variant = _VARIANT.search(decorators)
    parameters = text_of(node.child_by_field_name("parameters"))
    unit = replace(
        unit,
        kind=_DEFINITIONS[node.type],
        names=(text_of(node.child_by_field_name("name")),),
        body=_header_end(node),
        variant=variant[1] if variant else "",
        takes_self=bool(re.match(r"\(\s*(self|cls)\b", parameters)),
    )
    body = node.child_by_field_name("body")
    if not body or (unit.kind == "function" and not is_deep):
        return unit
    return replace(unit, members=tuple(_units(body, lines, unit.qualified, is_deep)))


def _import(unit: Unit, node: Node) -> Unit:
    items = tuple(" ".join(text_of(item).split()) for item in node.children_by_field_name("name"))
    is_future = node.type == "future_import_statement"
    module = "__future__" if is_future else text_of(node.child_by_field_name("module_name"))
    names = tuple(item.rpartition(" as ")[2] for item in items) or (f"{module}.*",)
    return replace(unit, kind="import", names=names, module=module, items=items or ("*",))
