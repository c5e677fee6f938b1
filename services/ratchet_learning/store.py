"""experience.db: its schema, and one caller at a time."""

import asyncio
import hashlib
import json
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiosqlite

from ratchet.storage import Migration, open_database, transaction

MIGRATIONS: tuple[Migration, ...] = (
    (
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY,
            time REAL NOT NULL,
            repository TEXT NOT NULL,
            task TEXT NOT NULL,
            language TEXT NOT NULL,
            served_by TEXT NOT NULL,
            verdict TEXT NOT NULL,
            reward REAL,
            decision TEXT,
            edited TEXT,
            is_success INTEGER NOT NULL,
            has_sample INTEGER NOT NULL,
            words TEXT NOT NULL,
            body TEXT NOT NULL
        )""",
        "CREATE INDEX runs_of_a_model ON runs (repository, served_by, time)",
        "CREATE INDEX successes_here ON runs (repository, language, time) WHERE is_success",
        "CREATE INDEX successes ON runs (language, time) WHERE is_success",
        """CREATE TABLE signals (
            run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
            name TEXT NOT NULL,
            value REAL NOT NULL,
            PRIMARY KEY (run, name)
        ) WITHOUT ROWID""",
        """CREATE TABLE symptoms (
            run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
            signature TEXT NOT NULL,
            text TEXT NOT NULL,
            lint_rule TEXT NOT NULL,
            PRIMARY KEY (run, signature)
        ) WITHOUT ROWID""",
        """CREATE TABLE pairs (
            run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
            body TEXT NOT NULL
        )""",
        "CREATE INDEX pairs_of_a_run ON pairs (run)",
        """CREATE TABLE model_router (
            run TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
            kind TEXT NOT NULL,
            time REAL NOT NULL,
            model TEXT NOT NULL,
            variant TEXT NOT NULL,
            bundle TEXT NOT NULL,
            attempts INTEGER NOT NULL
        ) WITHOUT ROWID""",
        "CREATE INDEX routes_by_kind ON model_router (kind, time)",
        """CREATE TABLE fixes (
            id TEXT PRIMARY KEY,
            run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
            repository TEXT NOT NULL,
            time REAL NOT NULL,
            wins INTEGER NOT NULL,
            losses INTEGER NOT NULL,
            is_refused INTEGER NOT NULL,
            body TEXT NOT NULL
        )""",
        "CREATE INDEX fixes_of_a_run ON fixes (run)",
        """CREATE TABLE fix_signatures (
            signature TEXT NOT NULL,
            fix TEXT NOT NULL REFERENCES fixes ON DELETE CASCADE,
            PRIMARY KEY (signature, fix)
        ) WITHOUT ROWID""",
        "CREATE INDEX signatures_of_a_fix ON fix_signatures (fix)",
        """CREATE TABLE rules (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            text TEXT NOT NULL,
            scope TEXT NOT NULL,
            owner TEXT NOT NULL,
            owner_name TEXT NOT NULL,
            path TEXT NOT NULL,
            learned_from TEXT NOT NULL,
            time REAL NOT NULL,
            UNIQUE (scope, owner, path, text)
        )""",
        """CREATE TABLE trials (
            id TEXT PRIMARY KEY,
            run TEXT REFERENCES runs ON DELETE CASCADE,
            plan TEXT NOT NULL,
            outcome TEXT
        )""",
        """CREATE TABLE versions (
            name TEXT PRIMARY KEY,
            base TEXT NOT NULL,
            language TEXT NOT NULL,
            dataset TEXT NOT NULL,
            state TEXT NOT NULL,
            time REAL NOT NULL,
            figures TEXT NOT NULL
        )""",
    ),
    (
        "ALTER TABLE runs ADD COLUMN reason TEXT NOT NULL DEFAULT ''",
        "CREATE INDEX objections ON runs (repository, time) WHERE reason != ''",
    ),
    (
        "CREATE TABLE receipts (key TEXT PRIMARY KEY, answer INTEGER NOT NULL) WITHOUT ROWID",
        "CREATE TABLE early_decisions (run TEXT NOT NULL, body TEXT NOT NULL)",
        "CREATE INDEX early_decisions_on_a_run ON early_decisions (run)",
    ),
    (
        "ALTER TABLE runs ADD COLUMN source TEXT NOT NULL DEFAULT 'run'",
        "UPDATE runs SET source = body ->> '$.source' WHERE body ->> '$.source' != 'run'",
        "ALTER TABLE runs ADD COLUMN exercise TEXT NOT NULL DEFAULT ''",
        "CREATE INDEX practice ON runs (exercise) WHERE exercise != ''",
        """CREATE TABLE exercises (
            id TEXT PRIMARY KEY,
            repository TEXT NOT NULL,
            language TEXT NOT NULL,
            time REAL NOT NULL,
            is_held_out INTEGER NOT NULL,
            body TEXT NOT NULL
        )""",
        """CREATE TABLE notes (
            repository TEXT NOT NULL,
            name TEXT NOT NULL,
            text TEXT NOT NULL,
            time REAL NOT NULL,
            figures TEXT NOT NULL,
            PRIMARY KEY (repository, text)
        )""",
        """CREATE TABLE milestones (
            time REAL NOT NULL,
            kind TEXT NOT NULL,
            text TEXT NOT NULL,
            repository TEXT NOT NULL
        )""",
        "INSERT INTO milestones SELECT time, replace(state, '_', ' '), name, '' FROM versions "
        "WHERE state IN ('promoted', 'rolled_back')",
    ),
)
IS_OWN_RUN = "source = 'run'"
"""As against practice, or a change that was only verified."""
IS_VERIFIED = "source IN ('patch', 'working_tree')"
IS_WORK = "source != 'practice'"


class Store:
    """The connection to the database."""

    def __init__(self, database: aiosqlite.Connection) -> None:
        self._db = database
        self._turn = asyncio.Lock()

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[None]:
        """All of the block's writes, or none. They are on disk when it ends."""
        async with self._turn, transaction(self._db):
            yield

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[None]:
        async with self._turn:
            yield

    async def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        return list(await self._db.execute_fetchall(query, values))

    async def change(self, statement: str, *values: Any) -> int:
        """How many rows it changed."""
        return (await self._db.execute(statement, values)).rowcount


@asynccontextmanager
async def open_store(path: Path) -> AsyncIterator[Store]:
    async with open_database(path, MIGRATIONS) as database:
        await database.execute("PRAGMA foreign_keys = ON")
        await database.execute("PRAGMA secure_delete = ON")  # What is forgotten is overwritten.
        yield Store(database)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]
