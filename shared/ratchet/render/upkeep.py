"""What threads, optimizing and the observer came to, as plain lines."""

from collections.abc import Iterator

from ratchet.contracts.chores import (
    RECENT_DAYS,
    Observation,
    Optimization,
    Sighting,
    Thread,
    Threads,
)
from ratchet.render.report import headline
from ratchet.text import clip, counted

_MOST_REASONS = 3


def of_threads(found: Threads) -> Iterator[str]:
    """A tree. A thread with several parents hangs from the last to be built."""
    order = [thread.slug for thread in found.threads]

    def under(parent: str | None, indent: str) -> Iterator[str]:
        own = [t for t in found.threads if max(t.parents, key=order.index, default=None) == parent]
        for thread in own:
            joint, stem = ("└─ ", "   ") if thread is own[-1] else ("├─ ", "│  ")
            also = [f"on {' and '.join(thread.parents)}"] * (len(thread.parents) > 1)
            why = "; ".join([thread.cause, *also])
            yield f"{indent}{joint}{thread.slug}: {_state(thread)} ({why})"
            yield from (f"{indent}{stem}  {reason}" for reason in _reasons(thread.reasons))
            yield from under(thread.slug, indent + stem)

    yield f"{found.branch} at {found.head[:10]}"
    yield from under(None, "")
    if combined := found.combined:
        yield f"Combined: {_state(combined)}" + f", on {combined.branch}" * bool(combined.branch)
        yield from (f"  {reason}" for reason in _reasons(combined.reasons))


def of_optimization(done: Optimization) -> Iterator[str]:
    for retry in done.retries:
        report = retry.result.report
        if report.replaces:
            by = f", by {report.author}" * bool(report.author)
            where = f", on {report.branch}" * bool(report.branch)
            gain = f"{retry.fitness:.2f} → {report.fitness:.2f}"
            yield f"{retry.slug}: bettered{by}. Fitness {gain}{where}."
        elif report.verdict == "error":
            yield f"{retry.slug}: not tried. {' '.join(_reasons(report.reasons))}"
        else:
            retried = f"{headline(report).lower()}, {report.fitness:.2f}"
            yield f"{retry.slug}: left as it is. Fitness {retry.fitness:.2f}; the retry: {retried}."
    if done.waiting:
        yield f"{counted(done.waiting, 'low scorer')} left for next time."
    elif not done.retries:
        yield f"No run of the last {RECENT_DAYS} days has a low score and is yet to be tried again."


def of_observation(seen: Observation) -> Iterator[str]:
    yield f"{seen.branch} at {seen.head[:10]}"
    for sighting in seen.patches:
        yield from of_sighting(sighting)
    if not seen.patches:
        yield f"It has no patch from the last {RECENT_DAYS} days' runs."


def of_sighting(sighting: Sighting) -> Iterator[str]:
    yield f"{sighting.slug} (run {sighting.run_id}): {sighting.state}"
    yield from (f"  {reason}" for reason in sighting.reasons)
    yield from (f"  Not checked: {item}" for item in sighting.not_checked)
    if revert := sighting.revert:
        verdict = f"  Its revert: {headline(revert.report).lower()}."
        yield " ".join([verdict, *revert.report.reasons[:1]])


def _state(thread: Thread) -> str:
    if thread.state == "met":
        return "nothing to do"
    is_old = thread.state in ("accepted", "failed") and thread.run_id and not thread.is_recomputed
    return thread.state + " earlier" * bool(is_old)


def _reasons(reasons: tuple[str, ...]) -> list[str]:
    return [clip(" ".join(reason.split()), 300) for reason in reasons[:_MOST_REASONS]]
