"""Adds up the recorded runs."""

import time

from ratchet.contracts.learning import Experience
from ratchet.contracts.stats import RunLine, Stats, Tally, VerdictTally
from ratchet_learning import milestones
from ratchet_learning.store import IS_OWN_RUN, IS_VERIFIED, IS_WORK, Store
from ratchet_learning.web import weeks
from ratchet_learning.web.authors import by_author

_NO_MODEL = "no model"
_MODEL = (
    f"COALESCE(NULLIF(served_by, ''), NULLIF(json_extract(body, '$.author'), ''), '{_NO_MODEL}')"
)
_MOST_RUNS = 50
_TALLY = """
    SELECT {name} AS name, COUNT(*) AS runs,
        SUM(verdict = 'accepted') AS accepted, SUM(verdict = 'error') AS faults,
        AVG(CASE WHEN verdict != 'error' THEN verdict = 'accepted' END) AS pass_rate,
        TOTAL(json_extract(body, '$.usage.costUsd')) AS cost_usd,
        SUM(json_extract(body, '$.usage.costUsd') IS NULL) AS unpriced,
        AVG(json_extract(body, '$.seconds')) AS mean_seconds
    FROM runs WHERE time >= ? AND {only} GROUP BY {group} ORDER BY runs DESC, name
"""
_VERDICTS = f"""
    SELECT verdict AS name, COUNT(*) AS changes,
        SUM(MAX(1, json_extract(body, '$.attempts'))) AS tries,
        TOTAL(json_extract(body, '$.seconds')) AS seconds,
        TOTAL(json_extract(body, '$.usage.costUsd')) AS cost_usd
    FROM runs WHERE time >= ? AND {IS_VERIFIED} GROUP BY verdict ORDER BY verdict
"""


async def summarise(store: Store, days: int) -> Stats:
    now = time.time()
    since, long_ago = now - days * 86_400, now - max(days, weeks.FEWEST_DAYS) * 86_400

    async def tally(name: str, group: str, only: str = IS_WORK) -> tuple[Tally, ...]:
        rows = await store.rows(_TALLY.format(name=name, group=group, only=only), since)
        return tuple(Tally(**row) for row in rows)

    return Stats(
        days=days,
        by_model=await tally(_MODEL, "name", IS_OWN_RUN),
        by_author=await by_author(store, since),
        by_repository=await tally("json_extract(body, '$.origin.name')", "repository"),
        by_verdict=tuple(VerdictTally(**row) for row in await store.rows(_VERDICTS, since)),
        recent=await latest(store, days, IS_WORK),
        by_week=await weeks.by_week(store, long_ago, now),
        milestones=await milestones.since(store, long_ago),
    )


async def latest(store: Store, days: int, only: str) -> tuple[RunLine, ...]:
    newest = f"SELECT id FROM runs WHERE time >= ? AND {only} ORDER BY time DESC LIMIT ?"
    query = f"SELECT body FROM runs WHERE id IN ({newest}) ORDER BY time DESC"
    runs = await store.rows(query, time.time() - days * 86_400, _MOST_RUNS)
    return tuple(line_for(Experience.model_validate_json(body)) for (body,) in runs)


def line_for(run: Experience) -> RunLine:
    return RunLine(
        run_id=run.run_id,
        time=run.time,
        repository=run.origin.name,
        title=run.case.card.title if run.case.card else "",
        model=run.served_by or run.author or _NO_MODEL,
        verdict=run.verdict,
        errors=run.errors,
        findings=run.findings,
        seconds=run.seconds,
        cost_usd=run.usage.cost_usd,
    )
