"""Which tests to run beside a slow suite, so that a wrong patch is found out sooner."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from ratchet_ecosystems.base.results import Result, SuiteRun, concerns
from ratchet_repo.graph.index import Graph
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.structure import functions_in

QUICK_SUITE_SECONDS = 10  # Then starting the runner again costs more than it saves.
_SHARE = 0.15  # Of the suite's time. On one core, a right patch pays this on top.


def first_tests(
    before: SuiteRun, required: Sequence[str], graph: Graph, state: Snapshot
) -> list[Result]:
    """The card's tests, those named after the changed code, and then the nearest that import it."""
    if before.seconds < QUICK_SUITE_SECONDS:
        return []
    chosen = {r.id: r for r in before.results.values() if concerns(required, r)}
    room = _SHARE * before.seconds - sum(result.seconds for result in chosen.values())
    rank = {path: number for number, path in enumerate(graph.impacted_tests(state.changes))}
    near = sorted(
        (r for r in before.having("passed") if r.path in rank), key=lambda r: rank[r.path]
    )
    lines = {path: state.changed_lines(path) for path in state.edited}
    named = namesakes(state, lines, (result.id for result in near))
    by_file: dict[str, list[Result]] = {}
    for result in near:
        by_file.setdefault(result.path, []).append(result)
    for group in (*([result] for result in near if result.id in named), *by_file.values()):
        more = {result.id: result for result in group if result.id not in chosen}
        if (seconds := sum(result.seconds for result in more.values())) <= room:
            chosen, room = chosen | more, room - seconds
    return list(chosen.values()) if len(chosen) < len(before.results) else []


def namesakes(
    state: Snapshot, lines: Mapping[str, Collection[int]], tests: Iterable[str]
) -> set[str]:
    """The tests that are named after a function or class which holds one of these lines."""
    names = {
        _squashed(unit.qualified.partition(".")[0])
        for path, numbers in lines.items()
        for unit in functions_in(state, path)
        if any(number - 1 in unit.lines for number in numbers)
    }
    return {test for test in tests if any(name in _squashed(test) for name in names)}


def _squashed(name: str) -> str:
    return name.replace("_", "").lower()
