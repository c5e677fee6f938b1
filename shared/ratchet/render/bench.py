"""What a bench came to, in words."""

from collections.abc import Iterator

from ratchet.contracts.benches import BenchResult, Score
from ratchet.text import clip, counted

_MOST_ERRORS = 3


def cells(score: Score) -> dict[str, str]:
    usage, share = score.usage, score.share
    return {
        "suite": score.suite,
        "model": score.model,
        "solved": f"{score.solved} of {score.graded}" if share else "not graded",
        "95% interval": f"{share.low:.0%} to {share.high:.0%}" if share else "",
        "accepted": str(score.accepted),
        "falsely": str(score.falsely_accepted) if share else "",
        "attempts": str(score.attempts),
        "tokens": f"{usage.prompt_tokens + usage.completion_tokens:,}",
        "cost": "unknown" if usage.cost_usd is None else f"${usage.cost_usd:.2f}",
        "time": f"{score.seconds:,.0f} s",
    }


def troubles(result: BenchResult) -> Iterator[str]:
    """What a person should hear of."""
    yield from result.regressions
    errors = [row for row in result.rows if row.verdict == "error" and row.suite != "history"]
    for row in errors[:_MOST_ERRORS]:
        yield f"{row.task} did not run with {row.model}: {clip(' '.join(row.reason.split()), 300)}"
    if len(errors) > _MOST_ERRORS:
        yield f"{counted(len(errors) - _MOST_ERRORS, 'more task')} did not run."
    if not result.is_finished:
        yield f"It is not finished. Continue with: agent bench --resume {result.name}"
