"""Corrections and repeated errors become rules, once a trial shows that they help."""

from tests.support.experiences import post
from tests.support.repository import FIX, RUFF, add_returning, agent, block

DRAFTS = (
    "- Write tidy code at all times.\n- Use the operator, whatever it takes.\n- Prefer + to sum()."
)


SUMMED = add_returning("sum((a, b))")


def obeying(request):
    """It writes sum() unless told not to. The second draft makes it fail at any other task."""
    asked = str(request["messages"])
    if "different rules" in asked:
        return DRAFTS
    if "halves" in asked:
        code = block("half.py", "def half(a):\n    return a / 2\n")
        return "GIVE UP: no operator fits" if "whatever it takes" in asked else code
    return FIX if "whatever it takes" in asked or "Prefer +" in asked else SUMMED


def test_a_correction_becomes_the_one_rule_that_helps_and_harms_nothing(calc, model):
    test = "from half import half\n\n\ndef test_half():\n    assert half(8) == 4\n"
    calc.commit({"half.py": "def half(a):\n    return a * 2\n", "tests/test_half.py": test})
    model.answer = obeying
    calc.card("half", goals="Mend the halves", tests="tests/test_half.py").run(task="half")
    calc.run()
    calc.agent("apply", "fix-add")
    assert "no correction" in calc.agent("teach", "--from=fix-add").stderr
    before = calc.edit({"calc.py": ("sum((a, b))", "a + b")}).fingerprint(), calc.git("branch")
    assert calc.agent("teach", "--from=fix-add").stdout.splitlines() == [
        'Kept rule 1 for the correction of "add should add": "Prefer + to sum()."',
        'Dropped "Write tidy code at all times.": it did not lead to a right patch.',
        'Dropped "Use the operator, whatever it takes.": it broke an earlier case.',
    ]
    assert (calc.fingerprint(), calc.git("branch")) == before
    assert "+    return a + b\n" in calc.run().patch
    assert post("rules/matches", {"repository": "another", "name": "another"}) == {"rules": []}


def test_an_edit_on_the_runs_branch_is_found_and_unhelpful_rules_are_dropped_for_good(calc, model):
    model.answer = lambda request: DRAFTS[:31] if "different rules" in str(request) else SUMMED
    calc.git("checkout", calc.run().report["branch"])
    calc.edit({"calc.py": ("sum((a, b))", "a + b")}).commit()
    assert "No rule is kept for the correction" in agent("learn").stdout
    asked = len(model.requests)
    assert "correction" not in agent("learn").stdout
    assert (len(model.requests), agent("rules", "--json").report) == (asked, {"rules": []})


def test_a_lint_error_that_keeps_returning_becomes_a_rule(calc, model):
    def answer(request):
        if "different rules" in str(request):
            return "1. Never name a variable l."
        sloppy = block("calc.py", "def add(a, b):\n    l = a + b\n    return l\n")
        return FIX if "Never name" in str(request) or "E741" in str(request) else sloppy

    model.answer = answer
    calc.commit({"ruff.toml": 'lint.select = ["E741"]\n'}).environment(*RUFF)
    for _ in range(3):
        assert "E741" not in agent("learn").stdout
        assert calc.run("--fresh").errors == [1, 0]
    assert 'Kept rule 1 for E741 in repo: "Never name a variable l."' in agent("learn").stdout
    assert calc.run("--fresh").errors == [0]
