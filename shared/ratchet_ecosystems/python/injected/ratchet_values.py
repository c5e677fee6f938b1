"""Python's values as the probe writes them, and back. It keeps to Python 3.8's standard library."""

from __future__ import annotations

import datetime
import decimal
import enum
import itertools
import math
import re
from typing import Any

_PLAIN: dict[type, str] = {list: "list", tuple: "tuple", dict: "map"}
_MADE_BY: dict[str, Any] = {"list": list, "tuple": tuple, "iterator": iter}
_RAW: dict[str, tuple[Any, Any]] = {
    "bytes": (lambda value: value.decode("latin-1"), lambda raw: raw.encode()),
    "timedelta": (lambda value: value.total_seconds(), lambda raw: datetime.timedelta(seconds=raw)),
    "date": (lambda value: value.toordinal(), lambda raw: datetime.date.fromordinal(int(raw))),
    "Decimal": (float, lambda raw: decimal.Decimal(str(raw))),
}
_VOLATILE = re.compile(r" at 0x[0-9a-f]+| id='\d+'|/tmp/[\w./-]+")
_LONGEST_TEXT, _MOST_ITEMS, _MOST_PARTS, _DEEPEST = 2000, 40, 200, 6


def describe(value: Any, ignored: frozenset[str] = frozenset()) -> Any:
    """Without the objects' attributes that are `ignored`."""
    room = [_MOST_PARTS]

    def part(value: Any, depth: int) -> Any:
        room[0] -= 1
        if _is_json(value):
            return value
        if room[0] < 0 or depth > _DEEPEST:
            return {"kind": "cut"}
        kind, pairs = _PLAIN.get(type(value)), None
        if kind and len(value) <= _MOST_ITEMS:
            pairs = list(value.items() if kind == "map" else enumerate(value))
        if pairs is not None and (kind != "map" or all(type(key) is str for key in value)):
            return {"kind": kind, "items": {str(k): part(v, depth + 1) for k, v in pairs}}
        found = _other(value)
        if found["kind"] == "object":
            own = (pair for pair in _attributes(value) if pair[0] not in ignored)
            found["items"] = {k: part(v, depth + 2) for k, v in itertools.islice(own, _MOST_ITEMS)}
        return found

    return part(value, 0)


def _is_json(value: Any) -> bool:
    if type(value) is str:
        return len(value) <= _LONGEST_TEXT and not value.startswith("/tmp/")
    if type(value) is int:
        return value.bit_length() < 2000
    return value is None or type(value) is bool or (type(value) is float and math.isfinite(value))


def _other(value: Any) -> dict[str, Any]:
    name = type(value).__name__
    if isinstance(value, type) or name in ("function", "method", "module", "partial"):
        return {"kind": "code", "text": getattr(value, "__name__", name)}
    try:
        text = _VOLATILE.sub("", repr(value))[:_LONGEST_TEXT]
        if name in _RAW and _is_json(raw := _RAW[name][0](value)):
            return {"kind": name, "raw": raw, "text": text}
    except Exception:  # As for an object that is still being made.
        text = ""
    if isinstance(value, enum.Enum) or not _attributes(value):
        return {"kind": "other", "name": name, "text": text}
    has_own_text = getattr(type(value).__repr__, "__name__", "") == "__repr__" and text[:1] != "<"
    return {"kind": "object", "name": name, "text": text if has_own_text else ""}


def _attributes(value: Any) -> list[tuple[str, Any]]:
    try:
        slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())]
        held = [(name, getattr(value, name, None)) for name in slots if name[:2] != "__"]
        return [*getattr(value, "__dict__", {}).items(), *held]
    except Exception:
        return []


def build(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if "raw" in tree:
        return _RAW[tree["kind"]][1](tree["raw"])
    items = {key: build(item) for key, item in tree["items"].items()}
    return items if tree["kind"] == "map" else _MADE_BY[tree["kind"]](items.values())


def edited(value: Any, path: list[str], new: Any) -> Any:
    """`value` itself is changed, unless it is a tuple."""
    if not path:
        return new
    key, rest = path[0], path[1:]
    if type(value) in (list, tuple):
        items = list(value)
        items[int(key)] = edited(items[int(key)], rest, new)
        return type(value)(items)
    if type(value) is dict:
        value[key] = edited(value.get(key), rest, new)
    else:
        object.__setattr__(value, key, edited(getattr(value, key), rest, new))
    return value


def grown(value: Any, size: int) -> Any:
    """A text repeated, or a list of that many different things like its first."""

    def numbered(item: Any, number: int) -> Any:
        if type(item) is dict:
            return {key: numbered(inner, number) for key, inner in item.items()}
        return f"{item}{number}" if type(item) is str else number if type(item) is int else item

    if isinstance(value, str):
        return value * (size // len(value) + 1)
    return [numbered(value[0], number * 7919 % size) for number in range(size)]
