"""Exercises from history: a commit's parent with the commit's tests, and its intent as the goal."""

from collections.abc import AsyncGenerator, Iterator

from ratchet.cards import card_for
from ratchet.concurrency import off_loop
from ratchet.contracts.benches import Plan
from ratchet.contracts.practice import Exercise
from ratchet.contracts.runs import RunRequest
from ratchet.errors import RatchetError
from ratchet.service.progress import Progress
from ratchet.text import clip
from ratchet_bench.grade import gates_for
from ratchet_bench.practice.book import Book, Idea
from ratchet_bench.suites.commits import candidates, its_tests
from ratchet_bench.suites.history import Merged, heads_in
from ratchet_bench.suites.intent import card_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.structure import changed_functions
from ratchet_workspace.work import committed_work

_MOST_NAMED = 100
_MOST_FAULTS_IN_A_ROW = 3


async def from_history(
    book: Book, request: RunRequest, progress: Progress
) -> AsyncGenerator[Exercise | None]:
    """One for each commit that is tried, the latest first."""
    heads = await off_loop(heads_in, book.repo)
    plan = Plan(suites=("commits",), repo=str(book.repo), heads=heads)
    faults = 0
    for merged in await off_loop(candidates, plan):
        if faults == _MOST_FAULTS_IN_A_ROW:  # The cause is hardly in the commits.
            return
        if not book.is_new(merged.commit):
            continue
        await progress.stage(f"Laying out {merged.id}")
        try:
            exercise, faults = await _exercise(book, merged, request, progress), 0
        except RatchetError as error:
            exercise, faults = None, faults + 1
            await progress.stage(clip(f"{merged.id} is passed over. {error}", 300))
        if exercise is None:
            book.pass_over(merged.commit)
        yield exercise


async def _exercise(
    book: Book, merged: Merged, request: RunRequest, progress: Progress
) -> Exercise | None:
    parent, patch, message = await off_loop(committed_work, merged.repo, merged.commit)
    request = request.model_copy(update={"base": parent, "card": card_for(message)})
    async with gates_for(request, progress) as (workspace, gates):
        state, is_test = await off_loop(workspace.patched, patch), gates.baseline.is_test
        functions = tuple(_changed(state.only(lambda path: not is_test(path))))
        if not functions or book.holds_out(functions) is None:
            return None
        _, proving = await its_tests(gates, state)
        if not 0 < len(proving) <= _MOST_NAMED:
            return None
        card = await off_loop(card_of, message, state, is_test)
        card = card.model_copy(update={"tests": tuple(proving), "allow_test_changes": ()})
        tests = await off_loop(workspace.diff, state.only(is_test))
    idea = Idea("history", merged.commit, clip(card.title, 80), functions, merged.commit)
    return await off_loop(book.exercise, idea, workspace.commit, tests, card)


def _changed(state: Snapshot) -> Iterator[str]:
    for path in filter(family_of, state.edited):
        names = [unit.qualified for unit in changed_functions(state, path)]
        yield from (f"{path}::{name}" for name in names or [""])
