"""How much of the changed code the tests execute."""

from collections.abc import Collection, Iterator, Sequence

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.findings import Coverage, Evidence
from ratchet.text import clip, listed
from ratchet_ecosystems.base.results import SuiteRun, file_of
from ratchet_ecosystems.registry import usable_runners
from ratchet_gates.inspection import Gates
from ratchet_judge.diff.unrunnable import cannot_run, deciding_lines, is_aside
from ratchet_judge.evidence.changed import find_graph
from ratchet_judge.evidence.proof import find_proof, is_proven, lacks_proof
from ratchet_judge.evidence.protocol import Change, Doubt, NotChecked, Result
from ratchet_judge.evidence.roles import find_roles
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.statements import running_statements
from ratchet_repo.syntax.structure import functions_in, statements_in

Changed = dict[str, list[range]]
"""The changed statements, by path."""

_QUICK_SUITE_SECONDS = 10  # Then starting the runner again costs more than it saves.


async def check_coverage(change: Change) -> list[Result]:
    evidence, gates = await change.once(find_coverage), change.gates
    return list(weigh_coverage(evidence, gates.card, gates.executor.settings.min_coverage))


def weigh_coverage(evidence: Evidence, card: Card, needed: float) -> Iterator[Result]:
    def doubt(reason: str, path: str = "", line: int | None = None) -> Doubt:
        return Doubt(
            reason,
            cause="tests do not execute the change",
            path=path,
            line=line,
            settled_by="Add a test that executes it, or try it by hand.",
            is_baseless=not is_proven(evidence),
        )

    coverage, untraceable = evidence.coverage, evidence.untraceable
    is_kept = evidence.scope == "code" and not (is_proven(evidence) or lacks_proof(evidence, card))
    missed = coverage.missed if coverage else {}
    if untraceable and is_kept and coverage != Coverage():
        yield doubt(
            f"Nothing proves the change to {untraceable[0]}: it has no coverage tool.",
            untraceable[0],
        )
    if coverage is None:
        yield doubt("Coverage of the changed lines could not be measured.")
        yield NotChecked("coverage: the tracer saw none of the repository's code run")
    elif (
        coverage.percent is None
        and is_kept
        and not (evidence.owes_no_coverage or evidence.untested)
    ):
        why = "no coverage tool is at hand" if untraceable else "no statement changes"
        yield doubt(f"Nothing proves the refactor: {why}, so no test is seen to execute it.")
    elif coverage.percent is not None and (
        coverage.percent < needed or not (coverage.executed or is_proven(evidence))
    ):
        places = [(path, line) for path, lines in missed.items() for line in lines]
        told = clip(", ".join(f"{path}:{line}" for path, line in places), 200)
        yield doubt(
            f"Tests execute {coverage.percent:g}% of the changed lines, and "
            f"{needed:g}% is needed. Not executed: {told}",
            *places[0],
        )
    elif needed:
        for path in evidence.untested[:5]:
            line = next(iter(missed.get(path, ())), None)
            yield doubt(f"No test executes any of the change to {path}.", path, line)
    if untraceable:
        yield NotChecked(f"coverage of {clip(', '.join(untraceable), 200)}: no tool is at hand")
    if evidence.unrunnable:
        yield NotChecked(f"{listed(evidence.unrunnable, 6)}: no test here can execute that")


async def find_coverage(change: Change) -> Evidence:
    """The proof, with its coverage."""
    gates, state, proof = change.gates, change.state, await change.once(find_proof)
    roles = await change.once(find_roles)
    lines = roles.code.lines
    unreached = await _unreached(change, [path for path in lines if state.has(path)])
    aside = [path for path in unreached if is_aside(state, path)]
    found = {
        path: [span for span in statements_in(state, path) if not ours.isdisjoint(span)]
        for path, ours in lines.items()
        if state.has(path) and path not in aside
    }
    changed = {path: spans for path, spans in found.items() if spans}
    traceable = {path: spans for path, spans in changed.items() if _is_traceable(gates, path)}
    traced = await _trace(change, proof.proving_tests, traceable)
    # The proof ran some of it, so a trace that names none has been told to leave those files out.
    is_all_code = changed == traceable and not (roles.others or roles.dependencies)
    is_blind = proof.proving_tests and is_all_code and traced.entered.isdisjoint(lines)
    lost = {*traceable} - {*unreached} if is_blind else traced.untraced - traced.entered
    seen = {path: spans for path, spans in traceable.items() if path not in lost}
    coverage, excused = _tally(state, seen, traced)
    untraceable = tuple(path for path in changed if path not in seen)
    unloaded = (p for p in unreached if p in found and p not in changed and not is_proven(proof))
    return proof.model_copy(
        update={
            "coverage": coverage if traced.entered or not seen else None,
            "untraceable": untraceable,
            "untested": (*_untested(state, coverage), *unloaded),
            "unrunnable": (*aside, *excused),
            "owes_no_coverage": coverage.percent is None and not untraceable,
        }
    )


