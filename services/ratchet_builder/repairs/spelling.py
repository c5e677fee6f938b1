"""Whether one name is a slip for another, and which of the two to change."""

import re
from collections.abc import Iterable
from typing import TypeVar

from tree_sitter import Node

from ratchet_builder.repairs.protocol import Mend
from ratchet_builder.repairs.scene import Scene, Uses, identifiers
from ratchet_repo.syntax.base.trees import ancestors

Item = TypeVar("Item")
_BINDERS = re.compile(
    r".*(definition|declaration|declarator|assignment|parameter|for_statement)|aliased_.*"
)
_OPPOSITES = re.compile(r"(?i)(^|_)[gs]et|^[lr](strip|split|just|find|index|shift)")


def only(items: Iterable[Item]) -> Item | None:
    """The one distinct item. With several, a choice would be a guess."""
    distinct = set(items)
    return distinct.pop() if len(distinct) == 1 else None


def is_slip(word: str, meant: str) -> bool:
    """Another casing, or one keystroke away; but not a name with a meaning of its own."""
    if word == meant or len(meant) < 3 or re.findall(r"\d+", word) != re.findall(r"\d+", meant):
        return False
    if word.replace("_", "").lower() == meant.replace("_", "").lower():
        return True
    return is_one_off(word, meant) and _OPPOSITES.sub("*", word) != _OPPOSITES.sub("*", meant)


def is_one_off(word: str, meant: str) -> bool:
    """One letter dropped, added, changed or swapped with its neighbour."""
    same = next((n for n in range(len(word)) if word[n] != meant[n : n + 1]), len(word))
    one, other = word[same:], meant[same:]
    is_swap = one[:2] == other[:2][::-1] and one[2:] == other[2:]
    return is_swap or one[1:] in (other, other[1:]) or one == other[1:]


def near(word: str, known: Iterable[str]) -> set[str]:
    return {name for name in known if is_slip(word, name)}


async def respell(scene: Scene, word: str, uses: Uses, known: Iterable[str]) -> Mend | None:
    """Make a name and the one known name that is near it agree."""
    meant = only(near(word, known))
    if meant is None:
        return None
    if stray := await _stray_definition(scene, word, uses, meant):
        is_new = meant not in re.findall(r"\w+", scene.state.base.text(stray.path))
        # `parse_all` beside an unused `parse` is more likely missing than misspelt.
        is_sibling = (word in meant or meant in word) and stray.path != uses.path
        if is_new or not (is_sibling or scene.is_asked_for(word)):
            state = scene.spliced(stray.path, stray.spelt(word))
            return Mend(state, f"{stray}: renamed {meant} to {word}", needs_green=not is_new)
    if scene.is_test(uses.path) or scene.is_asked_for(word):
        return None
    return Mend(scene.spliced(uses.path, uses.spelt(meant)), f"{uses}: changed {word} to {meant}")


async def _stray_definition(scene: Scene, word: str, uses: Uses, meant: str) -> Uses | None:
    """The slip is in the definition if nothing uses that, and the other spelling is in use."""
    files = await scene.files()
    home = only(path for path, facts in files.items() if meant in facts.references)
    if home is None or scene.is_test(home):
        return None
    nodes = tuple(identifiers(scene.tree(home), meant))
    mentions = re.findall(rf"\b{re.escape(meant)}\b", scene.state.text(home))
    is_in_use = (
        scene.is_test(uses.path)
        or any(word in facts.references for path, facts in files.items() if path != uses.path)
        or len(list(identifiers(scene.tree(uses.path), word))) > len(uses.nodes)
    )
    return Uses(home, nodes) if is_in_use and len(mentions) == 1 and _binds(nodes[0]) else None


def _binds(name: Node) -> bool:
    for parent in ancestors(name):
        if parent.type == "parameters":
            return True
        if _BINDERS.fullmatch(parent.type):
            fields = map(parent.child_by_field_name, ("alias", "name", "left"))
            bound = next(filter(None, fields), None)
            return bound is not None and bound.start_byte <= name.start_byte < bound.end_byte
    return False
