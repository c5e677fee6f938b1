"""The web_cache table, and what is read out of its documents."""

import asyncio
import json
import sqlite3
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import aiosqlite

from ratchet.storage import Migration, open_database, transaction
from ratchet_docs.allowlist import Hop
from ratchet_docs.fetch import Receipt
from ratchet_docs.sections import Section
from ratchet_docs.sphinx import Index
from ratchet_docs.words import spelled_out

# A document's rows in the other tables are numbered from its id times this. A full-text table
# can seek to a range of row numbers, and to nothing else.
SPAN = 2**20
MIGRATIONS: Sequence[Migration] = (
    (
        """CREATE TABLE web_cache (
            id INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT NOT NULL UNIQUE, hops TEXT NOT NULL,
            conditions TEXT NOT NULL, checked REAL NOT NULL)""",
        """CREATE VIRTUAL TABLE sections USING fts5(
            names, lead, rest, signature, title UNINDEXED, anchor UNINDEXED, ids UNINDEXED,
            tokenize = 'porter unicode61')""",
        # The words that each of a manual's pages is known to hold.
        """CREATE VIRTUAL TABLE contents USING fts5(
            doc UNINDEXED, words, tokenize = 'porter unicode61')""",
        """CREATE TABLE symbols (
            id INTEGER PRIMARY KEY, last TEXT NOT NULL, name TEXT NOT NULL, role TEXT NOT NULL,
            page TEXT NOT NULL, anchor TEXT NOT NULL)""",
        "CREATE INDEX symbols_by_last ON symbols (last)",
    ),
)
Content = list[Section] | Index
BREAK = "\n\f"  # Between paragraphs, which may hold empty lines. No page's text has a form feed.


@dataclass(frozen=True)
class Document:
    """A stored page or index, without its content."""

    id: int
    url: str  # As it was asked for.
    receipt: Receipt
    checked: float

    @classmethod
    def of(cls, row: sqlite3.Row) -> Self:
        hops = tuple(Hop(*hop) for hop in json.loads(row["hops"]))
        receipt = Receipt(hops, json.loads(row["conditions"]))
        return cls(row["id"], row["url"], receipt, row["checked"])

    @property
    def rows(self) -> tuple[int, int]:
        return self.id * SPAN, (self.id + 1) * SPAN - 1


class Store:
    """It has two connections, so that no reader sees half of a page."""

    def __init__(self, reader: aiosqlite.Connection, writer: aiosqlite.Connection) -> None:
        self._reader, self._writer, self._writing = reader, writer, asyncio.Lock()

    async def select(self, query: str, *values: object) -> list[sqlite3.Row]:
        return list(await self._reader.execute_fetchall(query, values))

    async def document(self, url: str) -> Document | None:
        rows = await self.select("SELECT * FROM web_cache WHERE url = ?", url)
        return Document.of(rows[0]) if rows else None

    async def checked_before(self, moment: float) -> list[Document]:
        """In no order, so that a site which is down cannot keep the others waiting."""
        query = "SELECT * FROM web_cache WHERE checked < ? ORDER BY random()"
        return [Document.of(row) for row in await self.select(query, moment)]

    async def keep(self, url: str, receipt: Receipt, content: Content | None) -> Document:
        """With no content, what is held stays."""
        values = url, json.dumps(receipt.hops), json.dumps(receipt.conditions), time.time()
        async with self._writing, transaction(self._writer):
            (row,) = await self._writer.execute_fetchall(
                """INSERT INTO web_cache (url, hops, conditions, checked) VALUES (?1, ?2, ?3, ?4)
                ON CONFLICT (url) DO UPDATE SET hops = ?2, conditions = ?3, checked = ?4
                RETURNING *""",
                values,
            )
            document = Document.of(row)
            if content is not None:
                await self._clear(document)
                await self._fill(document, content)
        return document

    async def drop(self, document: Document) -> None:
        async with self._writing, transaction(self._writer):
            await self._clear(document)
            await self._writer.execute("DELETE FROM web_cache WHERE id = ?", (document.id,))

    async def _clear(self, document: Document) -> None:
        for table in ("sections", "contents", "symbols"):
            statement = f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?"
            await self._writer.execute(statement, document.rows)

    async def _fill(self, document: Document, content: Content) -> None:
        first, last = document.rows
        for table, rows in _rows(content).items():
            marks = "?" + ", ?" * table.count(",")
            numbered = ((n, *row) for n, row in zip(range(first, last), rows, strict=False))
            await self._writer.executemany(f"INSERT INTO {table} VALUES ({marks})", numbered)


@asynccontextmanager
async def open_store(path: Path) -> AsyncIterator[Store]:
    async with open_database(path, MIGRATIONS) as reader, open_database(path, MIGRATIONS) as writer:
        await writer.execute("PRAGMA synchronous = NORMAL")  # A lost page is fetched again.
        yield Store(reader, writer)


def _rows(content: Content) -> dict[str, Iterable[tuple[str, ...]]]:
    if isinstance(content, Index):
        return {
            "contents (rowid, doc, words)": content.words.items(),
            "symbols (id, last, name, role, page, anchor)": (
                (s.name if s.role == "doc" else s.name.rpartition(".")[2], *s)
                for s in content.symbols
            ),
        }
    columns = "rowid, names, lead, rest, signature, title, anchor, ids"
    return {f"sections ({columns})": map(_section_row, content)}


def _section_row(section: Section) -> tuple[str, ...]:
    lead, rest = "".join(section.paragraphs[:1]), BREAK.join(section.paragraphs[1:])
    names, ids = spelled_out(section.title), f" {' '.join(section.ids)} "
    return names, lead, rest, section.signature, section.title, section.anchor, ids
