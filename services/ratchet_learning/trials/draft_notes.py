"""Has a model draft notes from each repository's practice, and plans their trials."""

from collections.abc import Sequence

from ratchet.contracts.learning import Experience
from ratchet.contracts.practice import Note
from ratchet.contracts.trials import BatchRequest, Proposal
from ratchet.errors import RatchetError
from ratchet.models.discovery import default_model
from ratchet.service.progress import Progress
from ratchet.settings.load import Settings
from ratchet.templates import render
from ratchet.text import counted
from ratchet_learning.experience.lines import added_lines
from ratchet_learning.practice import exercises, notes
from ratchet_learning.rules import store as rules
from ratchet_learning.store import Store
from ratchet_learning.trials import compare
from ratchet_learning.trials.sentences import MOST_SENTENCES, ask_for_sentences

_FEWEST_TASKS, _MOST_TASKS = 4, 8
_MOST_RETRIED = 2
_RUNS_OF_EACH = 4  # Failed, and solved.


async def draft_notes(store: Store, settings: Settings, progress: Progress) -> Proposal:
    """A repository whose drafting fails does not keep the others from their turn."""
    async with store.reading():
        places = await store.rows(
            "SELECT repository, body ->> '$.origin.name' FROM exercises GROUP BY repository"
        )
    trials, news = list[BatchRequest](), list[str]()
    for repository, name in places:
        async with store.reading():
            tasks = await exercises.held_out(store, _MOST_TASKS, repository)
            known = await notes.listed(store, repository)
        if len(tasks) < _FEWEST_TASKS:
            have = counted(len(tasks), "held-out task")
            need = f"{_FEWEST_TASKS}, each in another function"
            news.append(f"No note is tried for {name}: it has {have}, and takes {need}.")
            continue
        tried = [note for note in known if note.is_kept][:_MOST_RETRIED]
        try:
            tried += await _drafts(store, repository, known, settings, progress)
        except RatchetError as error:
            news.append(f"No note is drafted for {name}. {error}")
        if tried:
            async with store.writing():
                trials.append(await compare.plan_for_notes(store, tried, tasks))
    return Proposal(trials=tuple(trials), news="\n".join(news))


async def _drafts(
    store: Store, repository: str, known: Sequence[Note], settings: Settings, progress: Progress
) -> list[Note]:
    """From the practice since the last trial."""
    async with store.reading():
        runs = await _practice(store, repository, max((note.time for note in known), default=0))
        in_use = [rule.text for rule in await rules.in_scope(store, runs[0].origin)] if runs else []
    if not runs:
        return []
    origin, model = runs[0].origin, (settings.models or [await default_model()])[-1]
    await progress.stage(f"Asking {model} for notes on {origin.name}")
    question = render(
        "ratchet_learning.trials",
        "notes.jinja",
        runs=[(run, list(added_lines(run.patch))) for run in runs],
        in_use=in_use,
        dropped=[note.text for note in known if not note.is_kept][-3 * MOST_SENTENCES :],
        most=MOST_SENTENCES,
    )
    old = {*in_use, *(note.text for note in known)}
    texts = map(rules.tidy, await ask_for_sentences(model, question, settings, progress))
    return [Note(repository=repository, name=origin.name, text=t) for t in texts if t not in old]


async def _practice(store: Store, repository: str, since: float) -> list[Experience]:
    """The failed runs, and the solved ones that took the most calls."""
    return [
        Experience.model_validate_json(body)
        for is_success in (False, True)
        for (body,) in await store.rows(
            "SELECT body FROM runs WHERE repository = ? AND exercise != '' AND time > ? "
            "AND reward IS NOT NULL AND is_success = ? "
            "ORDER BY body ->> '$.usage.modelCalls' DESC, time DESC LIMIT ?",
            *(repository, since, is_success, _RUNS_OF_EACH),
        )
    ]
