"""Sure bugs in JavaScript and TypeScript, for a project with or without a linter."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from ratchet_repo.syntax.base.bugs import Bug, bug_at, own_calls, used_unawaited
from ratchet_repo.syntax.base.functions import Function
from ratchet_repo.syntax.base.trees import ancestors, descendants, field_of, text_of

# The rest begin with a capital, and those are left alone.
_GLOBALS = """undefined arguments globalThis global window self document navigator location history
    console process require module exports fetch crypto performance localStorage sessionStorage
    indexedDB caches screen alert confirm prompt atob btoa eval escape unescape parseInt parseFloat
    isNaN isFinite encodeURI decodeURI encodeURIComponent decodeURIComponent setTimeout clearTimeout
    setInterval clearInterval setImmediate clearImmediate queueMicrotask structuredClone reportError
    requestAnimationFrame cancelAnimationFrame requestIdleCallback cancelIdleCallback matchMedia
    getComputedStyle getSelection addEventListener removeEventListener dispatchEvent postMessage
    customElements createImageBitmap importScripts innerWidth innerHeight devicePixelRatio scrollTo
    scrollX scrollY open close parent top origin chrome browser define""".split()
_USES = re.compile(
    r"(call|member|subscript|binary|ternary|await|update|parenthesized)_expression|arguments|array"
    r"|return_statement|template_substitution|spread_element|pair"
)
_TYPES = "undefined object boolean number string function symbol bigint".split()
_OF_A_PROMISE = ("then", "catch", "finally")


def javascript_bugs(root: Node, functions: Sequence[Function]) -> Iterator[Bug]:
    nodes = list(descendants(root))
    yield from _undefined(nodes)
    for node in nodes:
        yield from _of_one_node(node)
    for call, function in own_calls(root, functions):
        if function.is_async and not any(child.type == "*" for child in function.node.children):
            yield from _unawaited(call, function.short_name)
        given = [n for n in call.named_children[-1].named_children if n.type != "comment"]
        takes_more = any(p.is_rest for p in function.parameters) or "arguments" in function.mentions
        is_listed = call.named_children[-1].type == "arguments" and function.kind == "function"
        if is_listed and len(given) > len(function.parameters) and not takes_more:
            yield bug_at(call, f"this call of {function.short_name} has too many arguments")


def _undefined(nodes: list[Node]) -> Iterator[Bug]:
    """Names that the file only ever uses. A bundler may define them, so that is not sure."""
    names = [node for node in nodes if re.fullmatch(r"(shorthand\w+)?identifier\w*", node.type)]
    uses = {node for node in names if node.parent and _USES.fullmatch(node.parent.type)}
    known = {*_GLOBALS, *(text_of(node) for node in names if node not in uses)}
    for node in (node for node in names if node in uses):
        if (name := text_of(node)) not in known and name[0].islower():
            yield bug_at(node, f"{name} is not defined in this file, or imported", False)


def _of_one_node(node: Node) -> Iterator[Bug]:
    body, sign = node.child_by_field_name("body"), field_of(node, "operator")
    sides = field_of(node, "left"), field_of(node, "right")
    if node.type == "catch_clause" and body:
        kinds = {inner.type for inner in descendants(body)}
        caught = field_of(node, "parameter")
        is_read = caught and re.search(rf"\b{re.escape(caught)}\b", text_of(body))
        if not (is_read or "throw_statement" in kinds):
            yield bug_at(node, "this `catch` swallows every error, expected or not", False)
    elif node.type == "binary_expression" and sign in ("==", "===", "!=", "!=="):
        if "NaN" in sides or (len(sign) == 3 and sides[1] in ("[]", "{}")):
            yield bug_at(node, f"`{text_of(node)}` always has the same answer")
        elif sides[0].startswith("typeof ") and re.fullmatch(r"""(["'])\w+\1""", sides[1]):
            yield from [bug_at(node, f"typeof never gives {sides[1]}")] * (
                sides[1][1:-1] not in _TYPES
            )
    elif node.type == "call_expression" and (given := field_of(node, "arguments")):
        method = field_of(node, "function").rpartition(".")[2]
        if method in ("forEach", "filter", "some", "every", "find") and given.startswith("(async"):
            yield bug_at(node, f"{method} does not await its async callback", method != "forEach")


def _unawaited(call: Node, name: str) -> Iterator[Bug]:
    outer, said = call.parent, f"{name} is async, and this call has no await"
    if not outer:
        return
    is_read = outer.type == "member_expression" and field_of(outer, "property") not in _OF_A_PROMISE
    if is_read or used_unawaited(call):
        yield bug_at(call, said)
    elif outer.type == "expression_statement":
        yield bug_at(call, f"{said}, so its errors are lost", False)
    elif outer.type == "return_statement" and _is_tried(outer):
        yield bug_at(call, f"{said}, so its errors pass the `try` by", False)
    elif outer.type == "variable_declarator" and outer.parent and outer.parent.parent:
        held = field_of(outer, "name")
        uses = (node for node in descendants(outer.parent.parent) if text_of(node) == held)
        if any(map(used_unawaited, uses)):
            yield bug_at(call, said)


def _is_tried(node: Node) -> bool:
    block, owner = [*ancestors(node), node][:2]
    return owner.type == "try_statement" and block == owner.child_by_field_name("body")
