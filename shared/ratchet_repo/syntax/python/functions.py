"""Python's functions, constants and doctests."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from tree_sitter import Node

from ratchet_repo.syntax.base.functions import Example, Function, Functions, Parameter
from ratchet_repo.syntax.base.trees import ancestors, field_of, text_of

_DEFINITIONS = ("function_definition", "class_definition")


class PythonFunctions(Functions):
    """Those made by `def`."""

    nodes = ("function_definition",)
    constructors = ("__init__", "__new__", "__post_init__")
    comparisons = ("__eq__",)
    empty_body = "pass"
    awaitable = r"\basync def (\w+)"

    def read(self, node: Node, root: Node) -> Function | None:
        around = node.parent.named_children if node.parent else []
        decorators = " ".join(text_of(other) for other in around if other.type == "decorator")
        if re.search(r"\boverload\b", decorators):
            return None
        owners = [outer for outer in ancestors(node) if outer.type in _DEFINITIONS]
        names = [field_of(one, "name") for one in (*reversed(owners), node)]
        is_closure = any(owner.type == "function_definition" for owner in owners)
        is_method = bool(owners) and owners[0].type == "class_definition"
        has_receiver = is_method and "staticmethod" not in decorators
        parameters = _parameters(node.child_by_field_name("parameters"))
        return Function(
            ".".join(names),
            node,
            "closure" if is_closure else "method" if is_method else "function",
            tuple(parameters[has_receiver:]),
            is_public=not is_closure and all(n[0] != "_" or n.endswith("__") for n in names),
            is_async=text_of(node).startswith("async"),
            has_receiver=has_receiver,
        )

    def constants(self, root: Node) -> Iterator[tuple[str, Node]]:
        for node in (inner for outer in root.named_children for inner in outer.named_children[:1]):
            name, value = field_of(node, "left"), node.child_by_field_name("right")
            if node.type == "assignment" and value and re.fullmatch(r"[A-Z][A-Z\d_]+", name):
                yield name, value

    def examples(self, function: Function) -> Iterator[Example]:
        first = function.body.named_children[:1]
        with suppress(ValueError, SyntaxError, TypeError, AttributeError):
            from doctest import DocTestParser  # It loads a debugger.

            found = DocTestParser().get_examples(ast.literal_eval(text_of(first[0])))
            for number, one in enumerate(found):
                if one.want and not (one.exc_msg or one.options):
                    line = first[0].start_point.row + 1 + one.lineno
                    setup = tuple(earlier.source for earlier in found[:number])
                    yield Example(line, one.source.strip(), one.want.strip(), setup)


def _parameters(node: Node | None) -> list[Parameter]:
    found: list[Parameter] = []
    by_position = True
    for part in (part for part in (node.named_children if node else ()) if part.type != "comment"):
        name = re.split(r"[:=\s]", text_of(part))[0]
        if name == "/":
            found = [earlier._replace(by_name=False) for earlier in found]
        elif name != "*":
            default, is_rest = field_of(part, "value"), name.startswith("*")
            found.append(
                Parameter(
                    name,
                    default,
                    field_of(part, "type"),
                    is_optional=bool(default) or is_rest,
                    is_rest=is_rest,
                    by_position=by_position and not name.startswith("**"),
                    by_name=not is_rest or name.startswith("**"),
                )
            )
        by_position = by_position and not name.startswith("*")
    return found
