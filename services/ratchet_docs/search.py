"""Finds sections in the store: by anchor, or by their words."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

from ratchet_docs.sections import Section
from ratchet_docs.store import BREAK, SPAN, Document, Store

_CANDIDATES = 30
_MOST_SCORED = 600  # Matching a section is cheap, and scoring it costs twenty times as much.
_RANK = "bm25(sections, 4, 3, 0.5, 0.5)"  # Names, the first paragraph, the rest, the signature.
_WITH_DOCUMENT = f"JOIN web_cache ON web_cache.id = sections.rowid / {SPAN}"


@dataclass(frozen=True)
class Hit:
    """A section that a search found, with its score."""

    document: Document
    section: Section
    score: float = 0

    @classmethod
    def of(cls, row: sqlite3.Row) -> Self:
        paragraphs = list(filter(None, [row["lead"], *row["rest"].split(BREAK)]))
        section = Section(row["title"], row["anchor"], row["signature"], paragraphs)
        return cls(Document.of(row), section, row["score"])


def any_of(terms: Sequence[str]) -> str:
    """A full-text query in which no word is an operator."""
    return " OR ".join(f'"{term}"' for term in terms) or '""'


async def at_anchor(store: Store, page: Document, anchor: str, most: int = 1) -> list[Hit]:
    """With no anchor, the page's first sections."""
    rows = await store.select(
        f"""SELECT *, 0 AS score FROM sections {_WITH_DOCUMENT}
        WHERE sections.rowid BETWEEN ? AND ? AND instr(ids, ?) LIMIT ?""",
        *page.rows,
        f" {anchor} " if anchor else " ",
        most,
    )
    return list(map(Hit.of, rows))


async def in_page(store: Store, terms: Sequence[str], page: Document) -> list[Hit]:
    return await _best(store, "rowid BETWEEN ?2 AND ?3", any_of(terms), *page.rows)


async def everywhere(
    store: Store, terms: Sequence[str], likely: Iterable[Document], under: str
) -> list[Hit]:
    """In the likely pages, and in the most promising sections whose address starts with `under`."""
    promising = f"""SELECT rowid FROM sections WHERE sections MATCH ?3 AND (?4 = '' OR
        rowid / {SPAN} IN (SELECT id FROM web_cache WHERE url BETWEEN ?4 AND ?4 || char(1114111)))
        LIMIT {2 * _MOST_SCORED}"""
    condition = f"(rowid / {SPAN} IN (SELECT value FROM json_each(?2)) OR +rowid IN ({promising}))"
    has_all = any_of(terms).replace('" OR "', '" AND "')
    query = f"({has_all}) OR {any_of(await _rarest(store, terms))}"
    ids = json.dumps([page.id for page in likely])
    return await _best(store, condition, any_of(terms), ids, query, under)


async def _rarest(store: Store, terms: Sequence[str]) -> list[str]:
    """As many of the terms as are together in few enough sections to score them all."""
    rows = await store.select(
        """SELECT value, (SELECT count(*) FROM (
            SELECT 1 FROM sections WHERE sections MATCH '"' || value || '"' LIMIT ?2 + 1)) AS uses
        FROM json_each(?1) ORDER BY uses""",
        json.dumps(terms),
        _MOST_SCORED,
    )
    totals = accumulate(row["uses"] for row in rows)
    return [row["value"] for row, total in zip(rows, totals, strict=True) if total <= _MOST_SCORED]


async def _best(store: Store, condition: str, *values: object) -> list[Hit]:
    rows = await store.select(
        f"""WITH best AS MATERIALIZED (
            SELECT rowid AS number, -{_RANK} AS score FROM sections
            WHERE sections MATCH ?1 AND {condition} ORDER BY score DESC LIMIT {_CANDIDATES})
        SELECT * FROM best CROSS JOIN sections ON sections.rowid = number {_WITH_DOCUMENT}
        ORDER BY score DESC""",
        *values,
    )
    return list(map(Hit.of, rows))
