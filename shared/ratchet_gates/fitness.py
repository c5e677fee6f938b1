"""How good a patch is, as one measured number, and what would make it better."""

from collections.abc import Sequence

from ratchet.contracts.findings import Evidence
from ratchet.contracts.pushes import may_be_pushed
from ratchet.contracts.runs import Report
from ratchet.text import clip
from ratchet_gates.inspection import Gates
from ratchet_repo.conventions.brief import project_brief
from ratchet_repo.conventions.score import convention_score
from ratchet_repo.file_names import is_prose
from ratchet_repo.projects.file_roles import is_test
from ratchet_repo.snapshot import Snapshot

_HALVING_LINES = 25  # A change of this size earns half of what brevity can.
_LONG_LINES = 8
_MOST_HINTS = 6


def with_conventions(report: Report, gates: Gates, state: Snapshot, reformatted: int = 0) -> Report:
    """`reformatted` counts the author's lines that the formatter had to change."""
    fit = convention_score(project_brief(gates.graph, gates.executor.settings), state, reformatted)
    return report.model_copy(update={"convention_score": fit.score, "hints": fit.remarks})


def with_fitness(report: Report, state: Snapshot, evidence: Evidence | None) -> Report:
    """The report's hints so far are the convention score's remarks."""
    is_accepted = report.verdict == "accepted"
    hints = [] if is_accepted else list(report.reasons[:2])
    if not may_be_pushed(report):
        return report.model_copy(update={"hints": _few(hints)})
    size = state.only(lambda p: not (is_test(state, p) or is_prose(p))).distance(state.base)
    coverage = evidence.coverage if evidence else None
    for path, lines in coverage.missed.items() if coverage else ():
        hints += [f"No test executes {path}:{','.join(map(str, lines))}."] if lines else []
    hints += [f"It changes {size} lines of code. Fewer may do."] if size > _LONG_LINES else []
    executed = 1 if report.test.coverage_pct is None else report.test.coverage_pct / 100
    shares = executed, report.convention_score or 0, 1 / (1 + size / _HALVING_LINES)
    fitness = round(0.4 * is_accepted + 0.2 * sum(shares), 3)
    return report.model_copy(update={"fitness": fitness, "hints": _few([*hints, *report.hints])})


def _few(hints: Sequence[str]) -> tuple[str, ...]:
    return tuple(clip(hint, 300) for hint in hints[:_MOST_HINTS])
