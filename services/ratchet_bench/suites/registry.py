"""Each suite's tasks, made one at a time."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.contracts.benches import Plan, Suite
from ratchet.contracts.card import Card
from ratchet.contracts.runs import RunRequest
from ratchet.service.progress import Progress
from ratchet_bench.suites.commits import candidates, commit_cases
from ratchet_bench.suites.human_eval import Problem, problems
from ratchet_bench.suites.own_cards import own_cards
from ratchet_bench.suites.real_bugs import UNSEEN, RealBug, real_bugs
from ratchet_bench.suites.seeded_faults import GOAL, seeded_faults
from ratchet_bench.suites.swe_bench import instances
from ratchet_bench.suites.tricks import Trick, tricks
from ratchet_bench.task import Case

_SEEDED_FAULTS = 10
_LISTS: dict[Suite, Callable[[Plan], Sequence[Case | RealBug | Problem | Trick]]] = {
    "real-bugs": lambda _: real_bugs(),
    "unseen-bugs": lambda _: real_bugs(UNSEEN),
    "humaneval": lambda _: problems(),
    "tricks": lambda _: tricks(),
    "cards": own_cards,
    "swe-bench": lambda plan: instances(Path(plan.instances or "")),
}


def check(plan: Plan) -> None:
    """Better to hear of a bad card or file now than after hours of another suite."""
    for suite in _LISTS.keys() & plan.suites:
        _LISTS[suite](plan)
    if plan.commits:
        candidates(plan)


async def cases_of(
    suite: Suite, plan: Plan, done: set[str], progress: Progress
) -> AsyncGenerator[Case]:
    if suite == "seeded":
        clean = RunRequest(
            repo=plan.repo, base=plan.commit, card=Card(goals=GOAL), settings=plan.settings
        )
        wanted = plan.limit or _SEEDED_FAULTS
        async with aclosing(seeded_faults(clean, wanted, done, progress)) as faults:
            async for case in faults:
                yield case
        return
    if suite == "commits":
        async with aclosing(commit_cases(plan, done, progress)) as cases:
            async for case in cases:
                yield case
        return
    for task in (await off_loop(_LISTS[suite], plan))[: plan.limit]:
        if task.id not in done:
            await progress.stage(f"Laying out {task.id}")
            yield task if isinstance(task, Case) else await off_loop(task.case)
