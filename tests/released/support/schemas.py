"""Where a new JSON Schema or OpenAPI document breaks a caller who relied on the old one.

References are followed, so the names of classes do not count. Nor do titles and descriptions.
"""

from dataclasses import dataclass, field
from math import inf

_FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")


def schema_breaks(old, new, place="", is_input=True):
    return list(_Comparison(old, new, is_input).breaks(old, new, place))


def api_breaks(old, new):
    sent, answered = _Comparison(old, new, True), _Comparison(old, new, False)
    found, operations = [], _operations(new)
    for route, (path, was) in _operations(old).items():
        place = f"{route[0].upper()} {path}"
        if route not in operations:
            found.append(f"{place} is gone")
            continue
        now = operations[route][1]
        found += sent.breaks(_request(was), _request(now), place)
        found += answered.breaks(_answers(was), _answers(now), f"{place} answer")
    return found


def _operations(document):
    """By method and path, whatever the path's parameters are called."""
    return {
        (method, *("{}" if "{" in part else part for part in path.split("/"))): (path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


def _request(operation):
    """Its parameters and its body, as the fields of one object."""
    fields = {}
    for parameter in operation.get("parameters", ()):
        is_in_path = parameter["in"] == "path"
        fields[len(fields) if is_in_path else parameter["name"].lower()] = parameter
    if body := operation.get("requestBody"):
        fields["body"] = body | {"schema": _content(body)}
    return {
        "properties": {name: part["schema"] for name, part in fields.items()},
        "required": [name for name, part in fields.items() if part.get("required")],
    }


def _answers(operation):
    answers = operation["responses"].items()
    return {"properties": {status: _content(part) for status, part in answers if status < "300"}}


def _content(part):
    return {"properties": {kind: m["schema"] for kind, m in part.get("content", {}).items()}}


@dataclass
class _Comparison:
    old_root: dict
    new_root: dict
    is_input: bool
    open_pairs: list = field(default_factory=list)  # Where a schema that holds itself must stop.

    def breaks(self, old, new, place):
        if (
            self.is_input
            and "default" in old
            and old["default"] != new.get("default", old["default"])
        ):
            yield f"{place} had the default {old['default']!r}, and has {new['default']!r}"
        candidates = _forms(new, self.new_root)
        for was in _forms(old, self.old_root):
            alike = [now for now in candidates if _holds_type(now, was)]
            if not alike:
                yield f"{place} can no longer be {was.get('type', 'anything')}"
            else:
                yield from min((self._of_one_form(was, now, place) for now in alike), key=len)

    def _of_one_form(self, was, now, place):
        if (pair := (id(was), id(now))) in self.open_pairs:
            return []
        self.open_pairs.append(pair)
        found = [*self._of_values(was, now, place), *self._of_parts(was, now, place)]
        self.open_pairs.pop()
        return found

    def _of_values(self, was, now, place):
        if (choices := _choices(now)) is not None:
            yield from (f"{place} has lost {c!r}" for c in _choices(was) or () if c not in choices)
        before, after = (set(side.get("required", ())) for side in (was, now))
        if not self.is_input:
            yield from (f"{place}/{name} may now be absent" for name in before - after)
            return
        yield from (f"{place}/{name} is newly required" for name in after - before)
        narrower = [
            *(key for key in _FLOORS if now.get(key, -inf) > was.get(key, -inf)),
            *(key for key in _CEILINGS if now.get(key, inf) < was.get(key, inf)),
            *(key for key in ("pattern", "format") if now.get(key) not in (None, was.get(key))),
            *["enum"] * (choices is not None and _choices(was) is None),
            *["additionalProperties"] * (_is_closed(now) and not _is_closed(was)),
        ]
        yield from (f"{place} has a narrower {key}" for key in narrower)

    def _of_parts(self, was, now, place):
        parts = _parts(now)
        for name, part in _parts(was).items():
            if name in parts:
                yield from self.breaks(part, parts[name], f"{place}/{name}")
            else:
                yield f"{place}/{name} is gone"


def _forms(schema, root):
    """The alternatives that a schema allows, with no references left at their top."""
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return _forms(target, root)
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return [form for option in options for form in _forms(option, root)]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": kind} for kind in schema["type"]]
    return [schema]


def _holds_type(now, was):
    kinds = was.get("type"), now.get("type")
    return kinds[1] in (None, kinds[0]) or kinds == ("integer", "number")


def _choices(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _is_closed(schema):
    return schema.get("additionalProperties") is False


def _parts(schema):
    inner = {key: schema.get(key) for key in ("items", "additionalProperties")}
    parts = {key: part for key, part in inner.items() if isinstance(part, dict)}
    return parts | dict(enumerate(schema.get("prefixItems", ()))) | schema.get("properties", {})
