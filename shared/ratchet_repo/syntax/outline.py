"""The parts of a Python file. tree-sitter reads syntax that is newer than ours, or broken."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Literal

from tree_sitter import Node

from ratchet_repo.source import indent_of, split_lines
from ratchet_repo.syntax.languages import descendants, end_of, parse, text_of

Kind = Literal["function", "class", "import", "assignment", "docstring", "other"]
_DEFINITIONS: dict[str, Kind] = {"function_definition": "function", "class_definition": "class"}
_INERT = ("comment", "global_statement", "nonlocal_statement", "pass_statement")
_VARIANT = re.compile(r"@\S*\b(overload|setter|deleter|register\b.*)")


@dataclass(frozen=True)
class Unit:
    """One statement of a module, class or function. Lines are counted from 0."""

    kind: Kind
    lines: range  # With its decorators.
    indent: str
    owner: str = ""  # The qualified name of what it is defined in.
    names: tuple[str, ...] = ()  # What it binds.
    body: int = 0  # The line after a definition's header.
    variant: str = ""  # Tells a property's setter or an overload from its namesakes.
    takes_self: bool = False
    is_test: bool = False  # Marked as a test or a group of tests. Python's go by their names.
    members: tuple["Unit", ...] = ()
    module: str = ""  # Of a `from` import.
    items: tuple[str, ...] = ()  # What an import lists, in the order of `names`.

    @property
    def qualified(self) -> str:
        return ".".join(filter(None, (self.owner, *self.names[:1])))

    @property
    def is_definition(self) -> bool:
        return self.kind in ("function", "class")

    @property
    def docstring(self) -> "Unit | None":
        first = self.members[0] if self.members else None
        return (
            first if first and first.kind == "docstring" and first.lines[0] >= self.body else None
        )

    def of(self, lines: list[str]) -> list[str]:
        return lines[self.lines.start : self.lines.stop]


@lru_cache(maxsize=64)
def outline(text: str, into_functions: bool = True) -> tuple[Unit, ...]:
    return tuple(_units(_parse(text), split_lines(text), "", into_functions))


def walk(units: Iterable[Unit], into_functions: bool = False) -> Iterator[Unit]:
    for unit in units:
        yield unit
        if into_functions or unit.kind != "function":
            yield from walk(unit.members, into_functions)


def functions(text: str) -> list[Unit]:
    """Functions and methods, without those nested in another function."""
    return [unit for unit in walk(outline(text)) if unit.kind == "function"]


def is_well_formed(text: str) -> bool:
    return not _parse(text).has_error


def lines_inside_strings(text: str) -> set[int]:
    """The lines whose indentation is part of a value. Docstrings do not count."""
    return {
        line
        for node in descendants(_parse(text))
        if node.type == "string" and node.parent and node.parent.type != "expression_statement"
        for line in range(node.start_point.row + 1, node.end_point.row + 1)
    }


def statements(text: str) -> list[range]:
    """Each executable statement's own lines, from 1: for a compound one, its header's."""
    found = []
    for node in descendants(_parse(text)):
        is_statement = node.parent is not None and node.parent.type in ("module", "block")
        if node.type in ("elif_clause", "except_clause") or (is_statement and not _is_inert(node)):
            first = node.start_point.row + 1
            found.append(range(first, _header_end(_defined(node)) + 1))
    return found


def _parse(text: str) -> Node:
    return parse(".py", text)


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
