"""How much of the changed code the tests execute."""

from collections.abc import Collection, Iterator, Sequence

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.findings import Coverage, Evidence
from ratchet.text import clip, listed
from ratchet_ecosystems.base.results import SuiteRun
from ratchet_judge.diff.unrunnable import is_aside
from ratchet_judge.evidence.changed import find_graph
from ratchet_judge.evidence.proof import find_proof, is_proven, lacks_proof
from ratchet_judge.evidence.protocol import Change, Doubt, NotChecked, Result
from ratchet_judge.evidence.roles import find_roles
from ratchet_judge.evidence.tracing import (
    Changed,
    is_traceable,
    rings,
    statements_at,
    tally,
    trace_on,
)
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.statements import running_statements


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
        path: spans for path, spans in statements_at(state, lines).items() if path not in aside
    }
    changed = {path: spans for path, spans in found.items() if spans}
    traceable = {path: spans for path, spans in changed.items() if is_traceable(gates, path)}
    traced = await _trace(change, proof.proving_tests, traceable)
    # The proof ran some of it, so a trace that names none has been told to leave those files out.
    is_all_code = changed == traceable and not (roles.others or roles.dependencies)
    is_blind = proof.proving_tests and is_all_code and traced.entered.isdisjoint(lines)
    lost = {*traceable} - {*unreached} if is_blind else traced.untraced - traced.entered
    seen = {path: spans for path, spans in traceable.items() if path not in lost}
    coverage, excused = tally(state, seen, traced)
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


async def _trace(change: Change, proving: Collection[str], changed: Changed) -> SuiteRun:
    tests, traced = change.inspection.tests, change.ahead.traced
    if not changed:
        return SuiteRun()
    if not all(tests.passed(r.id) or r.status == "skipped" for r in traced.results.values()):
        traced = SuiteRun()  # What a failing test executes does not count.
    closest = {*proving, *change.inspection.patchs_tests.results}
    outwards = rings(change.gates, change.state, changed, tests, closest)
    return await trace_on(change.gates, change.state, changed, traced, outwards)
