"""Puts the probe into a JavaScript or TypeScript file, so that it runs under any runner."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from ratchet_ecosystems.base.probe import Probe, Watch, with_edits
from ratchet_repo.syntax.base.functions import Function
from ratchet_repo.syntax.base.trees import field_of, text_of
from ratchet_repo.syntax.javascript.functions import EXPRESSIONS

_RUNTIME = Path(__file__).with_name("injected") / "ratchet_probe.cjs"
_UNCHECKED = "// @ts-nocheck\n"
# Hoisted, for a function that is called before its file has loaded. It goes past the runner's
# own loader where Node.js lets it.
_LOADER = """
function __ratchet() {
  var load = process.getBuiltinModule;
  return __ratchet.probe || (__ratchet.probe =
    (load ? load("module").createRequire(%(file)s) : require)(%(file)s)(globalThis));
}
"""


def _instrument(text: str, watch: Watch) -> str:
    edits = [edit for name, f in watch.functions.items() for edit in _edits(json.dumps(name), f)]
    loose = (
        f"{json.dumps(name)}: typeof {f.name} === 'function' && {f.name}"
        for name, f in watch.functions.items()
        if f.kind == "function" and re.fullmatch(r"(?!default$)[\w$]+", f.name)
    )
    examples = (
        f"{json.dumps(name)}: [() => {one.call}, () => ({one.expected})]"
        for name, one in watch.examples.items()
    )
    code = re.sub(r"\A#!.*", "", with_edits(text, edits))
    loader = _LOADER % {"file": json.dumps(str(watch.folder / _RUNTIME.name))}
    loaded = f"__ratchet().loaded({{{', '.join(loose)}}}, {{{', '.join(examples)}}});\n"
    return _UNCHECKED + code + loader + loaded


def _edits(name: str, function: Function) -> Iterator[tuple[int, int, str]]:
    """A function that is a value is wrapped. One that has a name is told how to call itself."""
    node, receives = function.node, json.dumps(function.has_receiver)
    own, marks = node.child_by_field_name("name"), {child.type for child in node.children}
    is_accessor = bool(marks & {"get", "set"})
    is_in_literal = bool(node.parent and node.parent.type == "object")
    if node.type in EXPRESSIONS:
        yield node.start_byte, node.start_byte, f"__ratchet().watch({name}, {receives}, "
        yield node.end_byte, node.end_byte, ")"
    elif own and is_in_literal and not is_accessor and "super" not in text_of(node):
        start = "async " * function.is_async + "function" + "*" * ("*" in marks)
        wrapped = f"{text_of(own)}: __ratchet().watch({name}, {receives}, {start} "
        yield node.start_byte, own.end_byte, wrapped
        yield node.end_byte, node.end_byte, ")"
    elif call := _call(function, marks):
        receiver = "this" if node.type == "method_definition" or function.has_receiver else "null"
        receiver = "null" if call.startswith("new ") else receiver
        entry = f"__ratchet().enter({name}, {receiver}, arguments, ($self, $args) => {call});"
        yield function.body.start_byte + 1, function.body.start_byte + 1, entry


def _call(function: Function, marks: set[str]) -> str:
    name = field_of(function.node, "name")
    if not re.fullmatch(r"[\w$]+", name):
        return ""
    if function.node.type != "method_definition":
        return f"{name}.apply($self, $args)"
    if name == "constructor":
        return "new (new.target)(...$args)"
    ending = "" if "get" in marks else " = $args[0]" if "set" in marks else "(...$args)"
    return f"$self.{name}{ending}"


NODE_PROBE = Probe(
    [_RUNTIME, _RUNTIME.with_name("ratchet_values.cjs")],
    _instrument,
    {None: "null", True: "true", False: "false"},
    {"Date": "new Date({})".format},
    frozenset({"TypeError", "ReferenceError", "RangeError"}),
    pins_result="expect({}).toEqual({})",
    pins_error="expect(() => {}).toThrow()",
    test_header=_UNCHECKED,
)
