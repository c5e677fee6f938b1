"""The rules that every repair keeps to. test_patchers.py has each patcher."""

from tests.support.repairs import repaired
from tests.support.repository import BUGGY, PYTEST, TESTS

FIXED = BUGGY.replace("a - b", "a + b")


def with_code(repo, code):
    return repo.commit({"calc.py": code, "tests/test_calc.py": TESTS}).environment(*PYTEST)


def test_faults_that_hide_one_another_on_the_base_are_mended_in_turn(repo):
    code = "def add(a, b)\r\n    total = math.fsum([a, b])\r\n    return totl\r\n\r\n\r\ndouble = abs\r\n"
    done = repaired(with_code(repo, code), tests="tests/test_calc.py::test_add")
    assert done.edits == (
        "calc.py:1: added a colon",
        "calc.py: added `import math`",
        "calc.py:6: changed totl to total",
    )
    assert not done.errors
    right = code.replace("b)\r", "b):\r", 1).replace("totl", "total")
    assert done.after.state.read("calc.py").decode() == f"import math\r\n\r\n\r\n{right}"


def test_a_failed_assertion_costs_nothing(calc, home):
    done = repaired(calc, tests="tests/test_calc.py")
    assert done.is_untouched
    assert (done.gate_runs, done.said) == (0, [])
    assert not list(home.glob("cache/graph*"))


def test_an_edit_that_the_gates_find_no_better_does_not_stay(repo):
    code = BUGGY.replace("return a - b", "total = a - b\n    return totl")
    done = repaired(with_code(repo, code), tests="tests/test_calc.py")
    assert (done.is_untouched, done.gate_runs) == (True, 1)


def test_a_file_outside_the_cards_paths_is_not_repaired(repo):
    repo = with_code(repo, FIXED.replace("b):", "b)"))
    done = repaired(repo, tests="tests/test_calc.py", allowed_paths="other.py")
    assert (done.is_untouched, done.gate_runs) == (True, 0)
