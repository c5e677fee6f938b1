"""Calls whose outcomes differ between the sides, and the few that tell the most."""

import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ratchet_ecosystems.base.probe import Probe
from ratchet_judge.evidence.differential.orders import Seed
from ratchet_judge.evidence.differential.sides import Record
from ratchet_judge.evidence.differential.values import (
    ABSENT,
    Delta,
    Tree,
    deltas,
    items_of,
    joints_in,
    kind_of,
    parts,
    shape_of,
    shared_start,
)

ASPECTS = ("ends", "gave", "message", "fields", "after", "said")  # `fields` are an error's.
_MOST_DELTAS = 8
_MOST_ODDNESS = 2


@dataclass(eq=False)
class Contrast:
    """One call, with its outcome on each side."""

    seed: Seed
    number: tuple[int, int]  # Of the seed, and of its variant.
    old: Record
    new: Record
    deltas: list[Delta]
    probe: Probe

    @cached_property
    def inputs(self) -> Tree:
        return self.seed.inputs_of(self.number[1])

    @property
    def is_tested(self) -> bool:
        return self.seed.is_tested and not self.number[1]

    @property
    def is_guess(self) -> bool:
        return any(edit.is_guess for edit in self.seed.variants[self.number[1]])

    @cached_property
    def oddness(self) -> int:
        """How much its inputs have that those of no test have."""
        edits = self.seed.variants[self.number[1]]
        joints = joints_in(pair for edit in edits for pair in parts(edit.value, edit.place))
        return len(joints - self.seed.usual) if self.seed.usual else 0

    @property
    def worked(self) -> bool:
        """Whether the old code knew what to do with these inputs."""
        raised = self.old.get("raised")
        return "gave" in self.old or bool(raised and raised[0] not in self.probe.accidents)

    @property
    def breaks(self) -> bool:
        raised = self.new.get("raised")
        return self.worked and (
            "endless" in self.new or bool(raised and raised[0] in self.probe.accidents)
        )

    @property
    def is_outward(self) -> bool:
        """As against a message, an object's private parts, or what becomes of the receiver."""
        places = (delta.place for delta in self.deltas)
        return any(p[0] in ("gave", "ends") and not any(k[:1] == "_" for k in p) for p in places)

    @cached_property
    def side_effect(self) -> Delta | None:
        """A change to an input that the old code left as it was, or made before a new error."""
        found = [delta for delta in self.deltas if delta.place[0] == "after"]
        if _ending(self.old) != _ending(self.new):
            return next(iter(found), None)
        is_new = (d for d in found if d.place[1] not in self.old["after"])
        return next((d for d in is_new if not any(key[:1] == "_" for key in d.place)), None)

    @cached_property
    def kinds(self) -> set[object]:
        """In which way it differs."""
        return {_kind(delta) for delta in self.deltas}

    @cached_property
    def details(self) -> set[object]:
        return {_detail(delta) for delta in self.deltas}

    @cached_property
    def causes(self) -> set[object]:
        """What sets its inputs apart from the recorded call's."""
        found = deltas(self.seed.inputs, self.inputs)
        return {(_general(delta.place[1:]), _detail(delta)) for delta in found}

    @cached_property
    def signs(self) -> set[object]:
        """What its inputs have in them."""
        found: set[object] = set()
        for place, part in parts(self.inputs):
            words = re.findall(r"\w+|\W", part.lower()) if isinstance(part, str) else ()
            is_small = kind_of(part) == "boolean" or part in (0, "")
            found |= {*words, (place, kind_of(part), is_small and part)}
        return found


def outcome_deltas(old: Record, new: Record, ignored: Collection[str]) -> list[Delta]:
    """Each place starts with what it is about: one of `ASPECTS`."""
    if _ending(old) != _ending(new):
        return [Delta(("ends",), _ending(old), _ending(new)), *_left_half_done(old, new, ignored)]
    found = [
        *deltas(old.get("gave"), new.get("gave"), ignored, ("gave",)),
        *deltas(old.get("raised", [""])[-1], new.get("raised", [""])[-1], (), ("message",)),
        *deltas(old.get("fields"), new.get("fields"), ignored, ("fields",), inside=True),
        *deltas(old.get("said"), new.get("said"), (), ("said",)),
    ]
    before, after = old.get("after", {}), new.get("after", {})
    for key in {**before, **after}:
        given = (before.get(key) or after[key])[0]
        sides = [side[key][1] if key in side else given for side in (before, after)]
        found += deltas(sides[0], sides[1], ignored, ("after", key))
    return found[:_MOST_DELTAS]


