"""Finds past runs whose cards were like this one: successes, and patches that people rejected."""

import re

from ratchet.contracts.learning import Example, Experience, Situation
from ratchet_learning.store import IS_WORK, Store

_RECENT = 500
_MOST = 2
_LEAST_LIKENESS = 0.25
_LONGEST_PATCH = 2400
_FILLER = frozenset(
    "the and for that this with should must when not are its from make fix test tests pass".split()
)


def words_of(wording: str) -> set[str]:
    return set(re.findall(r"[^\W_]{3,}", wording.lower())) - _FILLER


async def similar(store: Store, situation: Situation, is_shared: bool) -> tuple[Example, ...]:
    here, words = () if is_shared else (situation.origin.repository,), words_of(situation.wording)
    rows = await store.rows(
        f"SELECT id, words FROM runs WHERE is_success {'AND repository = ?' * len(here)} "
        f"AND language = ? AND {IS_WORK} ORDER BY time DESC LIMIT ?",
        *(*here, situation.language, _RECENT),
    )
    likeness = {run_id: _likeness(words, text) for run_id, text in rows}
    alike = [run_id for run_id, share in likeness.items() if share >= _LEAST_LIKENESS]
    found: dict[str, Example] = {}
    for run_id in sorted(alike, key=likeness.__getitem__, reverse=True)[: 5 * _MOST]:
        (row,) = await store.rows("SELECT body FROM runs WHERE id = ?", run_id)
        run = Experience.model_validate_json(row["body"])
        # The same task's own patch is a remembered fix, which has been tried or turned off.
        is_other = run.case.card and run.case.card.wording != situation.wording
        if run.case.card and is_other and 0 < len(run.patch) <= _LONGEST_PATCH:
            found.setdefault(run.patch, Example(task=run.case.card.title, patch=run.patch))
    return tuple(found.values())[:_MOST]


async def objections(store: Store, situation: Situation) -> tuple[str, ...]:
    rows = await store.rows(
        "SELECT reason, words FROM runs WHERE reason != '' AND repository = ? "
        "ORDER BY time DESC LIMIT ?",
        *(situation.origin.repository, _RECENT),
    )
    words = words_of(situation.wording)
    alike = (reason for reason, text in rows if _likeness(words, text) >= _LEAST_LIKENESS)
    return tuple(dict.fromkeys(alike))[:_MOST]


def _likeness(words: set[str], kept: str) -> float:
    theirs = set(kept.split())
    return len(words & theirs) / max(len(words | theirs), 1)
