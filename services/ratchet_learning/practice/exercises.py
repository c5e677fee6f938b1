"""Keeps the tasks that practice has made."""

from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.contracts.practice import Exercise, Practised
from ratchet.git.command import Git
from ratchet.git.patches import restore_task
from ratchet.redaction import redacted
from ratchet_learning.store import Store

_MOST_TRIES = 2  # For one whose runs say nothing, as after a fault or a spent budget.


async def add(store: Store, given: Exercise) -> bool:
    """False if it is there already."""
    words = redacted(given.model_dump(include={"card", "title", "answer"}))
    safe = Exercise.model_validate(given.model_dump() | words)
    values = safe.id, safe.origin.repository, safe.language, safe.time, safe.is_held_out
    statement = "INSERT OR IGNORE INTO exercises VALUES (?, ?, ?, ?, ?, ?)"
    return bool(await store.change(statement, *values, safe.model_dump_json()))


async def listed(store: Store, repository: str | None = None) -> list[Practised]:
    rows = await store.rows(
        "SELECT exercises.body, COUNT(reward) OR COUNT(runs.id) >= ?2, TOTAL(is_success) > 0 "
        "FROM exercises LEFT JOIN runs ON runs.exercise = exercises.id AND runs.exercise != '' "
        "WHERE exercises.repository = COALESCE(?1, exercises.repository) "
        "GROUP BY exercises.id ORDER BY exercises.time",
        *(repository, _MOST_TRIES),
    )
    return [Practised.of(Exercise.model_validate_json(body), *state) for body, *state in rows]


async def held_out(
    store: Store, most: int, repository: str | None = None, language: str | None = None
) -> list[Exercise]:
    """The latest that can still be run. One of each function, or one win would count twice."""
    found: list[Exercise] = []
    for (body,) in await store.rows(
        "SELECT body FROM exercises WHERE is_held_out AND repository = COALESCE(?, repository) "
        "AND language = COALESCE(?, language) ORDER BY time DESC",
        *(repository, language),
    ):
        exercise = Exercise.model_validate_json(body)
        is_apart = not any(set(exercise.functions).intersection(e.functions) for e in found)
        if len(found) < most and is_apart and await is_ready(exercise):
            found.append(exercise)
    return found


async def is_ready(exercise: Exercise) -> bool:
    """Its commit is made again, if git has cleared it away."""
    repo = Path(exercise.repo)
    return repo.is_dir() and await off_loop(restore_task, Git(repo), *exercise.commits)
