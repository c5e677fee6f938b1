"""What is easily lost as a function is rewritten: a parameter, an await, subclasses and 0."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from ratchet_judge.evidence.changed import Versions
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.bugs import Bug, bug_at
from ratchet_repo.syntax.base.functions import Function
from ratchet_repo.syntax.base.trees import descendants, field_of, text_of
from ratchet_repo.syntax.languages import syntax_of

_NUMBER = r"\b(int|float|number|Decimal)\b(?!\[)"
_NULL = r"(?:is(?: not)? None|[=!]==? *(?:null|undefined)|\?\?)"
_EXACT_TYPE = re.compile(r"type\([^()\n]+\) +(is|in|not in|[=!]=) (?!.*type\()[^\n]{1,60}$")
_PLAIN = ("identifier", "attribute", "member_expression")


def oversights_in(state: Snapshot, one: Versions) -> Iterator[Bug]:
    edited, text = state.changed_lines(one.path), state.text(one.path)
    before = [*descendants(one.old.body)] if one.old else []
    known = {text_of(node) for node in before if _is_tested_for_truth(node)}
    for node in filter(_is_tested_for_truth, descendants(one.new.body)):
        if node.start_point.row + 1 in edited and (name := text_of(node)) not in known:
            last = re.escape(name.rpartition(".")[2])
            if re.search(
                rf"\b{last}(\?: *|: *(?=[^=\n]*(None|Optional|null|undefined))[^=\n,(]*){_NUMBER}",
                text,
            ):
                yield bug_at(node, f"{name} is tested for truth, so 0 counts as no value", False)
            elif (
                re.search(rf"\b{re.escape(name)} *{_NULL}", text_of((one.old or one.new).body))
                and one.old
            ):
                said = f"{name} was tested for no value, and is now tested for truth"
                yield bug_at(node, f"{said}, which 0, false and an empty one lack too", False)
    for node in (n for n in descendants(one.new.body) if n.type == "comparison_operator"):
        if _EXACT_TYPE.match(text_of(node)) and text_of(node) not in map(text_of, before):
            yield bug_at(
                node, f"`{text_of(node)}` tests the exact type, which no subclass has", False
            )
    for name in _unused(one.new) - _unused(one.old) if _does_something(one.new) else ():
        yield bug_at(one.new.node, f"{one.new.title} does not use its parameter {name}", False)


def unawaited_in(state: Snapshot, one: Versions, imported: Iterable[str]) -> Iterator[Bug]:
    """It goes by name, among what the function's file and those that it imports declare."""
    pattern, edited = syntax_of(one.path).functions.awaitable, state.changed_lines(one.path)
    texts = map(state.text, (one.path, *imported)) if one.new.is_async else ()
    declared = {found[found.lastindex or 0] for t in texts for found in re.finditer(pattern, t)}
    for node in descendants(one.new.body):
        if node.type == "expression_statement" and node.start_point.row + 1 in edited:
            name = field_of(node.named_children[0], "function").rpartition(".")[2]
            if name in declared:
                yield bug_at(node, f"{name} is async, and this call has no await", False)


def _is_tested_for_truth(node: Node) -> bool:
    if node.type not in _PLAIN:
        return False
    while node.parent and node.parent.type == "parenthesized_expression":
        node = node.parent
    outer = node.parent or node
    sign = field_of(outer, "operator")
    if sign in ("and", "or", "&&", "||", "||="):
        return node == outer.child_by_field_name("left") or _is_condition(outer)
    return sign == "!" or outer.type == "not_operator" or _is_condition(node)


def _is_condition(node: Node) -> bool:
    outer = node.parent or node
    if outer.type == "conditional_expression":
        return node == outer.named_children[1]
    is_wrapped = outer.type == "parenthesized_expression" and _is_condition(outer)
    return is_wrapped or node == outer.child_by_field_name("condition")


def _unused(function: Function | None) -> set[str]:
    """A callback takes what it is given, and a modifier makes a field of a parameter."""
    if not function or function.kind == "closure" or function.short_name == "constructor":
        return set()
    used = {text_of(node) for node in descendants(function.body) if "identifier" in node.type}
    names = {p.name for p in function.parameters if p.name.isidentifier() and p.name[0] != "_"}
    return set() if used & {"arguments", "locals"} else names - used


def _does_something(function: Function) -> bool:
    return any("call" in node.type for node in descendants(function.body))
