"""The tickets, and the keys of all that must happen only once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiosqlite

from ratchet.storage import Migration, transaction
from ratchet_dispatch.tickets.ticket import Ticket

MIGRATIONS: tuple[Migration, ...] = (
    (
        """CREATE TABLE tickets (
            id TEXT PRIMARY KEY,
            pull TEXT NOT NULL,
            owes_since REAL,
            started_at REAL,
            cost_usd REAL,
            body TEXT NOT NULL
        )""",
        "CREATE INDEX tickets_by_pull ON tickets (pull)",
        "CREATE INDEX tickets_that_owe ON tickets (owes_since)",
        "CREATE INDEX tickets_by_start ON tickets (started_at)",
        "CREATE TABLE seen (key TEXT PRIMARY KEY) WITHOUT ROWID",
    ),
    (
        "ALTER TABLE tickets ADD COLUMN opened TEXT",
        "CREATE INDEX tickets_by_opened ON tickets (opened)",
        "ALTER TABLE tickets ADD COLUMN reviewed TEXT",
        "CREATE INDEX tickets_by_reviewed ON tickets (reviewed)",
        "CREATE TABLE repositories (name TEXT PRIMARY KEY, heard_since REAL NOT NULL)",
    ),
)


class Ledger:
    """Reads and writes dispatch.db."""

    def __init__(self, database: aiosqlite.Connection) -> None:
        self._db = database
        self._turn = asyncio.Lock()

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        """One caller at a time, and all of its writes or none."""
        async with self._turn, transaction(self._db):
            yield

    async def claim(self, key: str) -> bool:
        """True for the first caller with this key."""
        cursor = await self._db.execute("INSERT OR IGNORE INTO seen VALUES (?)", (key,))
        return cursor.rowcount == 1

    async def has_seen(self, key: str) -> bool:
        return bool(await self._db.execute_fetchall("SELECT 1 FROM seen WHERE key = ?", (key,)))

    async def save(self, ticket: Ticket, owes_since: float | None) -> None:
        cost = ticket.report.usage.cost_usd if ticket.report else None
        await self._db.execute(
            "INSERT INTO tickets VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (id) DO "
            "UPDATE SET owes_since = ?3, started_at = ?4, cost_usd = ?5, body = ?6, opened = ?7, "
            "reviewed = ?8",
            (
                ticket.id,
                ticket.pull.name,
                owes_since,
                ticket.started_at,
                cost,
                ticket.model_dump_json(),
                ticket.opened and ticket.opened.name,
                ticket.reviewed,
            ),
        )

    async def get(self, ticket_id: str) -> Ticket | None:
        return next(iter(await self._select("id = ?", ticket_id)), None)

    async def of_pull(self, name: str) -> list[Ticket]:
        """Oldest first. A patch that was carried is as old as the run that wrote it."""
        tickets, ages = await self._select("pull = ?", name), dict[str, int]()
        for age, ticket in enumerate(tickets):
            ages[ticket.id] = ages.get(ticket.carried_from or "", age)
        return sorted(tickets, key=lambda ticket: ages[ticket.id])

    async def reviews_of(self, reviewed: str) -> list[Ticket]:
        return await self._select("reviewed = ?", reviewed)

    async def around(self, name: str) -> list[Ticket]:
        """With the ticket of the issue that the pull request came from."""
        return [*await self._select("opened = ?", name), *await self.of_pull(name)]

    async def heard_since(self, repository: str, now: float) -> float:
        """When it was first asked for. What people said before then was not said to Ratchet."""
        name = repository.lower()
        await self._db.execute("INSERT OR IGNORE INTO repositories VALUES (?, ?)", (name, now))
        query = "SELECT heard_since FROM repositories WHERE name = ?"
        ((since,),) = await self._db.execute_fetchall(query, (name,))
        return float(since)

    async def owing(self, since: float) -> list[Ticket]:
        return await self._select("owes_since >= ?", since)

    async def started_since(self, moment: float) -> list[Ticket]:
        return await self._select("started_at >= ?", moment)

    async def spent(self, since: float) -> tuple[int, float]:
        """How many runs have started, and what those that have ended cost."""
        ((runs, dollars),) = await self._db.execute_fetchall(
            "SELECT COUNT(*), TOTAL(cost_usd) FROM tickets WHERE started_at >= ?", (since,)
        )
        return runs, dollars

    async def _select(self, condition: str, value: str | float) -> list[Ticket]:
        """Oldest first."""
        rows = await self._db.execute_fetchall(
            f"SELECT body FROM tickets WHERE {condition} ORDER BY rowid", (value,)
        )
        return [Ticket.model_validate_json(body) for (body,) in rows]
