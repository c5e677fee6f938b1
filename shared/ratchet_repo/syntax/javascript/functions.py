"""JavaScript's functions, exported constants and JSDoc examples."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from ratchet_repo.syntax.base.functions import Example, Function, Functions, Parameter
from ratchet_repo.syntax.base.trees import ancestors, descendants, field_of, text_of
from ratchet_repo.syntax.javascript.grammars import GRAMMARS

DECLARED = ("function_declaration", "generator_function_declaration")
EXPRESSIONS = ("arrow_function", "function_expression", "generator_function")
_FUNCTIONS = (*DECLARED, *EXPRESSIONS, "method_definition")
_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_NAMED_BY = {
    "variable_declarator": "name",
    "pair": "key",
    "assignment_expression": "left",
    "public_field_definition": "name",
    "field_definition": "property",
}
_UNNAMED = "<callback>"
_SHOWN = re.compile(
    r"^[ \t*]*(?P<call>[\w$.]+\(.*\));?\s*(?:\n[ \t*]*)?"
    r"// *(?:=>|->|→|[Rr]eturns:?)? *(?P<gives>.+)$",
    re.M,
)
_PLAIN = re.compile(
    r"program|expression_statement|(parenthesized|unary)_expression|array|object|pair|number|true"
    r"|false|null|undefined|string(_fragment)?|escape_sequence|property_identifier"
)


class JavaScriptFunctions(Functions):
    """Declarations, methods, and functions that are values."""

    nodes = _FUNCTIONS
    constructors = ("constructor",)
    comparisons = ("equals", "asymmetricMatch")
    empty_body = "{}"
    awaitable = (
        r"\basync (?:function )?(\w+)[(<]|(\w+) *[=:] *async\b"
        r"|(\w+)\??(?:: *)?(?:<[^>\n]*>)?\([^()]*\)(?::| =>) *Promise<"
    )

    def read(self, node: Node, root: Node) -> Function | None:
        owners = [n for n in ancestors(node) if n.type in (*_FUNCTIONS, *_CLASSES, "object")]
        names = [_name(one) for one in (*reversed(owners), node)]
        names = [name for name in names[:-1] if name != _UNNAMED] + names[-1:]
        name = re.sub(r"^(module\.)?exports\.|(?<=\.)prototype\.", "", ".".join(names))
        is_closure = names[-1] == _UNNAMED or any(one.type in _FUNCTIONS for one in owners)
        holder = node.parent if node.type in EXPRESSIONS and node.parent else node
        is_hidden = re.search(r"\.[_#]", name) or re.match("private|protected", text_of(holder))
        is_exported = names[0].partition(".")[0] in {*_exported(root), "module", "exports"}
        listed = node.child_by_field_name("parameters")
        parts = listed.named_children if listed else node.children_by_field_name("parameter")
        parameters = (_parameter(part) for part in parts if part.type != "comment")
        return Function(
            name,
            node,
            "closure" if is_closure else "method" if "." in name else "function",
            tuple(parameter for parameter in parameters if parameter.name != "this"),
            is_public=is_exported and not (is_closure or is_hidden),
            is_async=any(child.type == "async" for child in node.children),
            has_receiver=node.type != "arrow_function"
            and any(inner.type in ("this", "super") for inner in descendants(node)),
        )

    def constants(self, root: Node) -> Iterator[tuple[str, Node]]:
        for outer in root.named_children:
            for node in (outer.child_by_field_name("declaration") or outer).named_children:
                name, value = field_of(node, "name"), node.child_by_field_name("value")
                if value and value.type not in EXPRESSIONS and name in _exported(root):
                    yield name, value

    def examples(self, function: Function) -> Iterator[Example]:
        top = [function.node, *ancestors(function.node)][-2]
        comment = top.prev_named_sibling
        if function.kind != "function" or not comment or comment.type != "comment":
            return
        text = text_of(comment).removesuffix("*/")
        for shown in _SHOWN.finditer(text):
            call, gives = shown["call"], shown["gives"].strip().rstrip(";")
            given = call.partition("(")[2][:-1]
            if (
                call.startswith(f"{function.name}(")
                and _is_plain(f"[{given}]")
                and _is_plain(gives)
            ):
                line = comment.start_point.row + 1 + text.count("\n", 0, shown.start("call"))
                yield Example(line, call, gives)


def _is_plain(code: str) -> bool:
    root = GRAMMARS["js"].parse(f"({code})")
    return not root.has_error and all(_PLAIN.fullmatch(node.type) for node in descendants(root))


def _name(node: Node) -> str:
    holder = node.parent
    if holder and holder.type in _NAMED_BY:
        return field_of(holder, _NAMED_BY[holder.type]).strip("\"'")
    is_default = holder and holder.type == "export_statement"
    return field_of(node, "name") or ("default" if is_default else _UNNAMED)


def _parameter(node: Node) -> Parameter:
    is_typed = node.type.endswith("_parameter")
    name = field_of(node, "pattern" if is_typed else "left") or text_of(node)
    default, is_rest = field_of(node, "value" if is_typed else "right"), name.startswith("...")
    is_optional = bool(default) or is_rest or node.type == "optional_parameter"
    return Parameter(name, default, field_of(node, "type").lstrip(": "), is_optional, is_rest)


@lru_cache(maxsize=8)
def _exported(root: Node) -> frozenset[str]:
    found = {"default"}
    for node in root.named_children:
        if declared := node.child_by_field_name("declaration"):
            found |= {field_of(one, "name") for one in (declared, *declared.named_children)}
        elif re.match(r"export\b|(module\.)?exports\b[\w.]* *=", text := text_of(node)):
            found |= set(re.findall(r"[\w$]+", re.split(r"\(|\bfrom\b", text)[0]))
    return frozenset(found - {""})
