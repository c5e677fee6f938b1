"""The notes that have had a trial. While one is kept, a rule of the project carries it."""

import time

from ratchet.contracts.learning import FROM_PRACTICE, Rule
from ratchet.contracts.practice import Note
from ratchet_learning import milestones
from ratchet_learning.rules import store as rules
from ratchet_learning.store import Store

# One that its owner has removed or reworded is no longer ours to try.
_LISTED = f"""
    SELECT repository, name, text, time, figures, EXISTS (
        SELECT 1 FROM rules
        WHERE (owner, text, learned_from) = (repository, notes.text, '{FROM_PRACTICE}')
    ) AS is_kept
    FROM notes WHERE repository = COALESCE(?, repository) ORDER BY time
"""


async def listed(store: Store, repository: str | None = None) -> list[Note]:
    """The one that was tried longest ago first."""
    return [Note(**row) for row in await store.rows(_LISTED, repository)]


async def remember(store: Store, note: Note) -> None:
    values = note.repository, note.name, rules.tidy(note.text), note.time, note.figures
    await store.change("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?, ?)", *values)


async def settle(store: Store, note: Note, helps: bool, figures: str) -> None:
    await remember(store, note.model_copy(update={"time": time.time(), "figures": figures}))
    if helps and not note.is_kept:
        owner = {"owner": note.repository, "owner_name": note.name, "learned_from": FROM_PRACTICE}
        await rules.add(store, Rule.model_validate(owner | {"text": note.text, "scope": "project"}))
        await milestones.add(store, "note kept", f"{note.name}: {note.text}", note.repository)
    elif note.is_kept and not helps:
        statement = "DELETE FROM rules WHERE (owner, text, learned_from) = (?, ?, ?)"
        if await store.change(statement, note.repository, note.text, FROM_PRACTICE):
            await milestones.add(
                store, "note dropped", f"{note.name}: {note.text}", note.repository
            )
