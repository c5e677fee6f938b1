import pytest

from tests.support.repository import BUGGY, TESTS, block

pytestmark = pytest.mark.usefixtures("one_shot")

TRIPLE = block("calc.py", "def triple(a):\n    return a * 3\n")


def written(**checks):
    functions = (f"\n\ndef test_{name}():\n    assert {check}\n" for name, check in checks.items())
    return block("tests/test_triple.py", "import calc\n" + "".join(functions))


GOOD = written(two="calc.triple(2) == 6")


@pytest.fixture
def green(calc):
    return calc.commit({"calc.py": BUGGY.replace("a - b", "a + b")}).card(goals="Add triple")


@pytest.mark.quick
def test_the_test_is_written_first_and_its_failure_guides_the_change(green, model):
    model.says(GOOD, TRIPLE)
    report = green.run().report
    assert "checks a property over many inputs" in model.prompt(0)
    assert "has no attribute 'triple'" in model.prompt(1)
    assert (report["verdict"], len(report["attempts"]), report["baselineErrors"]) == (
        "accepted",
        1,
        1,
    )
    assert report["test"]["proving"] == ["tests/test_triple.py::test_two"]


@pytest.mark.parametrize(
    ("check", "complaint"),
    [
        ("calc.double(2) == 4", "must fail without the change"),
        ("triple(2) == 6", "wrong reason"),
        ("calc.Multiplier().of(2) == 6", "wrong reason"),
    ],
)
def test_a_test_that_does_not_fail_for_the_right_reason_is_sent_back(
    green, model, check, complaint
):
    model.says(written(two=check), GOOD, "GIVE UP: enough")
    ended = green.run()
    assert complaint in model.prompt(1)
    assert ("calc.triple(2)" in ended.patch, check in ended.patch.replace("calc.triple", "")) == (
        True,
        False,
    )


def test_a_test_that_no_attempt_passes_is_dropped_and_reported(green, model):
    model.says(written(wrong="calc.triple(2) == 7", two="calc.triple(2) == 6"), TRIPLE)
    ended = green.run("--budget=2")
    dropped = ended.report["test"]["dropped"]
    assert (ended.verdict, dropped) == ("accepted", ["tests/test_triple.py::test_wrong"])
    assert ("test_wrong" in ended.patch, "test_two" in ended.patch) == (False, True)


def test_with_every_test_dropped_nothing_proves_the_change(green, model):
    model.says(written(wrong="calc.triple(2) == 7"), TRIPLE)
    ended = green.run("--budget=1")
    assert (ended.verdict, ended.report["changedFiles"]) == ("needs_review", ["calc.py"])


def test_a_model_cannot_finish_by_weakening_its_own_test(green, model):
    model.says(GOOD, written(two="calc"))
    ended = green.run("--budget=1")
    assert (ended.verdict, "holds only tests" in ended.reasons) == ("rejected", True)


def test_a_test_that_contradicts_the_card_is_put_to_a_person(green, model):
    model.says("CONFLICT: test_double wants 8, and the card wants 12")
    ended = green.card(goals="double should treble").run()
    assert (ended.status, len(model.requests), ended.patch) == (1, 1, "")
    assert "Which is right?" in ended.reasons
    assert "test_double wants 8" in ended.reasons


def test_an_old_test_that_every_attempt_breaks_is_put_to_a_person(green, model):
    model.says(*(block("calc.py", f"def double(a):\n    return {x}\n") for x in ("a * 3", "3 * a")))
    ended = green.card(goals="double should treble").run("--budget=2")
    assert "Every attempt breaks tests/test_calc.py::test_double" in ended.reasons


def test_many_failures_are_shown_one_cause_at_a_time(calc, model):
    many = "import calc, pytest\n@pytest.mark.parametrize('n', range(15))\ndef test_n(n): calc.half(n)\n"
    calc.commit({"tests/test_calc.py": TESTS, "tests/test_half.py": many}).card(tests="tests")
    model.says("GIVE UP: enough")
    calc.run()
    errors = model.prompt(0).partition("# Errors")[2]
    assert ("test_half.py" in errors, "test_add" in errors) == (True, False)
    assert "Work on these first. 13 more wait" in errors
