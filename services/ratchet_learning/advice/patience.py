"""How many attempts each model is worth in one repository, by when its successes came."""

import json
from collections.abc import Collection, Sequence

from ratchet_learning.store import Store

_RUNS = 500  # Of the repository, of any source.
_OWN_RUNS = 20
_ENOUGH = 5  # Runs in which a further attempt was in vain.
_TRIES = """
    SELECT json_extract(body, '$.tries') FROM runs WHERE verdict != 'error' AND rowid IN (
        SELECT rowid FROM runs WHERE repository = ? ORDER BY time DESC LIMIT ?
    ) ORDER BY time DESC
"""


def attempts_worth(runs: Sequence[Sequence[str]]) -> int | None:
    """From the verdicts on one model's tries in each run, the newest run first.

    It gets one attempt more than its slowest success took, until that one has often been in vain.
    0 is one short try, and None too short a record. A run left to a person says nothing.
    """
    telling = [run for run in runs if run and ("accepted" in run or "needs_review" not in run)]
    recent = telling[:_OWN_RUNS]
    slowest = max((run.index("accepted") + 1 for run in recent if "accepted" in run), default=0)
    if sum(len(run) > slowest and "accepted" not in run for run in recent) >= _ENOUGH:
        return slowest
    return slowest + 1 if slowest else None


async def by_model(store: Store, repository: str, models: Collection[str]) -> dict[str, int]:
    runs = [json.loads(tries or "[]") for (tries,) in await store.rows(_TRIES, repository, _RUNS)]
    worth = {
        model: attempts_worth([[t["verdict"] for t in run if t["author"] == model] for run in runs])
        for model in models
    }
    return {model: attempts for model, attempts in worth.items() if attempts is not None}
