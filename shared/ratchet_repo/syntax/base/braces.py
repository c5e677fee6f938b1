"""The parts of a file whose blocks are in braces."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from tree_sitter import Node

from ratchet_repo.source import indent_of, split_lines
from ratchet_repo.syntax.base.outline import Kind, Unit
from ratchet_repo.syntax.base.syntax import Syntax
from ratchet_repo.syntax.base.trees import descendants, end_of, field_of, text_of

_NODE_TYPES: dict[Kind, str] = {
    "function": """function_declaration generator_function_declaration method_definition
        method_declaration constructor_declaration function_item""",
    "class": """class_declaration abstract_class_declaration interface_declaration
        enum_declaration record_declaration impl_item trait_item mod_item""",
    "assignment": """lexical_declaration variable_declaration type_alias_declaration
        type_declaration const_declaration var_declaration struct_item enum_item type_item
        const_item static_item macro_definition public_field_definition field_definition""",
    "import": "import_statement import_declaration use_declaration extern_crate_declaration",
}
_KINDS = {name: kind for kind, names in _NODE_TYPES.items() for name in names.split()}
_FUNCTION_VALUES = ("arrow_function", "function_expression")
_BLOCKS = ("block", "statement_block", "statement_list", "constructor_body")
_CASES = ("expression_case", "default_case", "type_case", "switch_case", "switch_default")
_NOT_RUN = re.compile(r"comment|_item$|^(function|class|type|const|interface)_.*declaration$")
_TEST_MARK = re.compile(r"#\[\s*(\w+::)*(test|rstest)\b|#\[cfg\(test\)\]|@\w*Test\b")
_TEST_CALL = re.compile(r"[xf]?(it|test|describe|suite)\b(?!\.(?:mock|extend|before|after))")


class BracedSyntax(Syntax):
    """A language whose blocks are in braces. Their grammars name most nodes alike."""

    def units(self, path: str, text: str, into_functions: bool = True) -> tuple[Unit, ...]:
        return _outline(self, path, text)

    def statements(self, path: str, text: str) -> list[range]:
        return _statements(self.parse(path, text))

    def test_prefixes(self, path: str) -> tuple[str, ...]:
        """A definition at the top of this file is a test if its name starts with one of these."""
        return ()


@lru_cache(maxsize=64)
def _outline(syntax: BracedSyntax, path: str, text: str) -> tuple[Unit, ...]:
    root = syntax.parse(path, text)
    return tuple(_units(root, split_lines(text), "", syntax.test_prefixes(path)))


def _statements(root: Node) -> list[range]:
    """Each statement's own lines, from 1: up to its first block, if it has one."""
    found = []
    for node in descendants(root):
        parent = node.parent.type if node.parent else ""
        is_listed = parent in (*_BLOCKS, *_CASES, "program") and node.type not in _BLOCKS
        is_arrow = node.type == "arrow_function" and parent == "variable_declarator"
        if is_arrow or (is_listed and not _NOT_RUN.search(node.type)):
            block = next((n for n in descendants(node) if n.type in (*_BLOCKS, *_CASES)), None)
            last = block.start_point.row + 1 if block else end_of(node)
            is_header = block and node.type in ("export_statement", "arrow_function")
            if not is_header and node.type != "import_statement":
                found.append(range(node.start_point.row + 1, last + 1))
    return list(dict.fromkeys(found))


def _units(parent: Node, lines: list[str], owner: str, prefixes: tuple[str, ...]) -> Iterator[Unit]:
    attributes: list[Node] = []
    for outer in parent.named_children:
        if outer.type in ("attribute_item", "decorator"):
            attributes.append(outer)
        elif "comment" not in outer.type and outer.start_point.row < len(lines):
            row = (attributes or [outer])[0].start_point.row
            span = range(row, max(end_of(outer), row + 1))
            unit, body = _unit(Unit("other", span, indent_of(lines[row]), owner), outer)
            modifiers = [n for n in outer.named_children if n.type == "modifiers"]
            is_named = unit.qualified.startswith(prefixes)
            if is_named or _TEST_MARK.search(" ".join(map(text_of, attributes + modifiers))):
                unit = replace(unit, is_test=unit.is_definition)
            if body:
                unit = replace(unit, body=body.start_point.row + 1)
            if body and unit.kind == "class":
                unit = replace(unit, members=tuple(_units(body, lines, unit.qualified, ())))
            attributes = []
            yield unit


def _unit(unit: Unit, outer: Node) -> tuple[Unit, Node | None]:
    """With its body, if it has one."""
    node = outer.child_by_field_name("declaration") or outer
    if node.type == "expression_statement":
        return _test_call(unit, node.named_children[0])
    kind = _KINDS.get(node.type, "other")
    if kind in ("other", "import"):
        return replace(unit, kind=kind), None
    named = next((n for n in descendants(node) if n.child_by_field_name("name")), node)
    name = field_of(node, "type") if node.type == "impl_item" else field_of(named, "name")
    value = named.child_by_field_name("value")
    if kind == "assignment" and value and value.type in _FUNCTION_VALUES:
        kind, node = "function", value
    if receiver := re.search(r"(\w+)(\[.*\])?\)$", field_of(node, "receiver")):
        unit = replace(unit, owner=receiver[1])
    accessor = re.match(r"(static +)?([gs]et) +\w", text_of(node))
    variant = field_of(node, "trait") or (accessor[2] if accessor else "")
    unit = replace(unit, kind=kind, names=(name.partition("<")[0],), variant=variant)
    return unit, node.child_by_field_name("body") if unit.is_definition else None


def _test_call(unit: Unit, call: Node) -> tuple[Unit, Node | None]:
    """`it("title", ...)` counts as a function of that name, and `describe` as a class."""
    callee = _TEST_CALL.match(field_of(call, "function"))
    listed = call.child_by_field_name("arguments")
    arguments = listed.named_children if listed else []
    if not callee or len(arguments) < 2:
        return unit, None
    kind: Kind = "function" if callee[1] in ("it", "test") else "class"
    title = re.sub(r"\\(.)", r"\1", text_of(arguments[0])[1:-1])
    bodies = filter(None, (argument.child_by_field_name("body") for argument in arguments))
    return replace(unit, kind=kind, names=(title,), is_test=True), next(bodies, None)
