"""News that comes twice, or before the run that it is about."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from ratchet.contracts.learning import Decision, Experience
from ratchet.redaction import redact
from ratchet_learning.experience import runs
from ratchet_learning.store import Store

News = TypeVar("News")


async def once(
    store: Store, key: str | None, take: Callable[[Store, News], Awaitable[bool]], news: News
) -> bool:
    """A key that has been seen gets the answer that it got then."""
    async with store.writing():
        for (answer,) in await store.rows("SELECT answer FROM receipts WHERE key = ?", key):
            return bool(answer)
        answer = await take(store, news)
        if key:
            await store.change("INSERT INTO receipts VALUES (?, ?)", key, answer)
        return answer


async def decide(store: Store, decision: Decision) -> bool:
    """One on an unknown run is kept: the run may still be in its builder's outbox."""
    if not (is_known := await runs.decide(store, decision)):
        safe = decision.model_copy(update={"reason": redact(decision.reason)})
        values = decision.run_id, safe.model_dump_json()
        await store.change("INSERT INTO early_decisions VALUES (?, ?)", *values)
    return is_known


async def record(store: Store, run: Experience) -> bool:
    is_new = await runs.record(store, run)
    early = "FROM early_decisions WHERE run = ?"
    for (body,) in await store.rows(f"SELECT body {early} ORDER BY rowid", run.run_id):
        await runs.decide(store, Decision.model_validate_json(body))
    await store.change(f"DELETE {early}", run.run_id)
    return is_new
