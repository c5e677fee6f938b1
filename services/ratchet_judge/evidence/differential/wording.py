"""A call and its outcomes, as a person would type and read them."""

from ratchet.contracts.reviews import Difference
from ratchet.redaction import redact
from ratchet_ecosystems.base.probe import Probe
from ratchet_judge.evidence.differential.differences import ASPECTS, Contrast
from ratchet_judge.evidence.differential.orders import Seed
from ratchet_judge.evidence.differential.sides import Record
from ratchet_judge.evidence.differential.values import (
    Delta,
    Place,
    Tree,
    is_plain,
    items_of,
    kind_of,
    parts,
    shared_start,
    spelled,
)
from ratchet_judge.evidence.differential.watched import Watched

_WIDTH = 80
_WHOLE = 10**6
_MOST_FIELDS = 3


def call_told(seed: Seed, variant: int, probe: Probe, watched: Watched, width: int = _WIDTH) -> str:
    """With those fields of its objects that were edited, or that the changed code reads."""
    inputs = seed.inputs_of(variant)
    given = {key: item for key, item in items_of(inputs).items() if key != "self"}
    count = max((int(key) + 1 for key in given if key.isdigit()), default=0)
    placed = [given.get(str(n), {"kind": "undefined", "text": "undefined"}) for n in range(count)]
    told = [spelled(item, probe, width) for item in placed]
    told += [f"{k}={spelled(v, probe, width)}" for k, v in given.items() if not k.isdigit()]
    objects = [key for key, item in items_of(inputs).items() if not is_plain(item)]
    edited = [edit.place for edit in seed.variants[variant]]
    fields = [
        (place not in edited, len(place), f"{_named(seed, place)} = {spelled(part, probe, 40)}")
        for place, part in parts(inputs)
        if len(place) > 1 and place[0] in objects and is_plain(part)
        if place in edited
        or (
            len(place) < 4
            and {*place[1:]} <= watched.hints.names
            and part != {"kind": "map", "items": {}}
        )
    ]
    where = ", ".join(text for *_, text in sorted(fields)[:_MOST_FIELDS])
    return redact(f"{seed.function.new.title}({', '.join(told)}){f' with {where}' * bool(where)}")


def difference_told(one: Contrast, watched: Watched) -> Difference:
    delta = min(one.deltas, key=lambda d: ASPECTS.index(d.place[0]))
    before, after = (redact(text) for text in _sides(one, delta))
    return Difference(
        call=call_told(one.seed, one.number[1], one.probe, watched),
        before=before,
        after=after,
        path=one.seed.function.path,
        line=one.seed.function.new.lines.start,
        is_tested=one.is_tested,
    )


def side_effect_told(one: Contrast, delta: Delta, watched: Watched) -> str:
    call = call_told(one.seed, one.number[1], one.probe, watched)
    name, (old, new) = _named(one.seed, delta.place[1:]), _focused(delta.old, delta.new, one.probe)
    when = "before it raises" if "raised" in one.new else "which it used to leave alone"
    return redact(f"{call} now changes {name} from {old} to {new}, {when}")


def pin(one: Contrast, watched: Watched) -> str:
    """The assertion that would hold the old behaviour, where it can be written out."""
    function, probe = one.seed.function.new, one.probe
    if function.kind != "function" or function.is_async or not (one.is_outward and one.worked):
        return ""
    call = call_told(one.seed, one.number[1], probe, watched, _WHOLE)
    if not (is_plain(one.inputs) and is_plain(one.old.get("gave"))):
        return ""
    if "raised" in one.old:
        return probe.pins_error.format(call, one.old["raised"][0])
    return probe.pins_result.format(call, redact(spelled(one.old["gave"], probe, _WHOLE)))


def _sides(one: Contrast, delta: Delta) -> tuple[str, str]:
    about, *rest = delta.place
    if about in ("ends", "message"):
        return _ended(one.old, one.probe, 0), _ended(one.new, one.probe, 1)
    old, new = _focused(delta.old, delta.new, one.probe)
    if about == "said":
        return f"printed {old}", f"prints {new}"
    if about == "fields":
        return f"raised an error whose {_dotted(tuple(rest))} was {old}", f"it is {new}"
    if about == "after":
        name = _named(one.seed, tuple(rest))
        return f"left {name} as {old}", f"leaves it as {new}"
    wholes = [spelled(side["gave"], one.probe, _WHOLE) for side in (one.old, one.new)]
    if wholes[0] != wholes[1] and max(map(len, wholes)) <= _WIDTH:
        return f"gave {wholes[0]}", f"gives {wholes[1]}"
    return f"gave {old}{f' for {_dotted(tuple(rest))}' * bool(rest)}", f"gives {new}"


def _focused(old: Tree, new: Tree, probe: Probe) -> tuple[str, str]:
    """Long ones are shown from just before where they part."""
    sides = [spelled(side, probe, _WHOLE) for side in (old, new)]
    if sides[0] == sides[1]:
        sides = [f"{text} ({kind_of(side)})" for text, side in zip(sides, (old, new), strict=True)]
    start = max(0, shared_start(*sides) - 20) if max(map(len, sides)) > _WIDTH else 0
    cut = [
        "…" * bool(start) + s[start : start + _WIDTH] + "…" * (len(s) > start + _WIDTH)
        for s in sides
    ]
    return cut[0], cut[1]


def _ended(outcome: Record, probe: Probe, tense: int) -> str:
    if "raised" in outcome:
        name, message = outcome["raised"]
        return f"{('raised', 'raises')[tense]} {name}({spelled(message, probe, _WIDTH)})"
    if "gave" in outcome:
        return f"{('gave', 'gives')[tense]} {spelled(outcome['gave'], probe, _WIDTH)}"
    return f"{('did', 'does')[tense]} not end within a second"


def _named(seed: Seed, place: Place) -> str:
    names = {
        str(n): p.name for n, p in enumerate(seed.function.new.parameters) if p.name.isidentifier()
    }
    first = names.get(place[0], f"argument {int(place[0]) + 1}" if place[0].isdigit() else place[0])
    return first + _dotted(place[1:])


def _dotted(place: Place) -> str:
    return "".join(f"[{key}]" if key.isdigit() else f".{key}" for key in place)
