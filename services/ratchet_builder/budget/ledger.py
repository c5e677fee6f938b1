"""What the runs on this machine have spent, so that a day's budget holds across them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import aiosqlite

from ratchet.settings.load import agent_home
from ratchet.storage import open_database

_MIGRATIONS = (
    (
        """CREATE TABLE spending (
            run TEXT, day TEXT, tokens INTEGER NOT NULL, usd REAL NOT NULL, seconds REAL NOT NULL,
            PRIMARY KEY (run, day)
        )""",
        "CREATE INDEX spending_by_day ON spending (day)",
    ),
)
_TOTALS = "SELECT total(tokens), total(usd), total(seconds) FROM spending WHERE"


class Amount(NamedTuple):
    """Tokens, money and time."""

    tokens: float = 0
    usd: float = 0  # Of the calls whose price is known.
    seconds: float = 0


@dataclass(frozen=True)
class Spending:
    """One run's entries in the machine's ledger."""

    database: aiosqlite.Connection
    run_id: str

    async def add(self, amount: Amount) -> None:
        await self.database.execute(
            """INSERT INTO spending VALUES (?, date('now'), ?, ?, ?) ON CONFLICT DO UPDATE SET
            tokens = tokens + excluded.tokens, usd = usd + excluded.usd,
            seconds = seconds + excluded.seconds""",
            (self.run_id, *amount),
        )

    async def totals(self) -> dict[str, Amount]:
        """By the first word of the settings that limit them. A day is UTC's."""
        query = f"{_TOTALS} run = ? UNION ALL {_TOTALS} day = date('now')"
        run, day = await self.database.execute_fetchall(query, (self.run_id,))
        return {"run": Amount(*run), "daily": Amount(*day)}


@asynccontextmanager
async def open_spending(run_id: str, folder: Path | None = None) -> AsyncIterator[Spending]:
    async with open_database((folder or agent_home()) / "spending.db", _MIGRATIONS) as database:
        yield Spending(database, run_id)
