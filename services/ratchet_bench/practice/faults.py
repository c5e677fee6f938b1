"""Exercises from faults that are planted in the latest commit, and that its tests notice."""

import random
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, Iterator

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.practice import Exercise
from ratchet.contracts.runs import RunRequest
from ratchet.errors import InputError
from ratchet.service.progress import Progress
from ratchet.settings.learning import PracticeKind
from ratchet_bench.grade import gates_for
from ratchet_bench.practice.book import Book, Idea
from ratchet_bench.suites.seeded_faults import GOAL, broken_by, own_sources
from ratchet_gates.baseline.measure import Baseline
from ratchet_repo.syntax.base.trees import text_of
from ratchet_repo.syntax.languages import parse, syntax_of
from ratchet_repo.syntax.mutants import Mutant, mutants_in
from ratchet_repo.syntax.structure import functions_in

_MOST_BROKEN = 40  # The card names them all, or a patch that mends some would be accepted.
_MISSES = 3  # More than the hits, in a file that then counts as untested.

_Fault = tuple[Idea, str, Mutant]


async def planted(
    book: Book, kind: PracticeKind, request: RunRequest, progress: Progress
) -> AsyncGenerator[Exercise | None]:
    """One for each fault that is tried."""
    async with gates_for(request, progress) as (workspace, gates):
        if not gates.baseline.tests.having("passed"):
            raise InputError(f"No test passes in {book.repo}, so no fault would show.")
        base, misses = workspace.base, Counter[str]()
        faults = await off_loop(lambda: list(_faults(gates.baseline, workspace.commit)))
        for idea, path, mutant in _spread(book, [f for f in faults if f[0].kind == kind]):
            if misses[path] >= _MISSES or not book.is_new(idea.key):
                continue
            await progress.stage(f"Planting a fault in {idea.title}")
            faulty = base.rewritten(path, mutant.made_in(base.text(path)))
            broken = await broken_by(faulty, gates)
            misses[path] += -1 if broken else 1
            if not 0 < len(broken) <= _MOST_BROKEN:
                book.pass_over(idea.key)
                yield None
                continue
            patch = await off_loop(workspace.diff, faulty)
            card = Card(goals=GOAL, tests=tuple(broken))
            yield await off_loop(book.exercise, idea, workspace.commit, patch, card)


def _spread(book: Book, faults: list[_Fault]) -> Iterator[_Fault]:
    """Every function has its turn before any has another, in a new order each night.

    The other kinds add to the book meanwhile, and their tasks count as turns too.
    """
    random.Random(f"{book.origin.repository} {len(book.exercises)}").shuffle(faults)
    waiting, tried = defaultdict[str, list[_Fault]](list), Counter[str]()
    for fault in faults:
        waiting[fault[0].functions[0]].append(fault)
    while names := [name for name, left in waiting.items() if left]:
        turns = Counter(name for exercise in book.exercises for name in exercise.functions)
        least = min(turns[name] + tried[name] for name in names)
        for name in (name for name in names if turns[name] + tried[name] == least):
            if sum(name in exercise.functions for exercise in book.exercises) == turns[name]:
                tried[name] += 1
                yield waiting[name].pop()


def _faults(baseline: Baseline, commit: str) -> Iterator[_Fault]:
    base = baseline.base
    for path in own_sources(baseline):
        functions, lines = functions_in(base, path), base.lines(path)
        for mutant in mutants_in(path, parse(path, base.text(path))):
            unit = next((unit for unit in functions if mutant.line - 1 in unit.lines), None)
            if unit and not unit.is_test:
                kind = _kind_of(path, mutant)
                name, column = f"{path}::{unit.qualified}", mutant.node.start_point.column
                key = repr((name, lines[mutant.line - 1], column, text_of(mutant.node), mutant.new))
                yield Idea(kind, key, f"{unit.qualified} ({path})", (name,), commit), path, mutant


def _kind_of(path: str, mutant: Mutant) -> PracticeKind:
    if mutant.new == f"{syntax_of(path).negation}({text_of(mutant.node)})":
        return "conditions"
    return "statements" if mutant.node.is_named else "operators"
