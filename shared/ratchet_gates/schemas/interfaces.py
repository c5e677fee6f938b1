"""The card's `interfaces`, looked for in OpenAPI and GraphQL files."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ratchet.contracts.card import Card
from ratchet.text import clip
from ratchet_gates.schemas import graphql, openapi
from ratchet_gates.schemas.problems import Outcome, Unchecked, problem
from ratchet_repo.manifests import table
from ratchet_repo.snapshot import Snapshot

_ROUTE = re.compile(r"(?:([A-Za-z]+) +)?(/\S*)")
_FIELD = re.compile(r"(query|mutation|subscription)[ .](\w+)", re.I)
_ROOTS = ("query", "mutation", "subscription")


def interface_errors(card: Card, state: Snapshot, paths: Sequence[str]) -> Iterator[Outcome]:
    for entry in card.interfaces:
        wanted = as_mapping(entry)
        if is_route(wanted):
            yield _in_openapi(wanted, state, openapi.documents(state, paths))
        elif is_graphql(wanted):
            yield _in_graphql(wanted, state, graphql.documents(paths))
        else:
            shown = clip(json.dumps(entry, ensure_ascii=False), 80)
            yield Unchecked(f"the interface {shown}: it is neither an HTTP route nor GraphQL")


def as_mapping(entry: Any) -> dict[str, Any]:
    if isinstance(entry, str) and (route := _ROUTE.fullmatch(entry)):
        return {"method": route[1], "path": route[2]}
    if isinstance(entry, str) and (named := _FIELD.fullmatch(entry)):
        return {named[1].lower(): named[2]}
    return table(entry)


def is_route(wanted: dict[str, Any]) -> bool:
    return str(wanted.get("path", "")).startswith("/")


def is_graphql(wanted: dict[str, Any]) -> bool:
    return str(wanted.get("style")).lower() == "graphql" or bool(wanted.keys() & set(_ROOTS))


def field_key(wanted: dict[str, Any]) -> str | None:
    """Where a GraphQL interface names its field."""
    keys = (*_ROOTS, "field", "name", "operation", "path")
    return next((key for key in keys if isinstance(wanted.get(key), str)), None)


def shape_of(route: str) -> str:
    return re.sub(r"\{[^}]*\}|(?<=/):\w+|<[^>]*>", "{}", route).rstrip("/")


def _in_openapi(wanted: dict[str, Any], state: Snapshot, files: list[str]) -> Outcome:
    method = str(wanted.get("method") or "").lower()
    name = f"{method.upper()} {wanted['path']}".strip()
    if not files:
        return Unchecked(f"the interface {name}: the repository has no OpenAPI file")
    for path in files:
        for spec, operation in operations(state, path, shape_of(wanted["path"]), method):
            described = json.dumps([operation, spec.get("components"), spec.get("definitions")])
            for side in ("request", "response"):
                schema = re.fullmatch(r"([A-Z]\w*)(\[\])?", str(wanted.get(side) or ""))
                if schema and not re.search(rf"\b{schema[1]}\b", described):
                    return problem("interface", f"{name} lacks its {side}, {schema[1]}", path)
            return None
    return problem("interface", f"the card's {name} is not described", files[0])


def operations(
    state: Snapshot, path: str, shape: str, method: str
) -> Iterator[tuple[dict[str, Any], Any]]:
    with suppress(ValueError):
        spec = openapi.load(state, path)
        urls = [str(table(server).get("url", "")) for server in spec.get("servers") or ()]
        prefixes = ["", str(spec.get("basePath", "")), *(re.sub(r".*//[^/]*", "", u) for u in urls)]
        for route, item in table(spec, "paths").items():
            if any(shape_of(prefix.rstrip("/") + route) == shape for prefix in prefixes):
                reference = table(item).get("$ref")
                found = table(openapi.follow(state, path, spec, reference) if reference else item)
                if not method or method in found:
                    yield spec, found.get(method, found)


def _in_graphql(wanted: dict[str, Any], state: Snapshot, files: list[str]) -> Outcome:
    key = field_key(wanted)
    if key is None or not files:
        why = "it names no field" if files else "the repository has no GraphQL file"
        return Unchecked(f"a GraphQL interface: {why}")
    owner, _, name = wanted[key].rpartition(".")
    owner = owner or (key if key in _ROOTS else "")
    types = graphql.fields(state, files)
    places = [own for kind, own in types.items() if owner.lower() in kind.lower()]
    if not (any(name in own for own in places) or (not owner and name in types)):
        return problem("interface", f"the card's {wanted[key]} is not in the schema", files[0])
    return None
