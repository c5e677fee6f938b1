"""The card's `dataModel`, looked for in Prisma, SQL and migration files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ratchet.contracts.card import Card
from ratchet_gates.schemas import graphql, openapi, prisma, sql
from ratchet_gates.schemas.problems import Outcome, Unchecked, entity_key, problem, squashed
from ratchet_repo.manifests import table
from ratchet_repo.snapshot import Snapshot

_TABLE = re.compile(
    r"(?:CREATE|ALTER) (?:\w+ )*?TABLE (?:IF (?:NOT )?EXISTS |ONLY )*(?:\S+\.)?([^\s(]+)(.*)", re.I
)
_CALL = re.compile(r"(?=\b(?:op\.\w+|migrations\.\w+|\w*(?:create|alter)Table|table)\()")
_REMOVAL = re.compile(r"drop|remove|delete|rename|change|alter")

Holdings = dict[str, set[str]]
"""For each entity's key, the names that its definitions mention, squashed."""


def is_migration(path: str) -> bool:
    return bool(re.search(r"(^|/)(migrations?|migrate|alembic)/.*\.(py|[cm]?[jt]s)$", path))


def entities(card: Card) -> list[dict[str, Any]]:
    given: Any = card.data_model
    listed = table(given).get("entities", given)
    if isinstance(listed, dict):
        listed = (
            [listed] if "name" in listed else [{"name": k, **table(v)} for k, v in listed.items()]
        )
    return [e for e in map(table, listed if isinstance(listed, list) else ()) if "name" in e]


def names_in(value: Any) -> list[str]:
    """A list of names, or of mappings that have one."""
    items = value if isinstance(value, list | dict) else [value]
    return [
        str(item.get("name") or item.get("from")) if table(item) else str(item) for item in items
    ]


def data_model_of(cards: Sequence[Card]) -> dict[str, Any] | None:
    """One that asks for, and lets go, all that theirs do."""
    listed = [entity for card in cards for entity in entities(card)]
    dropped = [name for card in cards for name in _dropped_whole(card)]
    return {"entities": listed, "drop": dropped} if listed or dropped else None


def _dropped_whole(card: Card) -> list[str]:
    values = (value for key, value in table(card.data_model).items() if _REMOVAL.match(key))
    return [name for value in values for name in names_in(value)]


def consented(card: Card) -> set[tuple[str, str]]:
    """Each entity's key and field that the card lets go. An empty field is the entity itself."""
    found = {(entity_key(name), "") for name in _dropped_whole(card)}
    for entity in entities(card):
        for key, value in entity.items():
            if _REMOVAL.match(key):
                names = [""] if str(value).lower() == "true" else map(squashed, names_in(value))
                found |= {(entity_key(entity["name"]), name) for name in names}
    return found


def wanted_fields(card: Card) -> dict[str, list[str]]:
    """By entity."""
    return {
        str(entity["name"]): [
            name
            for key, value in entity.items()
            if squashed(key) in ("addfields", "fields")
            for name in names_in(value)
        ]
        for entity in entities(card)
    }


def data_model_errors(card: Card, state: Snapshot, paths: Sequence[str]) -> Iterator[Outcome]:
    if card.data_model is None:
        return
    wanted = wanted_fields(card)
    stores = _stores(state, paths) or _interfaces(state, paths)
    if not (stores and (wanted or consented(card))):
        why = "it lists no entities" if stores else "the repository has no schema or migration"
        yield Unchecked(f"the card's dataModel: {why}")
    for name, fields in wanted.items():
        # Each kind of file that knows the entity must agree, as Prisma's and its SQL do.
        knowing = {
            kind: held[entity_key(name)] for kind, held in stores if entity_key(name) in held
        }
        if stores and not knowing and (entity_key(name), "") not in consented(card):
            yield problem("data-model", f"the card's entity {name} is in no schema or migration")
        for kind, held in knowing.items():
            for field in (
                field for field in fields if not {squashed(field), squashed(f"{field}id")} & held
            ):
                yield problem("data-model", f"the card's field {name}.{field} is not in the {kind}")
        yield None


def _stores(state: Snapshot, paths: Sequence[str]) -> list[tuple[str, Holdings]]:
    models = {
        entity_key(block.name): {squashed(name) for _, name, _ in block.fields}
        for block in prisma.models(state, paths)
    }
    tables: Holdings = {}
    for path in sql.touched(state, paths):
        for _, statement in sql.statements(state.text(path)):
            if found := _TABLE.match(statement):
                tables.setdefault(entity_key(found[1]), set()).update(_words(found[2]))
    for path in filter(is_migration, paths):
        for call in _CALL.split(state.text(path))[1:]:
            if first := re.search(r"""["'](\w+)["']""", call):
                tables.setdefault(entity_key(first[1]), set()).update(_words(call))
    return [item for item in (("Prisma schema", models), ("SQL or migrations", tables)) if item[1]]


def _interfaces(state: Snapshot, paths: Sequence[str]) -> list[tuple[str, Holdings]]:
    """Where a repository stores nothing, its API's types are its data model."""
    types = graphql.fields(state, paths)
    for path in openapi.documents(state, paths):
        with suppress(ValueError):
            schemas = table(openapi.load(state, path), "components", "schemas")
            types |= {name: set(re.findall(r"\w+", str(body))) for name, body in schemas.items()}
    held = {entity_key(name): set(map(squashed, fields)) for name, fields in types.items()}
    return [("API schema", held)] if held else []


def _words(text: str) -> set[str]:
    return set(map(squashed, re.findall(r"\w+", text)))
