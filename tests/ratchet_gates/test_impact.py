"""Which tests run first."""

from ratchet_ecosystems.base.results import Result, SuiteRun
from ratchet_gates.testing.impact import first_tests
from ratchet_repo.graph.index import Graph
from tests.support.snapshots import snapshot_of


def test_before_a_slow_suite_come_the_cards_tests_and_the_nearest_that_fit(tmp_path):
    imports = {"near": "a", "slow": "a", "far": "b", "apart": "json", "card": "json"}
    files = {f"test_{name}.py": f"import {to}\ndef test(): ...\n" for name, to in imports.items()}
    graph = Graph(
        snapshot_of(tmp_path / "repo", files | {"a.py": "", "b.py": "import a"}), tmp_path
    )
    results = [
        Result(f"{path}::test", "passed", seconds=50 if "slow" in path else 1) for path in files
    ]
    state = graph.snapshot.updated({"a.py": b"x = 1\n"})
    chosen = first_tests(SuiteRun.of(results, 54), ["test_card.py"], graph, state)
    assert [result.path for result in chosen] == ["test_card.py", "test_near.py", "test_far.py"]
    assert not first_tests(SuiteRun.of(results, 1), ["test_card.py"], graph, state)
