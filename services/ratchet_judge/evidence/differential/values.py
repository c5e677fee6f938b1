"""The values that a probe writes: their parts, how two differ, and how a person would type one."""

import json
import math
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from ratchet.text import clip
from ratchet_ecosystems.base.probe import Probe

Tree = Any
"""As ratchet_ecosystems.base.probe describes it."""
Place = tuple[str, ...]

ABSENT = {"kind": "absent", "text": "nothing"}
_BRACKETS: dict[str, Any] = {"list": "[]", "tuple": "()", "map": "{}", "iterator": ("iter([", "])")}


class Delta(NamedTuple):
    """One part in which two values differ."""

    place: Place
    old: Tree
    new: Tree


def kind_of(tree: Tree) -> str:
    if isinstance(tree, dict):
        return str(tree.get("name") or tree["kind"])
    return {str: "text", bool: "boolean", type(None): "null"}.get(type(tree), "number")


def items_of(tree: Tree) -> dict[str, Tree]:
    return tree.get("items") or {} if isinstance(tree, dict) else {}


def as_map(items: dict[str, Tree]) -> Tree:
    return {"kind": "map", "items": items}


def like(tree: Tree, items: list[Tree]) -> Tree:
    """A list or a tuple, as this one is."""
    return {"kind": tree["kind"], "items": {str(n): item for n, item in enumerate(items)}}


def is_plain(tree: Tree) -> bool:
    """Whether a probe can make it from nothing."""
    if not isinstance(tree, dict) or "raw" in tree or tree["kind"] == "undefined":
        return True
    return tree["kind"] in _BRACKETS and all(map(is_plain, items_of(tree).values()))


def parts(tree: Tree, place: Place = ()) -> Iterator[tuple[Place, Tree]]:
    """Itself, and all that is in it."""
    yield place, tree
    for key, item in items_of(tree).items():
        yield from parts(item, (*place, key))


def named_parts(tree: Tree, names: Collection[str], at: Place = ()) -> Iterator[tuple[Place, Tree]]:
    """As `parts`, but of an object's fields only those with these names."""
    yield at, tree
    for key, item in items_of(tree).items():
        if tree["kind"] != "object" or key in names:
            yield from named_parts(item, names, (*at, key))


def with_part(tree: Tree, place: Place, part: Tree) -> Tree:
    if not place:
        return part
    items = items_of(tree)
    inner = with_part(items.get(place[0]), place[1:], part)
    return {**(tree if isinstance(tree, dict) else as_map({})), "items": {**items, place[0]: inner}}


def deltas(
    old: Tree, new: Tree, ignored: Collection[str] = (), place: Place = (), inside: bool = False
) -> Iterator[Delta]:
    """Inside objects, what only one side's code has a name for is `ignored`."""
    kinds = {kind_of(old), kind_of(new)}
    if (old == new and len(kinds) == 1) or "cut" in kinds:
        return
    if kinds == {"number"} and max(abs(old), abs(new)) < 1e300 and math.isclose(old, new):
        yield from [Delta(place, old, new)] * (isinstance(old, int) and isinstance(new, int))
    elif (
        len(kinds) > 1
        or not all(isinstance(t, dict) and "items" in t for t in (old, new))
        or (old["kind"] in ("list", "tuple") and len(old["items"]) != len(new["items"]))
    ):
        yield Delta(place, old, new)
    else:
        inside = inside or old["kind"] == "object"
        for key in (k for k in {**old["items"], **new["items"]} if not (inside and k in ignored)):
            sides = (side["items"].get(key, ABSENT) for side in (old, new))
            yield from deltas(next(sides), next(sides), ignored, (*place, key), inside)


def spelled(tree: Tree, probe: Probe, limit: int = 100) -> str:
    if not isinstance(tree, dict):
        is_word = tree is None or isinstance(tree, bool)
        return probe.words[tree] if is_word else clip(_quoted(tree), limit)
    if "raw" in tree:
        return clip(probe.makes[tree["kind"]](tree["raw"]), limit)
    if tree["kind"] not in _BRACKETS:
        return clip(tree.get("text") or f"<{tree.get('name', '…')}>", limit)
    keys = [f"{_quoted(key)}: " * (tree["kind"] == "map") for key in tree["items"]]
    inner = [
        k + spelled(v, probe, limit) for k, v in zip(keys, tree["items"].values(), strict=True)
    ]
    opening, closing = _BRACKETS[tree["kind"]]
    return clip(
        opening + ", ".join(inner) + "," * (opening == "(" and len(inner) == 1) + closing, limit
    )


def _quoted(value: Any) -> str:
    """With what does not show as an escape."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def shape_of(text: str) -> str:
    """With one sign for each run of capitals, of small letters and of digits."""
    return re.sub(r"\d+", "0", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", text)))


def joints_in(found: Iterable[tuple[Place, Tree]]) -> set[tuple[str, str, str]]:
    """What follows what in the shapes of a call's texts and numbers, for each of its inputs."""
    leaves = ((at, part) for at, part in found if kind_of(part) in ("text", "number"))
    return {(at[0], *pair) for at, leaf in leaves for pair in pairwise(f"^{shape_of(str(leaf))}$")}


def shared_start(one: str, other: str) -> int:
    """How many characters two texts begin with alike."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))
