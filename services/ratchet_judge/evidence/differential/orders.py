"""Which recorded calls to make again on both sides, and with what changes to their inputs."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import islice
from random import Random
from typing import NamedTuple

from ratchet_judge.evidence.changed import Versions
from ratchet_judge.evidence.differential.neighbours import neighbours
from ratchet_judge.evidence.differential.values import (
    ABSENT,
    Place,
    Tree,
    as_map,
    is_plain,
    items_of,
    joints_in,
    kind_of,
    like,
    named_parts,
    parts,
    with_part,
)
from ratchet_judge.evidence.differential.watched import Watched
from ratchet_repo.syntax.base.functions import Function, Parameter
from ratchet_repo.syntax.base.trees import text_of

_MOST_VARIANTS = 9000
_MOST_FOR_A_SEED = 300
_MOST_SEEDS = (16, 6, 2)  # For a changed function, a caller, and one not seen to call it.
_MOST_UNVARIED = 80  # Other calls of the changed functions, which are only made as they were.
_MOST_GROWN = 4
_MOST_ITEMS, _DEEPEST = 8, 4  # Of what is edited.
_SAMPLES: dict[str, list[Tree]] = {
    r"bool|[Tt]rue|[Ff]alse": [True, False],
    r"\bstr(ing)?\b|^[\"']": ["Some text", "a"],
    r"\b(int|float|number)\b|^-?\d": [2, 10],
}
_ANYTHING = re.compile(r"|(\w+\.)?([Aa]ny|unknown|object)")
_FALSY = [True, False, 0, "", like({"kind": "list"}, [])]


class Edit(NamedTuple):
    """Another value for one part of a call's inputs. With none, that part grows and grows."""

    place: Place
    value: Tree = ABSENT
    is_guess: bool = False  # The function may never be meant to take it.


@dataclass
class Seed:
    """A call that a test makes. One with no key is made as its file loads."""

    function: Versions
    inputs: Tree
    key: str | None
    reaches: bool = False  # The changed code.
    test: str = ""  # The id or the file of the test that makes it, if the probe can tell.
    is_tested: bool = True
    variants: list[tuple[Edit, ...]] = field(default_factory=lambda: [()])
    read: Sequence[tuple[Place, Tree]] = ()  # The parts of its inputs that the change may read.
    usual: Set[tuple[str, str, str]] = (
        frozenset()
    )  # The joints in the tests' calls of its function.

    def inputs_of(self, variant: int) -> Tree:
        inputs = self.inputs
        for edit in self.variants[variant]:
            inputs = with_part(inputs, edit.place, edit.value)
        return inputs


