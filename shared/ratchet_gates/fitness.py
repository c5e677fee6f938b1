"""How good a patch is, as one measured number, and what would make it better."""

from collections.abc import Sequence
from typing import Any

from ratchet.contracts.pushes import may_be_pushed
from ratchet.contracts.runs import Report, Rival, is_measurable
from ratchet.text import clip
from ratchet_builder.attempts.history import Candidate
from ratchet_repo.projects.file_roles import is_prose, is_test

_HALVING_LINES = 25  # A change of this size earns half of what brevity can.
_LONG_LINES = 8
_MOST_HINTS = 6


def fitness_of(report: Report, best: Candidate) -> dict[str, Any]:
    """The report's fields. Its hints so far are the convention score's remarks."""
    state, is_accepted = best.state, report.verdict == "accepted"
    hints = [] if is_accepted else list(report.reasons[:2])
    if not may_be_pushed(report):
        return {"hints": _few(hints)}
    size = state.only(lambda p: not (is_test(state, p) or is_prose(p))).distance(state.base)
    coverage = best.evidence.coverage if best.evidence else None
    for path, lines in coverage.missed.items() if coverage else ():
        hints += [f"No test executes {path}:{','.join(map(str, lines))}."] if lines else []
    hints += [f"It changes {size} lines of code. Fewer may do."] if size > _LONG_LINES else []
    executed = 1 if report.test.coverage_pct is None else report.test.coverage_pct / 100
    shares = executed, report.convention_score or 0, 1 / (1 + size / _HALVING_LINES)
    fitness = round(0.4 * is_accepted + 0.2 * sum(shares), 3)
    return {"fitness": fitness, "hints": _few([*hints, *report.hints])}


def against(report: Report, rival: Rival) -> dict[str, str]:
    is_better = report.verdict == "accepted" and is_measurable(report.fitness - rival.fitness)
    return {"replaces" if is_better else "outdone_by": rival.run_id}


def _few(hints: Sequence[str]) -> tuple[str, ...]:
    return tuple(clip(hint, 300) for hint in hints[:_MOST_HINTS])
