"""A bench's scores, its regressions, and one bench against another."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import NormalDist, fmean, quantiles
from typing import get_args

from ratchet.contracts.benches import Bench, BenchResult, Cause, Estimate, Row, Score, Suite
from ratchet.contracts.judging import Verdict
from ratchet.contracts.usage import Usage
from ratchet.text import clip

Pairs = Sequence[tuple[Row, Row]]
_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 2000
_OUTCOMES: dict[str, Callable[[Row], bool]] = {
    "solved": lambda row: bool(row.solved),
    "falselyAccepted": lambda row: row.is_falsely_accepted,
}
_AMOUNTS: dict[str, Callable[[Row], float | None]] = {
    "attempts": lambda row: row.attempts,
    "tokens": lambda row: row.usage.prompt_tokens + row.usage.completion_tokens,
    "costUsd": lambda row: row.usage.cost_usd,
    "seconds": lambda row: row.seconds,
}


def result_of(bench: Bench, baseline: Bench | None) -> BenchResult:
    then = {row.key: row for row in baseline.rows if row.solved is not None} if baseline else {}
    graded = [row for row in bench.rows if row.key in then and row.solved is not None]
    return BenchResult(
        name=bench.name,
        is_finished=bench.is_finished,
        scores=tuple(_score(*key, rows) for key, rows in _groups(bench.rows).items()),
        rows=bench.rows,
        baseline=baseline.name if baseline else None,
        compared=len(graded),
        causes=_causes(bench.rows),
        regressions=tuple(
            f"{suite}, {model}: {regression}"
            for (suite, model), rows in _groups(graded).items()
            for regression in _regressions(
                [(then[row.key], row) for row in rows], baseline.tolerance if baseline else 0
            )
        ),
    )


def _causes(rows: Sequence[Row]) -> tuple[Cause, ...]:
    found = defaultdict(list)
    for row in (row for row in rows if row.suite == "history"):
        found[row.verdict, next(iter(row.causes), "other")].append(row.task)
    causes = (Cause(verdict=v, cause=cause, tasks=tuple(ids)) for (v, cause), ids in found.items())
    return tuple(sorted(causes, key=lambda c: (get_args(Verdict).index(c.verdict), -len(c.tasks))))


def differences(pairs: Pairs) -> dict[str, Estimate]:
    found = {}
    if graded := [pair for pair in pairs if all(row.solved is not None for row in pair)]:
        for name, outcome in _OUTCOMES.items():
            found[name] = paired_share([outcome(b) - outcome(a) for a, b in graded])
    for name, amount in _AMOUNTS.items():
        amounts = [(amount(a), amount(b)) for a, b in pairs]
        changes = [b - a for a, b in amounts if a is not None and b is not None]
        if len(changes) == len(pairs):
            found[name] = resampled_mean(changes)
    return found


def share(count: int, total: int) -> Estimate:
    """Wilson's interval, which holds at none and at all."""
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return _estimate(count / total, max(centre - reach, 0), min(centre + reach, 1))


def paired_share(changes: Sequence[int]) -> Estimate:
    """Agresti and Min's interval: Wald's, with half a task added to each of the four outcomes."""
    won, lost, total = changes.count(1) + 0.5, changes.count(-1) + 0.5, len(changes) + 2
    centre = (won - lost) / total
    reach = _Z * math.sqrt(won + lost - (won - lost) ** 2 / total) / total
    return _estimate(fmean(changes), max(centre - reach, -1), min(centre + reach, 1))


def resampled_mean(values: Sequence[float]) -> Estimate:
    chance = random.Random(0)
    means = [fmean(chance.choices(values, k=len(values))) for _ in range(_RESAMPLES)]
    low, *_, high = quantiles(means, n=40)
    return _estimate(fmean(values), low, high)


def _estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=round(value, 6), low=round(low, 6), high=round(high, 6))


def _groups(rows: Iterable[Row]) -> dict[tuple[Suite, str], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        if row.verdict != "error":
            groups[row.suite, row.model].append(row)
    return groups


def _score(suite: Suite, model: str, rows: Sequence[Row]) -> Score:
    graded = [row.solved for row in rows if row.solved is not None]
    return Score(
        suite=suite,
        model=model,
        tasks=len(rows),
        graded=len(graded),
        solved=sum(graded),
        share=share(sum(graded), len(graded)) if graded else None,
        accepted=sum(row.verdict == "accepted" for row in rows),
        falsely_accepted=sum(row.is_falsely_accepted for row in rows),
        attempts=sum(row.attempts for row in rows),
        usage=sum((row.usage for row in rows), Usage()),
        seconds=round(sum(row.seconds for row in rows), 1),
    )


def _regressions(pairs: Pairs, tolerance: int) -> Iterator[str]:
    before, now = (sum(bool(pair[side].solved) for pair in pairs) for side in (0, 1))
    if before - now > tolerance:
        lost = ", ".join(new.task for old, new in pairs if old.solved and not new.solved)
        yield f"{now} of {len(pairs)} solved, down from {before}. Lost: {clip(lost, 300)}."
    fooled = [new.task for old, new in pairs if new.is_falsely_accepted > old.is_falsely_accepted]
    if fooled:
        yield f"a wrong patch is now accepted for {clip(', '.join(fooled), 300)}."
