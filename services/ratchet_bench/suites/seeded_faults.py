"""Faults in the user's own repository: one operator swapped, such that some test fails."""

import random
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass
from itertools import islice

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.runs import RunRequest
from ratchet.errors import InputError
from ratchet.git.command import Git
from ratchet.git.patches import task_commit
from ratchet.service.progress import Progress
from ratchet.text import counted
from ratchet_bench.grade import gates_for
from ratchet_bench.task import Case, Exam
from ratchet_ecosystems.base.results import file_of
from ratchet_gates.baseline.measure import Baseline
from ratchet_gates.inspection import Gates
from ratchet_repo.projects.file_roles import is_named_as_generated, reads_as_generated
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.trees import descendants
from ratchet_repo.syntax.languages import family_of, parse
from ratchet_repo.syntax.mutants import Mutant, swaps_of
from ratchet_workspace.checkout import Workspace

GOAL = ("Make the failing tests pass.",)
_TRIES_FOR_EACH = 10
_MOST_NAMED = 5


@dataclass(frozen=True)
class _Swap:
    path: str
    mutant: Mutant

    @property
    def id(self) -> str:
        return f"{self.path}:{self.mutant.line}:{self.mutant.node.start_point.column + 1}"

    def made_in(self, base: Snapshot) -> Snapshot:
        return base.rewritten(self.path, self.mutant.made_in(base.text(self.path)))


async def seeded_faults(
    request: RunRequest, wanted: int, done: set[str], progress: Progress
) -> AsyncGenerator[Case]:
    """The same ones for the same commit. Those that are done count, but are not made again."""
    async with gates_for(request, progress) as (workspace, gates):
        if not gates.baseline.tests.having("passed"):
            raise InputError(f"No test passes in {request.repo}, so no fault would show.")
        swaps = await off_loop(lambda: list(_swaps(gates.baseline)))
        random.Random(workspace.commit).shuffle(swaps)
        found = 0
        for swap in islice(swaps, wanted * _TRIES_FOR_EACH):
            await progress.stage(f"Seeding a fault at {swap.id}")
            if swap.id in done:
                found += 1
            elif case := await _case(swap, workspace, gates):
                found += 1
                yield case
            if found == wanted:
                return
    await progress.note(f"Only {counted(found, 'fault')} could be seeded that a test notices.")


def own_sources(baseline: Baseline) -> Iterator[str]:
    """The files in which a fault can be planted."""
    base = baseline.base
    for path in filter(family_of, base.paths):
        if baseline.is_test(path) or is_named_as_generated(path) or not base.is_small(path):
            continue
        if not reads_as_generated(base.text(path)):
            yield path


async def broken_by(faulty: Snapshot, gates: Gates) -> list[str]:
    """The tests that it makes fail. None, if it keeps some from running."""
    run = await gates.run(faulty, explained=False)
    broken = [test.id for test in gates.baseline.tests.having("passed") if run.failed(test.id)]
    return [] if run.having("hung", "crashed", "unimported") else broken


def _swaps(baseline: Baseline) -> Iterator[_Swap]:
    for path in own_sources(baseline):
        for node in descendants(parse(path, baseline.base.text(path))):
            yield from (_Swap(path, mutant) for mutant in swaps_of(node))


async def _case(swap: _Swap, workspace: Workspace, gates: Gates) -> Case | None:
    base, faulty = workspace.base, swap.made_in(workspace.base)
    if not (broken := await broken_by(faulty, gates)):
        return None
    first, *others = dict.fromkeys(map(file_of, broken))
    named = tuple(test for test in broken if file_of(test) == first)[:_MOST_NAMED]
    # Other files that notice are hidden, unless the named tests need them. A flaky test fails both.
    for hidden in dict.fromkeys((tuple(filter(gates.baseline.holds_tests, others)), ())):
        gone = dict.fromkeys(hidden)
        if all(map((await gates.run(base.updated(gone), [first], named)).passed, named)):
            patch = await off_loop(workspace.diff, faulty.updated(gone))
            commit = await off_loop(
                task_commit, Git(gates.executor.origin), workspace.commit, patch
            )
            exam = Exam(tuple(broken), {path: base.read(path) or b"" for path in hidden})
            return Case(swap.id, gates.executor.origin, Card(goals=GOAL, tests=named), exam, commit)
    return None
