"""Compares authors: how often each is right at once, and how it goes wrong."""

import json
from collections import Counter, defaultdict
from typing import NamedTuple

from ratchet.contracts.learning import Try
from ratchet.contracts.stats import AuthorTally
from ratchet_learning.store import IS_WORK, Store

_RUNS = f"""
    SELECT served_by, verdict, decision, json_extract(body, '$.author'),
        json_extract(body, '$.attempts'), COALESCE(json_extract(body, '$.tries'), '[]')
    FROM runs WHERE time >= ? AND {IS_WORK}
"""


class _Task(NamedTuple):
    tries: list[Try]
    decision: str | None  # On the patch, if it was this author's.


async def by_author(store: Store, since: float) -> tuple[AuthorTally, ...]:
    tasks: dict[str, list[_Task]] = defaultdict(list)
    for model, verdict, decision, winner, attempts, saved in await store.rows(_RUNS, since):
        tries = [Try.model_validate(one) for one in json.loads(saved)]
        if not tries and model and attempts:  # The record lists none, and only counts them.
            tries = [Try(author=model, verdict="rejected")] * (attempts > 1)
            tries += [Try(author=model, verdict=verdict)]
        tries = [one for one in tries if one.verdict != "error"]
        for author in dict.fromkeys(one.author for one in tries):
            own = [one for one in tries if one.author == author]
            tasks[author].append(_Task(own, decision if author == (winner or model) else None))
    tallies = (_tally(author, theirs) for author, theirs in tasks.items())
    return tuple(sorted(tallies, key=lambda tally: (-tally.tasks, tally.name)))


def _tally(author: str, tasks: list[_Task]) -> AuthorTally:
    kinds = ({kind for one in task.tries for kind, _ in one.mistakes} for task in tasks)
    mistakes = Counter(kind for made in kinds for kind in sorted(made))
    fates = [task.decision in ("approved", "merged") for task in tasks if task.decision]
    return AuthorTally(
        name=author,
        tasks=len(tasks),
        first_try=sum(one.verdict == "accepted" and not one.mistakes for (one, *_), _ in tasks),
        accepted=sum(any(one.verdict == "accepted" for one in task.tries) for task in tasks),
        kept=fates.count(True),
        dropped=fates.count(False),
        mistakes=dict(mistakes.most_common()),
    )
