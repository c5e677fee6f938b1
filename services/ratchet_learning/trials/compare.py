"""A trial is planned here, run by dispatch as a batch, and judged here, once."""

import secrets
from collections.abc import Sequence

from pydantic import TypeAdapter

from ratchet.contracts import Contract
from ratchet.contracts.jobs import Job
from ratchet.contracts.learning import Experience, Rule
from ratchet.contracts.practice import Exercise, Note
from ratchet.contracts.runs import RunRequest, RunResult, Trial
from ratchet.contracts.trials import BatchRequest, BatchResult, Outcome
from ratchet.text import counted
from ratchet_learning.models import registry
from ratchet_learning.practice import notes
from ratchet_learning.rules import store as rules
from ratchet_learning.rules.mistakes import Mistake
from ratchet_learning.store import Store
from ratchet_learning.trials.chance import chance_of
from ratchet_learning.trials.weigh_notes import weigh

_CHANCE = 0.05


class ModelPlan(Contract):
    """Its runs are each task's by the champion, then each task's by the challenger."""

    champion: str
    challenger: str
    tasks: int

    @property
    def shape(self) -> tuple[int, int]:
        """How many sides there are, and how many runs each has."""
        return 2, self.tasks


class RulePlan(Contract):
    """Its runs are the case and the earlier cases with no new rule, then with each draft."""

    mistake: Mistake
    drafts: tuple[Rule, ...]
    cases: int

    @property
    def shape(self) -> tuple[int, int]:
        return 1 + len(self.drafts), self.cases


class NotePlan(Contract):
    """Its runs are the tasks as things stand, then without each kept note or with each draft."""

    notes: tuple[Note, ...]
    tasks: int

    @property
    def shape(self) -> tuple[int, int]:
        return 1 + len(self.notes), self.tasks


_PLAN = TypeAdapter[ModelPlan | RulePlan | NotePlan](ModelPlan | RulePlan | NotePlan)


async def plan_for_model(
    store: Store, champion: str, challenger: str, cases: Sequence[Experience | Exercise]
) -> BatchRequest:
    plan = ModelPlan(champion=champion, challenger=challenger, tasks=len(cases))
    runs = [_again(case, Trial(), model) for model in (champion, challenger) for case in cases]
    return await _file(store, None, plan, runs)


async def plan_for_rules(
    store: Store, mistake: Mistake, drafts: Sequence[Rule], cases: Sequence[Experience]
) -> BatchRequest:
    """The first case showed the mistake, and its model makes every run."""
    plan = RulePlan(mistake=mistake, drafts=tuple(drafts), cases=len(cases))
    sides = [(), *((draft.text,) for draft in drafts)]
    runs = [_again(case, Trial(rules=side), cases[0].served_by) for side in sides for case in cases]
    return await _file(store, cases[0].run_id, plan, runs)


async def plan_for_notes(
    store: Store, tried: Sequence[Note], tasks: Sequence[Exercise]
) -> BatchRequest:
    """By the authors that the user's own runs have, since those are what a note is to help."""
    sides = [Trial(without=(n.text,)) if n.is_kept else Trial(rules=(n.text,)) for n in tried]
    runs = [_again(task, side) for side in (Trial(), *sides) for task in tasks]
    return await _file(store, None, NotePlan(notes=tuple(tried), tasks=len(tasks)), runs)


async def is_settled(store: Store, mistake: Mistake) -> bool:
    query = "SELECT 1 FROM trials WHERE outcome IS NOT NULL AND plan ->> '$.mistake.key' = ?"
    return bool(await store.rows(query, mistake.key))


async def conclude(store: Store, job: Job[BatchResult]) -> Outcome:
    """A trial that could not be run stays open, and the next refresh plans it again."""
    rows = await store.rows("SELECT plan, outcome FROM trials WHERE id = ?", job.reference)
    if not rows:
        return Outcome(news="A trial has ended that is no longer on record.")
    if rows[0]["outcome"]:
        return Outcome.model_validate_json(rows[0]["outcome"])
    plan, results = _PLAN.validate_json(rows[0]["plan"]), job.result.results if job.result else ()
    count, size = plan.shape
    sides = [results[start : start + size] for start in range(0, len(results), size)]
    if len(results) != count * size:
        return _not_run(job.error.message if job.error else "It did not finish.")
    for side in sides:
        needed = side[:1] if isinstance(plan, RulePlan) else side
        if all(result.report.verdict == "error" for result in needed):
            return _not_run(" ".join(side[0].report.reasons))
    if isinstance(plan, ModelPlan):
        outcome = await _judge_model(store, plan, sides[0], sides[1])
    elif isinstance(plan, NotePlan):
        outcome = await _judge_notes(store, plan, sides)
    else:
        outcome = await _judge_rules(store, plan, sides)
    settled = outcome.model_dump_json(), job.reference
    await store.change("UPDATE trials SET outcome = ? WHERE id = ?", *settled)
    return outcome


