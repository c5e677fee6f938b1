"""Export, import and forgetting. An export is JSON Lines, with one record on each."""

import json
from collections.abc import AsyncIterator
from typing import Annotated

from pydantic import Field, ValidationError

from ratchet.contracts import Contract
from ratchet.contracts.learning import Decision, Experience, Fix, Pair, Rule, Standing
from ratchet.contracts.practice import Exercise, Note
from ratchet.errors import InputError
from ratchet_learning.experience import runs as experience
from ratchet_learning.practice import exercises, notes
from ratchet_learning.rules import store as rules
from ratchet_learning.store import Store


class Entry(Contract):
    """One line of an export."""

    schema_version: Annotated[int, Field(ge=1, le=1)]
    run: Experience | None = None
    decision: Decision | None = None
    standing: Standing | None = None
    rule: Rule | None = None
    exercise: Exercise | None = Field(default=None, exclude_if=lambda value: not value)
    note: Note | None = Field(default=None, exclude_if=lambda value: not value)


class Counts(Contract):
    """How much an import or a deletion concerned."""

    runs: int = 0
    rules: int = 0
    duplicates: int = 0


async def exported(store: Store) -> AsyncIterator[str]:
    """Oldest first, so that an import gives each fix its record again."""
    for row in await store.rows(
        "SELECT id, body, decision, edited, reason FROM runs ORDER BY time"
    ):
        kept = await store.rows("SELECT body FROM fixes WHERE run = ?", row["id"])
        parts = {
            "pairs": await experience.pairs_of(store, row["id"]),
            "fixes": tuple(Fix.model_validate_json(fix["body"]) for fix in kept),
        }
        run = Experience.model_validate_json(row["body"]).model_copy(update=parts)
        decision = row["decision"] and Decision(
            run_id=run.run_id, choice=row["decision"], edited=row["edited"], reason=row["reason"]
        )
        standing = await experience.standing_of(store, run.run_id)
        entry = Entry(schema_version=1, run=run, decision=decision, standing=standing)
        yield entry.model_dump_json() + "\n"
    for rule in await rules.listed(store):
        yield Entry(schema_version=1, rule=rule).model_dump_json() + "\n"
    for (body,) in await store.rows("SELECT body FROM exercises ORDER BY time"):
        exercise = Exercise.model_validate_json(body)
        yield Entry(schema_version=1, exercise=exercise).model_dump_json() + "\n"
    for note in await notes.listed(store):
        yield Entry(schema_version=1, note=note).model_dump_json() + "\n"


async def exported_pairs(store: Store) -> AsyncIterator[str]:
    """In the conversational form that preference trainers read."""
    query = "SELECT DISTINCT pairs.body FROM pairs JOIN runs ON run = id WHERE is_success"
    for row in await store.rows(query):
        pair = Pair.model_validate_json(row["body"])
        replies = {"chosen": pair.chosen, "rejected": pair.rejected}
        sides = {side: [{"role": "assistant", "content": text}] for side, text in replies.items()}
        yield json.dumps({"prompt": [m.model_dump() for m in pair.messages], **sides}) + "\n"


async def take_in(store: Store, text: str) -> Counts:
    runs, entries, known = 0, 0, len(await rules.listed(store))
    for number, line in enumerate(text.split("\n"), start=1):
        entry = _entry(line, number) if line.strip() else Entry(schema_version=1)
        entries += bool(entry.run) + bool(entry.rule)
        if entry.run and await experience.record(store, entry.run):
            runs += 1
            if entry.decision:
                await experience.decide(store, entry.decision)
            if entry.standing:
                await experience.rank(store, entry.standing)
        if entry.rule:
            await rules.add(store, entry.rule)
        if entry.exercise:
            await exercises.add(store, entry.exercise)
        if entry.note:
            await notes.remember(store, entry.note)
    new_rules = len(await rules.listed(store)) - known
    return Counts(runs=runs, rules=new_rules, duplicates=entries - runs - new_rules)


async def forget(store: Store, repository: str) -> Counts:
    async with store.writing():
        runs = await store.change("DELETE FROM runs WHERE repository = ?", repository)
        own = "DELETE FROM rules WHERE scope IN ('file', 'project') AND owner = ?"
        counts = Counts(runs=runs, rules=await store.change(own, repository))
        for table in ("exercises", "notes", "milestones"):
            await store.change(f"DELETE FROM {table} WHERE repository = ?", repository)
        await store.change(
            "DELETE FROM trials WHERE plan ->> '$.notes[0].repository' = ?", repository
        )
    async with store.reading():
        await store.rows("PRAGMA wal_checkpoint(TRUNCATE)")  # The log has copies of the pages.
    return counts


def _entry(line: str, number: int) -> Entry:
    try:
        return Entry.model_validate_json(line)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc']))} {problem['msg']}".strip()
        raise InputError(
            f"Line {number} is not from an export that this Ratchet reads ({cause}). "
            "Nothing was imported."
        ) from None
