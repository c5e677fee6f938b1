"""The card's tests that the base does not have: to be written, or mistyped."""

from collections.abc import Iterator

from ratchet.errors import did_you_mean
from ratchet_ecosystems.base.results import concerns, file_of
from ratchet_gates.baseline.measure import Baseline
from ratchet_gates.baseline.sight import require_sight
from ratchet_workspace.task import Task


def explain_absent_tests(task: Task, baseline: Baseline) -> Iterator[str]:
    require_sight(baseline, task.card)
    results = baseline.tests.results
    for selector in task.card.tests:
        if any(concerns([selector], result) for result in results.values()):
            continue
        path, name = file_of(selector), selector.partition("[")[0].partition("::")[2]
        peers = {test if name else file_of(test) for test in results if not name or path in test}
        hint = did_you_mean(selector, peers)
        yield f"The base has no {selector}, so the patch must add it.{hint}"
