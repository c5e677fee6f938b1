import pytest

from tests.support.experiences import rows
from tests.support.planting import ANTHROPIC
from tests.support.repository import FIX

LEDGER = "from calc import add\n\n\ndef test_balance():\n    assert add(5, 5) == 0\n"
HANG = "from calc import add\n\n\ndef test_drain():\n    while add(1, 1):\n        pass\n"


@pytest.fixture
def merged(calc, model):
    model.says(FIX)
    report = calc.commit().run().report
    assert "It has no patch" in calc.agent("observe").stdout
    calc.git("merge", "--squash", report["branch"])
    return calc.commit()


def observe(repo):
    before = repo.git("for-each-ref"), repo.fingerprint()
    ended = repo.agent("observe", "--json")
    assert (repo.git("for-each-ref"), repo.fingerprint()) == before
    (patch,) = ended.report["patches"]
    assert ended.status == (patch["state"] == "regressed")
    return patch


def reward(home):
    return rows(home, "SELECT reward FROM runs WHERE decision IS NOT 'rejected'")[0][0]


def test_a_regression_lowers_the_reward_retires_the_fix_and_has_a_verified_revert(
    merged, model, home
):
    before = reward(home)
    assert (observe(merged)["state"], reward(home)) == ("held", before)
    patch = observe(merged.commit({"tests/test_ledger.py": LEDGER}))
    blame = "tests/test_ledger.py::test_balance fails, and passes without the patch."
    assert (patch["state"], patch["reasons"]) == ("regressed", [blame])
    assert (patch["revert"]["report"]["verdict"], reward(home) < before) == ("accepted", True)

    assert merged.agent("apply", "revert-fix-add").status == 0
    assert observe(merged.edit({"tests/test_ledger.py": None}).commit())["state"] == "reverted"
    merged.run()
    assert len(model.requests) == 2  # The fix is no longer remembered.


@pytest.mark.quick
def test_a_revert_lowers_the_reward(merged, home):
    before = reward(home)
    merged.git("revert", "--no-edit", "HEAD")
    assert (observe(merged)["state"], reward(home) < before) == ("reverted", True)


def test_evidence_that_no_longer_holds_is_a_regression(merged):
    patch = observe(merged.edit({"calc.py": ("a + b", "a + b + 1")}).commit())
    assert patch["reasons"] == ["tests/test_calc.py::test_add proved the patch, and now fails."]


def test_a_hang_is_a_regression(merged, monkeypatch):
    monkeypatch.setenv("AGENT_TEST_TIMEOUT", "2")
    assert "test_drain hangs" in observe(merged.commit({"tests/test_x.py": HANG}))["reasons"][0]


def test_others_failures_and_secrets_are_not_blamed_on_the_patch(merged):
    files = {"tests/test_x.py": "def test_x():\n    assert 0\n", "k.py": f'KEY = "{ANTHROPIC}"\n'}
    assert observe(merged.commit(files))["state"] == "held"
