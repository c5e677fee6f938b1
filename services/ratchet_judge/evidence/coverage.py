"""How much of the changed code the tests execute."""

from collections.abc import Collection, Iterator, Sequence

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.findings import Coverage, Evidence
from ratchet.text import clip
from ratchet_ecosystems.base.results import SuiteRun, file_of
from ratchet_ecosystems.registry import usable_runners
from ratchet_gates.inspection import Gates, Inspection
from ratchet_gates.testing.split import changed_code_lines
from ratchet_judge.evidence.proof import find_proof, lacks_proof
from ratchet_judge.evidence.protocol import Change, Doubt, NotChecked, Result
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of, syntax_of
from ratchet_repo.syntax.structure import functions_in, statements_in

Changed = dict[str, list[range]]
"""The changed statements, by path."""


async def check_coverage(change: Change) -> list[Result]:
    evidence, gates = await change.once(find_coverage), change.gates
    return list(weigh_coverage(evidence, gates.card, gates.executor.settings.min_coverage))


def weigh_coverage(evidence: Evidence, card: Card, needed: float) -> Iterator[Result]:
    coverage, untraceable, proving = evidence.coverage, evidence.untraceable, evidence.proving_tests
    if untraceable and not (proving or lacks_proof(evidence, card) or coverage == Coverage()):
        yield Doubt(f"Nothing proves the change to {untraceable[0]}: it has no coverage tool.")
    if coverage is None:
        yield Doubt("Coverage of the changed lines could not be measured.")
        yield NotChecked("coverage: the tracer saw none of the repository's code run")
    elif coverage.percent is None:
        if evidence.scope == "code" and card.kind == "refactor":
            why = "no coverage tool is at hand" if untraceable else "no statement changes"
            yield Doubt(f"Nothing proves the refactor: {why}, so no test is seen to execute it.")
    elif coverage.percent < needed or not (coverage.executed or proving):
        missed = [f"{path}:{line}" for path, lines in coverage.missed.items() for line in lines]
        yield Doubt(
            f"Tests execute {coverage.percent:g}% of the changed lines, and "
            f"{needed:g}% is needed. Not executed: {clip(', '.join(missed), 200)}"
        )
    if untraceable:
        yield NotChecked(f"coverage of {clip(', '.join(untraceable), 200)}: no tool is at hand")


async def find_coverage(change: Change) -> Evidence:
    """The proof, with its coverage."""
    gates, state, proof = change.gates, change.state, await change.once(find_proof)
    changed = _changed_statements(gates, state)
    traceable = {path: found for path, found in changed.items() if _is_traceable(gates, path)}
    coverage, untraced = await _measure_coverage(
        gates, state, change.inspection, proof.proving_tests, traceable
    )
    untraceable = tuple(path for path in changed if path not in traceable or path in untraced)
    return proof.model_copy(update={"coverage": coverage, "untraceable": untraceable})


def _changed_statements(gates: Gates, state: Snapshot) -> Changed:
    found = {
        path: [lines for lines in statements_in(state, path) if not edited.isdisjoint(lines)]
        for path in state.edited
        if not (gates.baseline.is_test(path) or syntax_of(path).is_stub(path))
        if (edited := changed_code_lines(state, path))
    }
    return {path: statements for path, statements in found.items() if statements}


def _is_traceable(gates: Gates, path: str) -> bool:
    environments = [
        environment for environment in gates.baseline.environments if environment.owns(path)
    ]
    return any(
        runner.can_trace(environment)
        for environment in environments
        for runner in usable_runners(environment)
    )


async def _measure_coverage(
    gates: Gates,
    state: Snapshot,
    inspection: Inspection,
    proving: Collection[str],
    changed: Changed,
) -> tuple[Coverage | None, frozenset[str]]:
    """Tracing is slow, so it stops as soon as enough is covered. None: the data was empty.

    With it come the files that may have run unseen, which it leaves out.
    """
    if not changed:
        return Coverage(), frozenset()
    families = set(map(family_of, changed))
    trace: dict[str, Sequence[int] | None] = {
        path: [line for lines in changed.get(path, ()) for line in lines]
        for path in state.paths
        if family_of(path) in families and not gates.baseline.is_test(path)
    }
    passing = {
        r.id for r in inspection.tests.having("passed") if family_of(r.path) in families | {None}
    }
    closest = passing & {*proving, *inspection.patchs_tests.results}
    traced, coverage = SuiteRun(), None
    rings = _rings(gates, state, changed, closest, passing - closest)
    while (tests := await off_loop(lambda: next(filter(None, rings), None))) is not None:
        traced |= await gates.run(state, set(map(file_of, tests)), sorted(tests), trace)
        unseen = traced.untraced - traced.entered
        seen = {path: found for path, found in changed.items() if path not in unseen}
        coverage = _tally(seen, traced) if traced.entered or not seen else None
        if (
            coverage
            and seen == changed
            and (
                coverage.percent is None or coverage.percent >= gates.executor.settings.min_coverage
            )
        ):
            break
    return coverage, traced.untraced - traced.entered


def _rings(
    gates: Gates, state: Snapshot, changed: Changed, closest: set[str], others: set[str]
) -> Iterator[set[str]]:
    """The proof, then tests named after the code, then those that import it, then the rest."""
    yield closest
    names = {
        _squashed(unit.qualified.partition(".")[0])
        for path, found in changed.items()
        for unit in functions_in(state, path)
        if any(lines.start - 1 in unit.lines for lines in found)
    }
    namesakes = {test for test in others if any(name in _squashed(test) for name in names)}
    yield namesakes
    files = set(gates.graph.impacted_tests(changed))
    impacted = {test for test in others - namesakes if file_of(test) in files}
    yield impacted
    yield others - namesakes - impacted


def _squashed(name: str) -> str:
    return name.replace("_", "").lower()


def _tally(changed: Changed, traced: SuiteRun) -> Coverage:
    executed: dict[str, tuple[int, ...]] = {}
    missed: dict[str, tuple[int, ...]] = {}
    listed = {path for path, _ in traced.executable}
    for path, found in changed.items():
        for lines in found:
            places = {(path, line) for line in lines}
            if path not in listed or not places.isdisjoint(traced.executable):
                side = missed if places.isdisjoint(traced.executed) else executed
                side[path] = (*side.get(path, ()), lines.start)
    return Coverage(executed=executed, missed=missed)
