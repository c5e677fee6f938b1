"""Which tests to run before a slow suite, so that a wrong patch is found out sooner."""

from collections.abc import Collection, Sequence

from ratchet_ecosystems.base.results import Result, SuiteRun, concerns
from ratchet_repo.graph.index import Graph

_QUICK_SUITE_SECONDS = 10
_SHARE = 0.15  # Of the suite's time. A right patch pays this on top.


def first_tests(
    before: SuiteRun, required: Sequence[str], graph: Graph, changed: Collection[str]
) -> list[Result]:
    """The card's tests, then those that import the changed files, the nearest first."""
    if before.seconds < _QUICK_SUITE_SECONDS:
        return []
    chosen = [result for result in before.results.values() if concerns(required, result)]
    room = _SHARE * before.seconds - sum(result.seconds for result in chosen)
    rank = {path: number for number, path in enumerate(graph.impacted_tests(changed))}
    near = [r for r in before.having("passed") if r.path in rank and not concerns(required, r)]
    by_file: dict[str, list[Result]] = {}
    for result in sorted(near, key=lambda result: rank[result.path]):
        by_file.setdefault(result.path, []).append(result)
    for results in by_file.values():  # Whole files, as their tests may lean on one another.
        if (seconds := sum(result.seconds for result in results)) <= room:
            chosen, room = chosen + results, room - seconds
    return chosen if len(chosen) < len(before.results) else []