def _left_half_done(old: Record, new: Record, ignored: Collection[str]) -> Iterator[Delta]:
    """What a call that is newly refused has put into its inputs all the same."""
    for key, (given, left) in new.get("after", {}).items() if "gave" in old else ():
        for delta in deltas(given, left, ignored, ("after", key)):
            is_longer = (
                len(items_of(delta.new)) > len(items_of(delta.old)) and delta.old is not None
            )
            if is_longer or (delta.old is ABSENT and delta.place[-1][:1] != "_"):
                yield delta
                return


def steady(
    contrast: Contrast, olds: Sequence[Record], news: Sequence[Record], ignored: Collection[str]
) -> list[Delta]:
    """Its deltas, without any in a part that varies on one side."""
    pairs = [*((contrast.old, old) for old in olds), *((contrast.new, new) for new in news)]
    varying = {delta.place for pair in pairs for delta in outcome_deltas(*pair, ignored)}
    if not (olds and news) or ("ends",) in varying:
        return []
    return [
        delta
        for delta in contrast.deltas
        if all(delta.place[: len(place)] != place[: len(delta.place)] for place in varying)
    ]


def most_telling(
    found: Sequence[Contrast], known: Sequence[Contrast], count: int
) -> Iterator[tuple[Contrast, bool]]:
    """Each the least like those that are `known` or before it, with whether it is news.

    It is if its kind is new, or if it changes a plain call in a new way.
    """
    kinds, details, causes = set[object](), set[object](), set[object]()
    triggers: list[set[object]] = []

    def learn(one: Contrast) -> None:
        kinds.update(one.kinds)
        details.update(one.details)
        causes.update(one.causes)
        triggers.append(one.signs)

    def novelty(one: Contrast) -> float:
        likeness = max((len(one.signs & t) / len(one.signs | t) for t in triggers), default=0)
        news = 4 * bool(one.kinds - kinds) + 1.5 * bool(one.details - details)
        return news + bool(one.causes - causes) + 2 * (1 - likeness) + worth[one]

    alike = Counter(frozenset(one.details) for one in found)
    worth = {one: _worth(one) + math.log10(alike[frozenset(one.details)]) for one in found}
    for one in known:
        learn(one)
    left = sorted(found, key=lambda one: -worth[one])
    left = list(
        {(*map(frozenset, (o.kinds, o.details, o.causes)),): o for o in left[::-1]}.values()
    )
    for _ in range(min(count, len(left))):
        best = max(left, key=novelty)
        left.remove(best)
        if best.kinds - kinds or best.details - details or best.causes - causes:
            is_plain = best.oddness <= _MOST_ODDNESS and not best.is_guess
            yield best, bool(best.kinds - kinds or (is_plain and best.details - details))
            learn(best)


def _worth(one: Contrast) -> float:
    """What a person would sooner read: a real loss, in a call that anyone could make."""
    function, edits = one.seed.function.new, one.seed.variants[one.number[1]]
    size = len(json.dumps([item for key, item in items_of(one.inputs).items() if key != "self"]))
    return (
        3 * one.worked
        + one.breaks
        + 2 * one.is_outward
        + function.is_public
        - (function.kind == "closure")
        - 1.5 * one.is_guess
        - 0.5 * len(edits)
        - 0.5 * min(one.oddness, 6)
        - min(size, 400) / 200
    )


def _ending(outcome: Record) -> str:
    return (
        outcome["raised"][0] if "raised" in outcome else "gives" if "gave" in outcome else "never"
    )


def _general(place: Sequence[str]) -> tuple[str, ...]:
    return tuple("*" if key.isdigit() else key for key in place[:3])


def _kind(delta: Delta) -> object:
    place, old, new = delta
    kinds = kind_of(old), kind_of(new)
    if place == ("ends",) or kinds == ("boolean", "boolean"):
        return _general(place), old, new
    if place[0] in ("message", "said") or kinds[0] != kinds[1]:
        return _general(place), kinds
    sizes = [
        len(s) if isinstance(s, str) else len(items_of(s)) if isinstance(s, dict) else abs(s or 0)
        for s in (old, new)
    ]
    return _general(place), kinds, (sizes[0] < sizes[1]) - (sizes[0] > sizes[1])


def _detail(delta: Delta) -> object:
    """For texts, the shape of what goes and what comes."""
    _, old, new = delta
    if not (isinstance(old, str) and isinstance(new, str)):
        return _kind(delta), kind_of(new) == "number" and (new > 0) - (new < 0)
    head = shared_start(old, new)
    foot = shared_start(old[head:][::-1], new[head:][::-1])
    cores = (side[head : len(side) - foot] for side in (old, new))
    return tuple(shape_of(core)[:3] for core in cores), not head, not foot
