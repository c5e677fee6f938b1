"""Sure bugs in Python: ruff's surest rules, and calls that cannot be what was meant."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from ratchet_repo.syntax.base.bugs import Bug, bug_at, own_calls, used_unawaited
from ratchet_repo.syntax.base.functions import Function
from ratchet_repo.syntax.base.trees import descendants, field_of, text_of

_SURE = "F632 F811 F821 F822 F823 F502 F507 F524 B002 B012 B016 B025 PLE1142 PLE0704".split()
_LIKELY = "E721 F601 F841 B005 B006 B008 B015 B018 B020 B023 PLW0127 PLR0124 RUF006".split()
_BLIND = ("", "Exception", "BaseException")


def python_bugs(root: Node, functions: Sequence[Function]) -> Iterator[Bug]:
    yield from _ruffs(root, functions)
    for node in descendants(root):
        caught = field_of(node, "value").partition(" as ")[0]
        if node.type == "except_clause" and caught in _BLIND:
            kinds = {inner.type for inner in descendants(node.named_children[-1])}
            if "raise_statement" not in kinds:
                clause = f"except {caught}".strip()
                is_silent = "call" not in kinds and " as " not in field_of(node, "value")
                yield bug_at(node, f"`{clause}` swallows every error, expected or not", is_silent)
    for call, function in own_calls(root, functions):
        is_dropped = bool(call.parent and call.parent.type == "expression_statement")
        is_generator = any(inner.type == "yield" for inner in descendants(function.body))
        if function.is_async and not is_generator and (is_dropped or used_unawaited(call)):
            yield bug_at(call, f"{function.short_name} is async, and this call has no await")
        if fault := _wrong_call(call, function):
            yield bug_at(call, f"this call of {function.short_name} {fault}")


def _ruffs(root: Node, functions: Sequence[Function]) -> Iterator[Bug]:
    """It reads none of the repository's settings, and runs none of its code."""
    options = ["--isolated", "--no-cache", "--output-format=json", "--target-version=py314"]
    rules = f"--select={','.join((*_SURE, *_LIKELY))}"
    argv = [sys.executable, "-I", "-m", "ruff", "check", *options, rules, "-"]
    code = b"\n" * root.start_point.row + (root.text or b"")
    for found in json.loads(subprocess.run(argv, input=code, capture_output=True).stdout or "[]"):
        rule, line = found["code"], found["location"]["row"]
        if rule in (*_SURE, *_LIKELY) and not (rule == "F821" and b"import *" in code):
            is_shared = rule == "B006" and any(
                _fills_default(f) for f in functions if line in f.lines
            )
            yield Bug(line, f"{found['message']} ({rule})", rule in _SURE or is_shared)


def _fills_default(function: Function) -> bool:
    names = [p.name for p in function.parameters if p.default.startswith(("[", "{", "set("))]
    ways = (".append(", ".add(", ".extend(", ".update(", ".setdefault(", ".insert(", " += ")
    stores = (field_of(n, "left") for n in descendants(function.body) if "assignment" in n.type)
    is_stored = any(left.partition("[")[0] in names for left in stores if "[" in left)
    return is_stored or any(name + way in text_of(function.body) for name in names for way in ways)


def _wrong_call(call: Node, function: Function) -> str:
    listed = call.child_by_field_name("arguments")
    given = [n for n in listed.named_children if n.type != "comment"] if listed else []
    if not listed or listed.type != "argument_list" or any("splat" in n.type for n in given):
        return ""
    named = {field_of(node, "name") for node in given if node.type == "keyword_argument"}
    count, parameters = len(given) - len(named), function.parameters
    placed = [p for p in parameters if p.by_position]
    if count > len(placed) and not any(p.is_rest for p in placed):
        return "has too many arguments"
    unknown = named - {p.name for p in parameters if p.by_name}
    if unknown and not any(p.is_rest and p.by_name for p in parameters):
        return f"passes {min(unknown)}, which it does not take"
    left = [p for p in parameters if not (p.is_optional or p in placed[:count] or p.name in named)]
    return f"leaves out {left[0].name}" if left else ""