async def _unreached(change: Change, paths: Sequence[str]) -> list[str]:
    """Those that no passing test imports, even through others."""
    passing = {result.path for result in change.inspection.tests.having("passed")}
    if not paths:
        return []
    graph = await change.once(find_graph)
    return await off_loop(lambda: [p for p in paths if passing.isdisjoint(graph.users_of([p]))])


def _untested(state: Snapshot, coverage: Coverage) -> Iterator[str]:
    """That a file is loaded says nothing for its functions."""
    for path, missed in coverage.missed.items():
        statements = running_statements(path, state.text(path))
        inner = {line for statement in statements if statement.function for line in statement.lines}
        executed = coverage.executed.get(path, ())
        if not executed or (inner.isdisjoint(executed) and not inner.isdisjoint(missed)):
            yield path


def _is_traceable(gates: Gates, path: str) -> bool:
    environments = [
        environment for environment in gates.baseline.environments if environment.owns(path)
    ]
    return any(
        runner.can_trace(environment)
        for environment in environments
        for runner in usable_runners(environment)
    )


async def _trace(change: Change, proving: Collection[str], changed: Changed) -> SuiteRun:
    """Tracing is slow, so it goes outwards from the proof, and stops once nothing is missed."""
    gates, state, inspection, traced = change.gates, change.state, change.inspection, SuiteRun()
    if not changed:
        return traced
    families = set(map(family_of, changed))
    trace: dict[str, Sequence[int] | None] = {
        path: [
            n
            for span in changed.get(path, ())
            for n in (*span, *deciding_lines(state, path, span.start))
        ]
        for path in state.paths
        if family_of(path) in families and not gates.baseline.is_test(path)
    }
    passing = {
        r.id for r in inspection.tests.having("passed") if family_of(r.path) in families | {None}
    }
    closest = passing & {*proving, *inspection.patchs_tests.results}
    rings = _rings(gates, state, changed, closest, passing - closest)
    while (tests := await off_loop(lambda: next(filter(None, rings), None))) is not None:
        traced |= await gates.run(state, set(map(file_of, tests)), sorted(tests), trace)
        if traced.entered >= changed.keys() and not _tally(state, changed, traced)[0].missed:
            break
    return traced


def _rings(
    gates: Gates, state: Snapshot, changed: Changed, closest: set[str], others: set[str]
) -> Iterator[set[str]]:
    """The proof, then tests named after the code, then those that import it, then the rest."""
    yield closest
    if gates.baseline.tests.seconds < _QUICK_SUITE_SECONDS:
        yield others
        return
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


def _tally(state: Snapshot, changed: Changed, traced: SuiteRun) -> tuple[Coverage, list[str]]:
    """With the places that owe nothing."""
    executed: dict[str, tuple[int, ...]] = {}
    missed: dict[str, tuple[int, ...]] = {}
    excused, known = [], {path for path, _ in traced.executable}
    for path, found in changed.items():
        for lines in found:
            places = {(path, line) for line in lines}
            has_run = not places.isdisjoint(traced.executed)
            if not has_run and cannot_run(state, path, lines.start, traced):
                excused.append(f"{path}:{lines.start}")
            elif path not in known or not places.isdisjoint(traced.executable):
                side = executed if has_run else missed
                side[path] = (*side.get(path, ()), lines.start)
    return Coverage(executed=executed, missed=missed), excused
