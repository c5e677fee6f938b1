import pytest

from tests.support.repository import FIX, TESTS

RENAMED = {"calc.py": ("add(a, b):\n    return a - b", "add(x, y):\n    return x - y")}


@pytest.fixture
def first(calc, model):
    model.says(FIX)
    ended = calc.run()
    model.requests.clear()
    return ended


def rebase(repo, *flags):
    return repo.agent("rebase", "fix-add", "--json", *flags)


def test_a_patch_that_still_fits_is_proven_again_with_no_model(calc, first, model):
    ended = rebase(calc.edit({"calc.py": ("a * 2", "2 * a")}).commit())
    assert (ended.verdict, model.requests) == ("accepted", [])
    assert ended.report["baseCommit"] == calc.head
    assert ended.report["rebases"] == first.report["runId"]
    assert calc.agent("apply", "fix-add").status == 0
    assert "already" in calc.commit().agent("rebase", "fix-add").stderr


def test_a_patch_that_fits_but_breaks_the_new_base_is_rejected(calc, first):
    more = "\n\ndef test_zero():\n    assert add(1, 1) == 0\n"
    ended = rebase(calc.commit({"tests/test_calc.py": TESTS + more}))
    assert (ended.verdict, "test_zero" in ended.reasons) == ("rejected", True)


@pytest.mark.quick
def test_the_fixer_resolves_the_conflict_and_can_change_nothing_else(calc, first, model):
    wider = "calc.py\n```python\ndef add(x, y):\n    return x * y\n```"
    model.says(wider, "```python\ndef add(x, y):\n    return x + y\n```")
    ended = rebase(calc.edit(RENAMED).commit())
    assert (ended.verdict, ended.errors) == ("accepted", [1, 0])
    changes = [line for line in ended.patch.splitlines() if line.startswith(("+ ", "- "))]
    assert changes == ["-    return x - y", "+    return x + y"]
    assert all(text in model.prompt(0) for text in ("a - b", "a + b", "x - y"))
    assert "test_add" in model.prompt(1)


@pytest.mark.parametrize(
    ("edits", "reason"),
    [(RENAMED, "The conflicts are in calc.py"), ({"calc.py": b"\0"}, "calc.py")],
)
def test_an_unresolved_conflict_is_reported_with_the_patch_intact(
    calc, first, model, edits, reason
):
    model.says("GIVE UP: they disagree")
    patch, branch = first.patch, calc.git("rev-parse", first.report["branch"])
    ended = rebase(calc.edit(edits).commit())
    assert (ended.status, reason in ended.reasons) == (1, True), ended.reasons
    assert (first.patch, calc.git("rev-parse", first.report["branch"])) == (patch, branch)
