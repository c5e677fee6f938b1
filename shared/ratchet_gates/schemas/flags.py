"""A card's feature flag must guard the new code, and policy may require one."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Diagnostic
from ratchet.settings.load import Settings
from ratchet_gates.schemas.problems import problem, squashed
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.trees import ancestors, descendants, lines_of, text_of
from ratchet_repo.syntax.languages import family_of, parse

_BINDINGS = """assignment variable_declarator short_var_declaration var_spec const_spec
    let_declaration const_item static_item pair keyword_argument""".split()
_FUNCTION = re.compile(r"(function|method)_(definition|declaration|item)|arrow_function")
_LONGEST_ACCESSOR = 6  # Lines, for a function that only reads the flag.


def flag_errors(
    card: Card, settings: Settings, state: Snapshot, changed: Sequence[str]
) -> Iterator[Diagnostic]:
    code = [path for path in changed if family_of(path) and state.has(path)]
    risky = [path for path in code if matches(settings.flag_required, path)]
    if not card.feature_flag:
        for path in risky:
            yield problem(
                "flag", "flag_required covers this file, but the card has no featureFlag", path
            )
        return
    names = _names_for(card.feature_flag, state)
    guarded = [path for path in code if _is_guarded(state, path, names)]
    # A new file is reached through the guard in an old one.
    unguarded = [path for path in risky if path not in guarded and state.base.has(path)]
    for path in unguarded or ([] if guarded else code[:1]):
        line = min(state.changed_lines(path), default=None)
        yield problem(
            "flag", f'no condition on "{card.feature_flag}" guards the change', path, line
        )


def _names_for(flag: str, state: Snapshot) -> set[str]:
    """The flag, and the constants and short functions that stand for it."""
    names = {squashed(flag)}
    spelt = re.compile(r"[\W_]*".join(squashed(flag)), re.I)
    files = [
        p
        for p in state.paths
        if family_of(p) and (p in state.changes or spelt.search(state.text(p)))
    ]
    for _ in range(2):  # A constant, then a function or variable that reads it.
        for node in (n for path in files for n in descendants(parse(path, state.text(path)))):
            is_accessor = (
                _FUNCTION.fullmatch(node.type) and len(lines_of(node)) <= _LONGEST_ACCESSOR
            )
            if (is_accessor or node.type in _BINDINGS) and _mentions(node, names):
                names.add(
                    squashed(text_of(node.child_by_field_name("name") or node.named_children[0]))
                )
    return names - {""}


def _mentions(node: Node, names: set[str]) -> bool:
    leaves = (n for n in descendants(node) if not n.named_children and "comment" not in n.type)
    words = {squashed(text_of(leaf)) for leaf in leaves}
    flags = [name for name in names if len(name) > 5]  # Also inside FEATURE_NAME_ENABLED.
    return not names.isdisjoint(words) or any(flag in word for flag in flags for word in words)


def _is_guarded(state: Snapshot, path: str, names: set[str]) -> bool:
    changed = state.changed_lines(path)
    for node in descendants(parse(path, state.text(path))):
        if (test := _test_of(node)) and _mentions(test, names):
            # An early return guards all that follows it in its function.
            around = (
                n for n in ancestors(node) if _FUNCTION.fullmatch(n.type) or "decorated" in n.type
            )
            if not changed.isdisjoint(lines_of(next(around, node))):
                return True
    return False


def _test_of(node: Node) -> Node | None:
    if node.type in ("decorator", "attribute_item", "annotation"):
        return node
    if node.type == "conditional_expression":
        return node.named_children[1]
    if any(child.type in ("&&", "and") for child in node.children):
        return node.named_children[0]
    return node.child_by_field_name("condition")
