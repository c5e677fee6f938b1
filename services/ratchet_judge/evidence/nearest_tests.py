"""The test files to run again and again, where the whole suite would take too long."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ratchet_ecosystems.base.results import is_about_one_test
from ratchet_judge.evidence.changed import find_graph
from ratchet_judge.evidence.protocol import Change
from ratchet_repo.syntax.languages import family_of

_SECONDS_TO_START = 3  # For a runner, however few files it has.
_MOST_SECONDS_TO_LOAD = 0.7  # For each file.


class Nearest(NamedTuple):
    """The nearest first."""

    files: list[str]
    are_all: bool  # That can reach the code.


async def nearest_tests(
    change: Change, paths: Collection[str], names: Collection[str], seconds: float
) -> Nearest:
    """The patch's own, then those that mention these names, then those that import the files."""
    graph, suite = await change.once(find_graph), change.gates.baseline.tests
    costs, families = defaultdict[str, float](float), set(map(family_of, paths))
    for result in change.inspection.tests.having("passed"):
        if family_of(result.path) in families and is_about_one_test(result.id):
            costs[result.path] += result.seconds
    loading = max(0, suite.seconds - sum(costs.values()) - _SECONDS_TO_START) / max(1, len(costs))
    loading = min(loading, _MOST_SECONDS_TO_LOAD)
    reaching = [path for path in graph.users_of(paths) if path in costs]
    ranked = reaching + [path for path in costs if path not in reaching]

    def distance(path: str) -> tuple[bool, bool]:
        mentions = graph.files[path].references if path in graph.files else frozenset()
        return path not in change.state.changes, mentions.isdisjoint(names)

    files: list[str] = []
    for path in sorted(ranked, key=distance):
        is_own = path in change.state.changes
        if is_own or not files or costs[path] + loading <= seconds:
            files.append(path)
            seconds -= costs[path] + loading
    return Nearest(files, set(reaching or costs) <= set(files))
