"""Remembered fixes, by error signature, each with its record."""

import json

from ratchet.contracts import Contract
from ratchet.contracts.learning import Experience, Fix, Recall
from ratchet_learning.store import Store

_MOST = 8
_IS_LIVE = "NOT is_refused AND losses <= wins"


class Gap(Contract):
    """An error that keeps going to a model."""

    text: str
    runs: int


async def remember(store: Store, run: Experience) -> None:
    for fix_id, has_helped in run.tried.items():
        column = "wins" if has_helped else "losses"
        await store.change(f"UPDATE fixes SET {column} = {column} + 1 WHERE id = ?", fix_id)
    for fix in run.fixes:
        await store.change(
            "INSERT INTO fixes VALUES (?1, ?2, ?3, ?4, 1, 0, 0, ?5) "
            "ON CONFLICT (id) DO UPDATE SET wins = wins + 1, run = ?2, time = ?4, body = ?5",
            *(fix.id, run.run_id, run.origin.repository, fix.time, fix.model_dump_json()),
        )
        for signature in fix.signatures:
            await store.change(
                "INSERT OR IGNORE INTO fix_signatures VALUES (?, ?)", signature, fix.id
            )


async def judge(store: Store, run: Experience, is_refused: bool) -> None:
    """A person's word on a patch holds for the fixes that it gave, and those it was made of."""
    await store.change(
        "UPDATE fixes SET is_refused = ? WHERE run = ? OR id IN (SELECT value FROM json_each(?))",
        is_refused,
        run.run_id,
        json.dumps([fix_id for fix_id, has_helped in run.tried.items() if has_helped]),
    )


async def recall(store: Store, wanted: Recall, is_shared: bool) -> tuple[Fix, ...]:
    rows = await store.rows(
        "SELECT body FROM fixes WHERE id IN (SELECT fix FROM fix_signatures WHERE signature IN "
        f"(SELECT value FROM json_each(?))) AND (? OR repository = ?) AND {_IS_LIVE} "
        "ORDER BY (wins + 1.0) / (wins + losses + 2) DESC, time DESC LIMIT ?",
        *(json.dumps(wanted.signatures), is_shared, wanted.origin.repository, _MOST),
    )
    return tuple(Fix.model_validate_json(row["body"]) for row in rows)


async def mine(store: Store, most: int = 20) -> list[Gap]:
    """The signatures that came up in several runs, and that no live fix answers."""
    rows = await store.rows(
        "SELECT MIN(text) AS text, COUNT(*) AS runs FROM symptoms WHERE signature NOT IN "
        f"(SELECT signature FROM fix_signatures JOIN fixes ON fix = id WHERE {_IS_LIVE}) "
        "GROUP BY signature HAVING runs > 1 ORDER BY runs DESC, text LIMIT ?",
        most,
    )
    return [Gap(**row) for row in rows]
