"""A library's manual, at the version that is installed if its site has that one."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urljoin

from ratchet_docs.search import any_of
from ratchet_docs.sphinx import INVENTORY, Symbol
from ratchet_docs.store import Document, Store

_LAST_IS_ONE_OF = "last IN (SELECT value FROM json_each(?))"


class Address(NamedTuple):
    """One place where a library's manual may be."""

    url: str
    is_versioned: bool


def addresses_of(templates: Sequence[str], version: str, module: str) -> Iterator[Address]:
    """Of the inventory, or of the module's page: those that can be filled in, in order."""
    version = version.removeprefix("v").partition("+")[0]
    values = dict(zip(("major", "minor"), re.findall(r"\d+", version), strict=False))
    values |= {name: value for name, value in (("version", version), ("module", module)) if value}
    for template in templates:
        if (needed := set(re.findall(r"\{(\w+)\}", template))) <= values.keys():
            url = template.format(**values)
            if "module" not in needed:
                url = f"{url.removesuffix(INVENTORY).rstrip('/')}/{INVENTORY}"
            yield Address(url, bool(needed - {"module"}))


@dataclass(frozen=True)
class Manual:
    """One that has a Sphinx inventory."""

    store: Store
    inventory: Document

    @cached_property
    def root(self) -> str:
        """From the address that was asked for: a site may keep the inventory itself elsewhere."""
        return self.inventory.url.removesuffix(INVENTORY)

    def url_of(self, symbol: Symbol) -> str:
        try:
            return urljoin(self.root, symbol.page)
        except ValueError:  # The cache will refuse it by name.
            return symbol.page

    async def named(self, *names: str) -> dict[str, list[Symbol]]:
        lasts = json.dumps([name.rpartition(".")[2] for name in names])
        symbols = await self._symbols(f"role != 'doc' AND {_LAST_IS_ONE_OF}", lasts)
        return {name: _meant_by(name, symbols) for name in names}

    async def near(self, name: str) -> list[Symbol]:
        """For a name that does not exist: the likeliest that do, and then what would hold it."""
        owner, _, last = name.rpartition(".")
        if not (owners := (await self.named(owner))[owner][:1]):
            return []
        prefix = f"{owners[0].name}."
        inside = await self._symbols("instr(name, ?) = 1", prefix)
        members = {symbol.name.removeprefix(prefix): symbol for symbol in inside}
        return [*(members[close] for close in get_close_matches(last, members, 2, 0.7)), *owners]

    async def pages_about(self, terms: Sequence[str], index: Document, most: int) -> list[str]:
        """`index` is the inventory, or the search index."""
        rows = await self.store.select(
            """SELECT doc FROM contents WHERE contents MATCH ? AND rowid BETWEEN ? AND ?
            ORDER BY bm25(contents) LIMIT ?""",
            any_of(terms),
            *index.rows,
            most,
        )
        names = json.dumps([row["doc"] for row in rows])
        docs = await self._symbols(f"role = 'doc' AND {_LAST_IS_ONE_OF}", names)
        return list(map(self.url_of, docs))

    async def _symbols(self, condition: str, value: str) -> list[Symbol]:
        query = "SELECT name, role, page, anchor FROM symbols WHERE id BETWEEN ? AND ? AND "
        rows = await self.store.select(query + condition, *self.inventory.rows, value)
        return [Symbol(*row) for row in rows]


def _meant_by(name: str, symbols: Sequence[Symbol]) -> list[Symbol]:
    """Code often writes only the end of a name, or goes through a package's inner module."""
    parts = name.split(".")
    classes = (part for part in parts[1:-1] if part[:1].isupper())
    outer = ".".join([parts[0], *classes, parts[-1]]) if parts[1:] else name
    found = (
        [symbol for symbol in symbols if symbol.name == name]
        or [symbol for symbol in symbols if symbol.name.endswith(f".{name}")]
        or [symbol for symbol in symbols if symbol.name == outer]
    )
    return sorted(found, key=lambda symbol: len(symbol.name))
