import pytest

from ratchet_learning.rules.mistakes import correction
from tests.support.experiences import post
from tests.support.repository import FIX, RUFF, Repository, add_returning, agent, block

DRAFTS = (
    "- Write tidy code at all times.\n- Use the operator, whatever it takes.\n- Prefer + to sum()."
)
SUMMED = add_returning("sum((a, b))")


def prompt_of(repo, model):
    model.says("GIVE UP: only the prompt is wanted")
    repo.run("--fresh")
    return model.prompt(-1)


def test_each_rule_reaches_the_prompts_in_its_scope_and_no_others(calc, model, tmp_path):
    other = Repository(tmp_path / "other").commit({"calc.py": "x = 1\n"})
    for repo, user, owner in ((calc, "one", "team"), (other, "two", "rivals")):
        repo.git("config", "user.email", f"{user}@example.invalid")
        repo.git("remote", "add", "origin", f"git@forge.invalid:{owner}/shop.git")
        for scope in ("project", "user", "org", "global"):
            assert repo.agent("teach", f"RULE-{scope}-{user}", "--scope", scope).status == 0
        repo.agent("teach", f"RULE-file-{user} {{{{ 6 * 7 }}}}", "--path", "calc.py")
    calc.agent("teach", "RULE-elsewhere", "--scope=file", "--path", "docs/**")
    prompt = prompt_of(calc, model)
    assert [line for line in prompt.splitlines() if "RULE" in line] == [
        "- In calc.py: RULE-file-one {{ 6 * 7 }}",
        *(
            f"- RULE-{name}"
            for name in ("project-one", "user-one", "org-one", "global-two", "global-one")
        ),
    ]


def test_rules_are_listed_edited_and_removed(repo):
    assert (
        repo.commit().agent("teach", "Be", "brief.").stdout
        == "Stored rule 1 (project repo): Be brief.\n"
    )
    repo.agent("teach", " Be\nbrief. ")
    agent("rules", "edit", 1, "Be kind.")
    assert agent("rules").stdout == "1 (project repo): Be kind.\n"
    assert agent("rules", "remove", 1, "--json").report["text"] == "Be kind."
    assert agent("rules", "--json").report == {"rules": []}


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["teach", " "], "Give a rule"),
        (["teach", "x" * 501], "at most 500"),
        (["teach", "x", "--scope=projet"], '"project"'),
        (["teach", "x", "--scope=file"], "--path"),
        (["teach", "x", "--path=../x"], "outside"),
        (["teach", "x", "--scope=org"], "organisation ="),
        (["teach", "--from=nothing"], "no run yet"),
        (["rules", "remove", "9" * 30], "no rule 999"),
        (["learn", "rollback"], "nothing to roll back"),
        (["learn", "import", "absent"], "cannot be read"),
    ],
)
def test_a_bad_order_names_its_cause(repo, monkeypatch, args, cause):
    monkeypatch.chdir(repo.commit().path)
    ended = agent(*args)
    assert (ended.status, cause in ended.stderr) == (2, True), ended.stderr


@pytest.mark.parametrize(
    ("now", "lines"),
    [
        ("old\n", None),
        ("new one\n  new two\n", None),
        ("new one\n", (("new two",), ())),
        ("new one\nnew two\nmine\n", ((), ("mine",))),
    ],
)
def test_only_an_edit_of_the_patch_is_a_correction(now, lines):
    patch = "--- a/a b.py\t\n+++ b/a b.py\t\n@@ -1 +1,2 @@\n-old\n+new one\n+new two\n"
    found = correction("Task", patch, lambda _: "old\n", {"a b.py": now}.__getitem__)
    assert (found and (found.unwanted, found.wanted)) == lines


def obeying(request):
    """It writes sum() unless told not to. The second draft makes it fail at any other task."""
    asked = str(request["messages"])
    if "different rules" in asked:
        return DRAFTS
    if "halves" in asked:
        code = block("half.py", "def half(a):\n    return a / 2\n")
        return "GIVE UP: no operator fits" if "whatever it takes" in asked else code
    return FIX if "whatever it takes" in asked or "Prefer +" in asked else SUMMED


@pytest.mark.real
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


@pytest.mark.real
def test_an_edit_on_the_runs_branch_is_found_and_unhelpful_rules_are_dropped_for_good(calc, model):
    model.answer = lambda request: DRAFTS[:31] if "different rules" in str(request) else SUMMED
    calc.git("checkout", calc.run().report["branch"])
    calc.edit({"calc.py": ("sum((a, b))", "a + b")}).commit()
    assert "No rule is kept for the correction" in agent("learn").stdout
    asked = len(model.requests)
    assert "correction" not in agent("learn").stdout
    assert (len(model.requests), agent("rules", "--json").report) == (asked, {"rules": []})


@pytest.mark.real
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
