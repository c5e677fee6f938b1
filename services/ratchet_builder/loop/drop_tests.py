"""A model's own tests are often wrong. One that no attempt passes is dropped, and reported."""

from dataclasses import dataclass, replace

from ratchet_builder.attempts.history import Candidate, History
from ratchet_builder.peers.judge import JudgeClient
from ratchet_ecosystems.base.results import Result, concerns
from ratchet_gates.testing.split import is_only_tests
from ratchet_repo.projects.file_roles import is_test
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import join_lines
from ratchet_repo.syntax.structure import function_of_test


@dataclass(frozen=True)
class Trimmed:
    """A green candidate, and the tests that were taken out to make it so."""

    candidate: Candidate
    dropped: tuple[str, ...]


async def drop_unpassed_tests(history: History, judge: JudgeClient) -> Trimmed | None:
    """Only where they are all that is left. What remains goes through every gate again."""
    best, gates = history.best, judge.gates
    tried = [attempt.outcome.inspection.tests for attempt in history.attempts]
    hopeless = [
        result
        for result in best.inspection.patchs_tests.having("failed")
        if result.id not in gates.baseline.tests.results
        if not (concerns(gates.card.tests, result) or any(run.passed(result.id) for run in tried))
    ]
    names = {result.id for result in hopeless}
    is_all = names and all(error.test in names for error in best.inspection.errors)
    if not is_all or is_only_tests(best.state, gates.baseline.is_test):
        return None
    await judge.progress.stage("Dropping the tests that no attempt passed")
    remainder = await judge.examine(_without(best, hopeless))
    if remainder.inspection.errors:
        return None
    for result in hopeless:
        why = " ".join(result.message.split())
        await judge.progress.note(f"Dropped {result.id}, which no attempt passed: {why}")
    written, kept = best.inspection.patchs_tests.results, remainder.inspection.tests.results
    remainder = replace(remainder, message=best.message)
    return Trimmed(remainder, tuple(test for test in written if test not in kept))


def _without(candidate: Candidate, tests: list[Result]) -> Snapshot:
    state = candidate.state
    for result in tests:
        unit, source = function_of_test(state, result.id), state.source(result.path)
        if unit and source:
            above, below = source.lines[: unit.lines.start], source.lines[unit.lines.stop :]
            text = join_lines([join_lines(above).rstrip(), *below])
            state = state.updated({result.path: source.encode(text)})
    others = [r for r in candidate.inspection.patchs_tests.results.values() if r not in tests]
    emptied = {r.path for r in tests} - {r.path for r in others if function_of_test(state, r.id)}
    return state.updated({path: state.base.read(path) for path in emptied if is_test(state, path)})
