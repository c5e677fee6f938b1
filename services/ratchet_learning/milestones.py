"""When a model or a note came into use, or went out of it."""

import time

from ratchet.contracts.stats import Milestone, MilestoneKind
from ratchet_learning.store import Store


async def add(store: Store, kind: MilestoneKind, text: str, repository: str = "") -> None:
    values = time.time(), kind, text, repository
    await store.change("INSERT INTO milestones VALUES (?, ?, ?, ?)", *values)


async def since(store: Store, start: float) -> tuple[Milestone, ...]:
    query = "SELECT time, kind, text FROM milestones WHERE time >= ? ORDER BY time"
    return tuple(Milestone(**row) for row in await store.rows(query, start))
