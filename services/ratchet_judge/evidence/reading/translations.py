"""A translation key that a patch gives to some locales and not to the others."""

import re
from collections.abc import AsyncIterator, Iterator
from typing import Any

from ratchet.contracts.reviews import Risk
from ratchet.text import listed
from ratchet_judge.evidence.protocol import Change, Result
from ratchet_repo.manifests import document
from ratchet_repo.snapshot import Snapshot

_CATALOGUE = re.compile(
    r"((?:.*/)?_?(?:locales?|i18n|l10n|lang(?:uage)?s?|translations?|messages)/)"
    r"[a-z]{2,3}(?:[-_][A-Za-z]{2,4})?((?:/.+)?\.(?:json|po))"
)
_MESSAGE_ID = re.compile(r'^msgid "(.+)"$', re.M)


async def read_translations(change: Change, end: float) -> AsyncIterator[Result]:
    state, told = change.state, set[tuple[str, ...]]()
    for path in state.edited:
        place = _place(path)
        if place and place not in told and state.base.has(path):
            added = _keys(state, path) - _keys(state.base, path)
            others = (other for other in state.paths if added and _place(other) == place)
            lacking = {other: keys for other in others if (keys := added - _keys(state, other))}
            if lacking:
                told.add(place)
                names = listed(sorted(set().union(*lacking.values())))
                text = f"{path} gains {names}, which is missing from {listed([*lacking])}"
                yield Risk(kind="fit", text=text, path=path)


def _place(path: str) -> tuple[str, ...]:
    """The same for one catalogue in every locale."""
    found = _CATALOGUE.fullmatch(path)
    return found.groups() if found else ()


def _keys(snapshot: Snapshot, path: str) -> set[str]:
    if path.endswith(".po"):
        return set(_MESSAGE_ID.findall(snapshot.text(path)))
    # Languages differ in how many plurals they have.
    return {
        re.sub(r"_(zero|one|two|few|many|other)$", "", k) for k in _flat(document(snapshot, path))
    }


def _flat(table: dict[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        yield from (
            (f"{key}.{inner}" for inner in _flat(value)) if isinstance(value, dict) else [key]
        )