def seeds_for(watched: Watched, heard: Sequence[Seed], new_tests: str) -> list[Seed]:
    """`new_tests` has the lines that the patch adds to them."""
    seen, chosen = defaultdict[tuple[str, Place], list[Tree]](list), list[Seed]()
    for seed in heard:
        seed.read = [*named_parts(seed.inputs, watched.hints.names)]
        for place, part in seed.read:
            for key in _keys(seed.function.new, place) if is_plain(part) and place else ():
                seen[key] += [part] * (len(seen[key]) < 60 and part not in seen[key])
    unvaried = list[Seed]()
    for name, one in watched.functions.items():
        own = [seed for seed in heard if seed.function.id == name]
        usual = {joint for seed in own for joint in joints_in(seed.read)}
        own = [replace(seed, usual=usual) for seed in own]
        is_far = name not in watched.changed and not any(seed.reaches for seed in own)
        if is_far and own and name not in watched.callers:
            continue
        picked = _varied(own, new_tests, _MOST_SEEDS[(name not in watched.changed) + is_far])
        # On the base a new test may fail before it gets to this call.
        lost = (s for s in picked[:3] if _is_new(s, new_tests) and one.new.kind == "function")
        loose = [replace(seed, key=None) for seed in lost if is_plain(seed.inputs)]
        chosen += [*picked, *loose] if own else _from_types(one, seen)
        if one.old and name in watched.changed:
            others = [seed for seed in own if not any(seed is taken for taken in picked)]
            unvaried += _varied(others, new_tests, _MOST_UNVARIED // len(watched.changed))
    weights = [_weight(seed, watched, new_tests) for seed in chosen]
    for seed, weight in zip(chosen, weights, strict=True):
        count = min(_MOST_FOR_A_SEED, _MOST_VARIANTS * weight // sum(weights))
        seed.variants = [(), *_variants(seed, watched, seen, count)]
    chosen += [*islice(_growing(chosen, watched), _MOST_GROWN)]
    return [*chosen, *unvaried]


def _keys(function: Function, place: Place) -> list[tuple[str, Place]]:
    """Values are shared within a function or a class, and between parameters of one name."""
    inner = tuple("*" if key.isdigit() else key for key in place[1:])
    placed = [p.name for p in function.parameters]
    is_known = place[0].isdigit() and int(place[0]) < len(placed)
    name = placed[int(place[0])] if is_known else place[0]
    scope = function.name.rpartition(".")[0] if name == "self" else function.name
    return [(scope, (name, *inner)), ("", (name, *inner))]


def _is_new(seed: Seed, new_tests: str) -> bool:
    leaves = (part for _, part in seed.read if kind_of(part) in ("text", "number"))
    spelt = (json.dumps(part, ensure_ascii=False).strip('"') for part in leaves)
    return any(len(text) > 1 and text in new_tests for text in spelt)


def _varied(seeds: list[Seed], new_tests: str, most: int) -> list[Seed]:
    """The new tests' first, and then whichever has most that those before it lack."""

    def traits(seed: Seed) -> set[object]:
        found: set[object] = set()
        for place, part in seed.read:
            where = tuple("*" if key.isdigit() and n else key for n, key in enumerate(place))
            shapes = set(re.findall(r"\W|[A-Z]|\d", part)) if isinstance(part, str) else {""}
            size = len(str(part)) if kind_of(part) == "number" else part is True
            found |= {(where, kind_of(part), size, shape.isalnum() or shape) for shape in shapes}
        return found

    left = [(seed, traits(seed), _is_new(seed, new_tests)) for seed in seeds]
    picked, covered = list[Seed](), set[object]()
    while left and len(picked) < most:
        wants_new = len(picked) < most // 3
        best = max(
            left,
            key=lambda s: (s[0].reaches, wants_new and s[2], not s[1] <= covered, -len(s[1])),
        )
        left = [one for one in left if one is not best]
        picked.append(best[0])
        covered |= best[1]
    return picked


def _from_types(one: Versions, seen: dict[tuple[str, Place], list[Tree]]) -> list[Seed]:
    """For a function that no test calls."""
    needed = [p for p in one.new.parameters if not p.is_optional]
    choices = [seen.get(("", (p.name,))) or _samples(p) for p in needed]
    if one.new.kind != "function" or not all(choices) or not all(p.by_position for p in needed):
        return []
    calls = [{str(n): values[pick] for n, values in enumerate(choices)} for pick in (0, -1)]
    return [Seed(one, as_map(call), None, is_tested=False) for call in calls[: 1 + bool(needed)]]


def _samples(parameter: Parameter) -> list[Tree]:
    said = f"{parameter.annotation} {parameter.default}".strip()
    found = next((list(v) for sign, v in _SAMPLES.items() if re.search(sign, said)), [])
    if re.search(r"\[\]|^(list|List|Sequence|Iterable|(Readonly)?Array)\b", parameter.annotation):
        return [like({"kind": "list"}, found)] if found else []
    if re.search(r"[{<(]|(?<!Literal)(?<!Optional)\[", parameter.annotation):
        return []
    return re.findall(r"""["']([^"']*)["']""", said) or found


def _weight(seed: Seed, watched: Watched, new_tests: str) -> int:
    is_near = seed.reaches or seed.function.id in watched.changed
    return (1 + 2 * is_near) * (1 + seed.function.new.is_public) * (1 + (seed.key is not None))


def _variants(
    seed: Seed, watched: Watched, seen: dict[tuple[str, Place], list[Tree]], count: int
) -> Iterator[tuple[Edit, ...]]:
    """Each part's edits take turns. After the plainest, some come in pairs."""
    rng, made = Random(json.dumps(seed.inputs)), set[str]()
    streams = [
        _edits(seed, place, part, watched, seen, rng) for place, part in _places(seed, watched)
    ]
    earlier: list[Edit] = []
    for turn in range(3 * count):
        if not streams or len(made) >= count:
            return
        stream = streams.pop(0)
        if edit := next(stream, None):
            streams.append(stream)
            others = [
                e
                for e in earlier[:60]
                if e.place[:1] != edit.place[:1] or len(e.place) == len(edit.place)
            ]
            other = rng.choice(others) if others and turn > 40 and rng.random() < 0.35 else edit
            edits = (edit,) if other.place == edit.place else (other, edit)
            earlier.append(edit)
            if (key := repr(edits)) not in made:
                made.add(key)
                yield edits


def _places(seed: Seed, watched: Watched) -> Iterator[tuple[Place, Tree]]:
    """The plain parts, an object's where the changed code names them, and what was left out."""
    function, given = seed.function.new, items_of(seed.inputs)

    for place, part in named_parts(seed.inputs, watched.hints.names):
        is_early = all(not key.isdigit() or int(key) < _MOST_ITEMS for key in place[1:])
        yield from [(place, part)] * (0 < len(place) <= _DEEPEST and is_early and is_plain(part))
    old = seed.function.old or function
    for number, one in enumerate(function.parameters[: len(old.parameters)]):
        if not (one.is_rest or str(number) in given or one.name in given):
            yield (one.name if one.by_name else str(number),), ABSENT


def _edits(
    seed: Seed,
    place: Place,
    part: Tree,
    watched: Watched,
    seen: dict[tuple[str, Place], list[Tree]],
    rng: Random,
) -> Iterator[Edit]:
    function = seed.function.new
    own, shared = (seen.get(key, []) for key in _keys(function, place))
    is_state = any(
        p["kind"] == "object"
        for at, p in parts(seed.inputs)
        if at == place[: len(at)] and isinstance(p, dict)
    )
    name = _keys(function, place)[0][1]
    parameter = next((p for p in function.parameters if (p.name,) == name), Parameter(""))
    samples = _samples(parameter) if kind_of(part) in ("absent", "null", "undefined") else []
    by_kind = {kind_of(other): other for other in own if kind_of(other) != kind_of(part)}
    for other in (*by_kind.values(), *samples):
        yield Edit(place, other, is_state)
    if is_state and len(place) == 2:  # What one object of its class has held, another may.
        yield from (Edit(place, other) for other in own[:_MOST_ITEMS] if other != part)
    start = (
        part
        if kind_of(part) not in ("absent", "null", "undefined")
        else next(iter([*own, *samples]), None)
    )
    # A record keeps the fields that the code names, though an argument may do without one.
    needed, size = items_of(part).keys() & watched.hints.names, len(items_of(part))
    near = (
        Edit(place, other, is_state)
        for other in neighbours(start, watched.hints, own, rng)
        if other != part
        if needed <= items_of(other).keys() or (len(place) == 1 and len(items_of(other)) < size)
    )
    yield from islice(near, 12)
    if not is_state:
        yield from _guesses(place, part, parameter, function)
    others = own if len(own) > 1 else shared
    for other in rng.sample(others, min(len(others), 8)):
        yield Edit(place, other, is_state or other not in own)
        yield from islice(near, 3)
    yield from near


def _guesses(place: Place, part: Tree, parameter: Parameter, function: Function) -> Iterator[Edit]:
    """What is easily taken for nothing, and the options that the function reads."""
    is_empty = kind_of(part) in ("absent", "null", "undefined")
    may_be_null = re.search(r"None|null|undefined|\?", text_of(function.node))
    if kind_of(part) == "list" and re.search(r"Iterable\[", parameter.annotation):
        yield Edit(place, {**part, "kind": "iterator"})
    is_typed = len(place) == 1 and not _ANYTHING.fullmatch(parameter.annotation)
    for value in (
        *[None] * bool(may_be_null),
        *_FALSY * (is_empty and not is_typed),
    ):
        yield Edit(place, value, True)
    if parameter.name and (is_empty or kind_of(part) == "map") and not parameter.by_name:
        read = re.findall(
            rf"\b{re.escape(parameter.name)}\??\.(\w+)\b(?!\()", text_of(function.body)
        )
        taken_apart = re.findall(r"[{,]\s*(\w+)", parameter.name)
        for key in dict.fromkeys((*read, *taken_apart)):
            yield from (Edit(place, as_map({**items_of(part), key: v}), True) for v in _FALSY[:4])


def _growing(seeds: Sequence[Seed], watched: Watched) -> Iterator[Seed]:
    """One for all the lists that a changed function takes, and then one for each of its texts."""
    found: dict[tuple[bool, str, tuple[str, ...]], Seed] = {}
    for seed in (s for s in seeds if s.function.old and s.function.id in watched.changed):
        given = items_of(seed.inputs).items()
        lists = (k for k, v in given if kind_of(v) == "list" and items_of(v) and is_plain(v))
        found[False, seed.function.id, tuple(lists)] = seed
        found |= {(True, seed.function.id, (k,)): seed for k, v in given if v and type(v) is str}
    for (*_, keys), seed in sorted(found.items(), key=lambda pair: (pair[0][0], -len(pair[0][2]))):
        if keys:
            yield replace(seed, variants=[tuple(Edit((key,)) for key in keys)])