async def _judge_model(
    store: Store, plan: ModelPlan, old: Sequence[RunResult], new: Sequence[RunResult]
) -> Outcome:
    verdicts = [(a.report.verdict, b.report.verdict) for a, b in zip(old, new, strict=True)]
    solved = [(a == "accepted", b == "accepted") for a, b in verdicts if "error" not in (a, b)]
    wins, losses = solved.count((False, True)), solved.count((True, False))
    chance, both = chance_of(wins, losses), solved.count((True, True))
    figures = (
        f"It solved {both + wins} of {counted(len(solved), 'held-out task')}, against "
        f"{both + losses} for {plan.champion} (p = {chance:.3f})."
    )
    is_better = chance < _CHANCE
    await registry.settle(store, plan.challenger, "promoted" if is_better else "refused", figures)
    verb = "Promoted" if is_better else "Refused"
    return Outcome(adopted=is_better, news=f"{verb} {plan.challenger}. {figures}")


async def _judge_rules(
    store: Store, plan: RulePlan, sides: Sequence[Sequence[RunResult]]
) -> Outcome:
    (unruled, *earlier), mistake = sides[0], plan.mistake
    opening = f"No rule is kept for {mistake.title}"
    if not mistake.shows_in(unruled):
        return Outcome(news=f"{opening}: a replay with no rule did not repeat the mistake.")
    lines = []
    for draft, (replay, *others) in zip(plan.drafts, sides[1:], strict=True):
        if replay.report.verdict != "accepted" or mistake.shows_in(replay):
            lines.append(f'Dropped "{draft.text}": it did not lead to a right patch.')
        elif any(
            before.report.verdict == "accepted" != after.report.verdict
            for before, after in zip(earlier, others, strict=True)
        ):
            lines.append(f'Dropped "{draft.text}": it broke an earlier case.')
        else:
            rule = await rules.add(store, draft)
            kept = f'Kept rule {rule.id} for {mistake.title}: "{rule.text}"'
            return Outcome(adopted=True, news="\n".join([kept, *lines]))
    return Outcome(news="\n".join([f"{opening}.", *lines]))


async def _judge_notes(
    store: Store, plan: NotePlan, sides: Sequence[Sequence[RunResult]]
) -> Outcome:
    lines, adopted, has_dropped = [], False, False
    for note, other in zip(plan.notes, sides[1:], strict=True):
        named = f'the note on {note.name}, "{note.text}"'
        weighed = weigh(other, sides[0]) if note.is_kept else weigh(sides[0], other)
        if weighed is None:
            lines.append(f"Too few runs ended to weigh {named}")
            continue
        helps, figures = weighed
        if note.is_kept and not helps:
            if has_dropped:  # Of two that say the same, each is idle beside the other.
                continue
            has_dropped = True
        await notes.settle(store, note, helps, figures)
        lines.append(f"{'Kept' if helps else 'Dropped'} {named} {figures}")
        adopted |= helps and not note.is_kept
    return Outcome(adopted=adopted, news="\n".join(lines))


def _not_run(cause: str) -> Outcome:
    return Outcome(news=f"A trial could not be run, so nothing has changed. {cause}")


def _again(run: Experience | Exercise, trial: Trial, model: str | None = None) -> RunRequest:
    """Only the task is taken from the record. It has no say in the sandbox or the settings."""
    task = run.case.model_dump(include={"repo", "remote", "base", "card", "slug"})
    return RunRequest(**task, settings={"models": [model]} if model else {}, trial=trial)


async def _file(
    store: Store, run_id: str | None, plan: Contract, runs: Sequence[RunRequest]
) -> BatchRequest:
    trial_id = secrets.token_hex(12)
    values = trial_id, run_id, plan.model_dump_json()
    await store.change("INSERT INTO trials VALUES (?, ?, ?, NULL)", *values)
    return BatchRequest(reference=trial_id, runs=tuple(runs))
