"""Has a model draft rules against each mistake, and plans their trials."""

from ratchet.contracts.learning import Rule
from ratchet.contracts.trials import BatchRequest, DraftingRequest, Proposal
from ratchet.service.progress import Progress
from ratchet.settings.load import Settings
from ratchet.templates import render
from ratchet_learning.store import Store
from ratchet_learning.trials import compare, select_mistakes
from ratchet_learning.trials.sentences import MOST_SENTENCES, ask_for_sentences

_MOST_LESSONS = 3  # In one refresh: each costs up to twelve runs.


async def draft(
    store: Store, settings: Settings, request: DraftingRequest, progress: Progress
) -> Proposal:
    if request.run_id:
        found = [await select_mistakes.from_working_tree(store, request.run_id)]
    else:
        found = await _unsettled(store)
    planned: list[BatchRequest] = []
    news = []
    for run, mistake in found:
        name = request.model or (run.served_by, *settings.models)[-1]
        await progress.stage(f"Asking {name} for rules against {mistake.title}")
        question = render(
            "ratchet_learning.trials", "rules.jinja", run=run, mistake=mistake, most=MOST_SENTENCES
        )
        owner = {"owner": run.origin.repository, "owner_name": run.origin.name}
        drafts = [
            Rule.model_validate(owner | {"text": t, "scope": "project", "learned_from": run.run_id})
            for t in await ask_for_sentences(name, question, settings, progress)
        ]
        if not drafts:
            news.append(f"{name} drafted no rule for {mistake.title}.")
            continue
        async with store.writing():
            cases = [run, *await select_mistakes.earlier_cases(store, run)]
            planned.append(await compare.plan_for_rules(store, mistake, drafts, cases))
    return Proposal(trials=tuple(planned), news="\n".join(news))


async def _unsettled(store: Store) -> list[select_mistakes.Lesson]:
    found: dict[str, select_mistakes.Lesson] = {}
    async for run, mistake in select_mistakes.outstanding(store):
        async with store.reading():
            if not await compare.is_settled(store, mistake):
                found.setdefault(mistake.key, (run, mistake))
    return list(found.values())[:_MOST_LESSONS]
