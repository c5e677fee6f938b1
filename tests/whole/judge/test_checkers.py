"""ruff and mypy, for real, against the baseline."""

import pytest

from tests.support.repository import BUGGY, FIX, MYPY, PYTEST, RUFF, TESTS, block

LINT = '[tool.ruff]\nfix = true\n[tool.ruff.lint]\nselect = ["F", "I", "E711"]\n'


@pytest.fixture
def project(repo):
    def make(code, settings, *tools):
        repo.commit({"calc.py": code, "tests/test_calc.py": TESTS, "pyproject.toml": settings})
        return repo.environment(*PYTEST, *tools).card(tests="tests/test_calc.py")

    return make


def test_an_old_lint_error_may_move_but_an_identical_new_one_blocks(project, model):
    repo = project(BUGGY + "\n\nODD = add == None\n", LINT, *RUFF)
    twin = block("calc.py", "def add(a, b):\n    assert not a == None\n    return a + b\n")
    model.says(twin)
    errors = repo.run("--budget=1").report["lintErrors"]
    assert [(error["rule"], error["path"], error["line"]) for error in errors] == [
        ("E711", "calc.py", 2)
    ]
    model.says(block("calc.py", "def add(a, b):\n    total = a + b\n    return total\n"))
    assert repo.run("--budget=1").verdict == "accepted"


@pytest.mark.parametrize("formatting", ["", "[tool.ruff.format]\n"])
def test_only_the_changed_lines_are_polished_and_at_no_cost(project, model, formatting):
    ugly = "def add(a, b):\n    a  =  a\n    return a - b\n\n\ndef double( a ):\n    return a*2\n"
    repo = project(ugly, LINT + formatting, *RUFF)
    model.says(block("calc.py", "import os\n\ndef add(a, b):\n    a  =  a\n    return a+b\n"))
    ended = repo.run()
    assert (ended.verdict, len(model.requests)) == ("accepted", 1)
    assert repo.git("show", "agent/fix-add:calc.py").lstrip() == ugly.replace("a - b", "a + b")


def test_a_new_type_error_blocks_and_goes_to_the_fixer(project, model):
    repo = project(BUGGY + '\n\nOLD: int = ""\n', '[tool.mypy]\nfiles = ["calc.py"]\n', *MYPY)
    typed = "def add(a: int, b: int) -> {}:\n    return a + b\n"
    model.says(block("calc.py", typed.format("str")), block("calc.py", typed.format("int")))
    ended = repo.run()
    assert (ended.verdict, ended.errors) == ("accepted", [1, 0])
    assert "calc.py:2: return-value Incompatible return value type" in model.prompt(1)
    assert "types" in ended.report["checked"]


def test_a_tool_that_is_missing_or_broken_is_listed_as_not_checked(project, model):
    repo = project(BUGGY, "[tool.mypy]\n[tool.ruff]\nnonsense = 1\n", *RUFF)
    model.says(FIX)
    report = repo.run().report
    assert report["verdict"] == "accepted"
    assert not {"lint", "types"} & set(report["checked"])
    assert report["notChecked"][0].startswith("ruff: it fails on the base")
    assert report["notChecked"][1] == "mypy: configured, but not installed"


@pytest.mark.quick
def test_a_syntax_error_is_reported_with_its_line(calc, model):
    model.says("calc.py\n<<<<<<< SEARCH\na - b\n=======\na +\n>>>>>>> REPLACE")
    ended = calc.run("--budget=1")
    assert (ended.verdict, ended.report["compiled"]) == ("rejected", False)
    assert "calc.py:2: syntax" in ended.reasons


@pytest.mark.quick
@pytest.mark.parametrize("loose", [["a.py"], ["a.py", "b.py"]])
def test_a_formatter_binds_only_a_project_that_keeps_to_it(project, loose):
    repo = project(BUGGY, "[tool.ruff.format]\n", *RUFF).commit(dict.fromkeys(loose, "X=1\n"))
    report = repo.verify({"calc.py": ("a - b", "a+b")}).report
    waivers = [item for item in report["notChecked"] if "it would change calc.py" in item]
    if len(loose) == 1:
        assert (report["reasons"], waivers) == (["calc.py: is not formatted"], [])
    else:
        assert (report["verdict"], len(waivers)) == ("accepted", 1)
