"""Plain words, consent, follow-ups, uncommitted work, and getting a patch into the checkout."""

import json

import pytest

from ratchet_cli.terminal import consent
from tests.support.repository import BUGGY, FIX, MYPY, PYTEST, TESTS
from tests.support.scripted_model import calls, edit, shell, submit, write

MEND = edit("calc.py", "a - b", "a + b")
HALF_TEST = "from calc import half\n\n\ndef test_half():\n    assert half(8) == 4\n"
HALF = shell("printf '\\n\\ndef half(a):\\n    return a / 2\\n' >>calc.py")
TRIPLE = calls(
    edit("calc.py", "a * 2", "a * 3"),
    edit("tests/test_calc.py", "== 8", "== 12"),
    submit("Make double triple"),
)


def text_of(repo, path="calc.py"):
    return (repo.path / path).read_text()


def test_a_follow_up_has_the_conversation_and_merges_over_the_applied_patch(calc, model):
    model.says(calls(shell("echo $((6*7))!")), calls(MEND, submit()))
    calc.run()
    calc.agent("apply", "fix-add")
    swap = edit("calc.py", "a + b", "b + a")
    model.says(calls(swap, HALF, write("tests/test_half.py", HALF_TEST), submit("Add half")))
    ended = calc.agent("fix", "but also halve", "--json")
    assert (ended.verdict, ended.report["summary"][:9]) == ("accepted", "Add half:")
    assert ("42!" in model.prompt(2), "but also halve" in model.results(2)[-1]) == (True, True)
    assert calc.agent("apply", "fix-add").status == 0
    assert [part in text_of(calc) for part in ("b + a", "def half", "a + b")] == [True, True, False]
    assert calc.agent("replay", "fix-add").stdout.startswith("Identical")


@pytest.mark.parametrize("author", ["agent", "one-shot"])
@pytest.mark.parametrize("how", ["words", "card"])
def test_an_earlier_patch_is_never_accepted_for_a_goal_added_since(calc, model, author, how):
    model.says(FIX)
    assert calc.run(f"--author={author}").verdict == "accepted"
    if how == "card":
        calc.card(goals=["add should add", "also halve"], tests="tests/test_calc.py::test_add")
    for words in (["also halve"] * (how == "words"), []):
        ended = calc.agent("fix", *words, "--json", "--budget=1", f"--author={author}")
        assert (ended.verdict, "also halve" in ended.reasons) == ("needs_review", True)
    assert len(model.requests) == 3


def test_plain_words_keep_their_card_and_their_work_until_consent_comes(calc, model):
    model.says(TRIPLE)
    ended = calc.agent("run", "Make double triple its argument")
    slug = "make-double-triple-its-argument"
    assert (ended.status, f"agent fix --task {slug} --allow-test-changes" in ended.stdout) == (
        1,
        True,
    )
    assert "kind: change" in text_of(calc, f".agent/tasks/{slug}.yaml")
    refused = calc.agent("apply", slug)
    assert (refused.status, "--anyway" in refused.stderr, text_of(calc)) == (1, True, BUGGY)
    assert "still needs review" in calc.agent("apply", slug, "--anyway").stdout
    assert "a * 3" in text_of(calc)
    report = calc.agent("fix", "--allow-test-changes", "--json").report
    assert (report["verdict"], report["commitMessage"]) == ("accepted", "Make double triple")
    assert len(model.requests) == 1


@pytest.mark.parametrize(("answer", "status"), [("y\n", 0), ("n\n", 1), ("", 1)])
def test_consent_is_asked_at_a_terminal(calc, model, monkeypatch, answer, status):
    monkeypatch.setattr(consent, "_is_attended", lambda: True)
    model.says(TRIPLE)
    ended = calc.agent("run", "Make double triple its argument", stdin=answer)
    assert (ended.status, len(model.requests), "+    return a * 3" in ended.stdout) == (
        status,
        1,
        True,
    )
    assert "test_double is rewritten" in ended.stderr.partition("needs your consent")[2]


def test_plain_words_are_enough_for_a_rename(calc, model):
    model.says(calls(shell("sed -i 's/\\bdouble\\b/twice/' calc.py tests/*.py"), submit("Rename")))
    ended = calc.agent("run", "Rename double to twice", "--allow-test-changes", "--json")
    assert ended.verdict == "accepted", ended.reasons


def test_a_card_that_names_an_uncommitted_test_starts_from_the_working_tree(calc, model):
    calc.write({"tests/test_half.py": HALF_TEST, ".env": "KEY=private\n"})
    calc.edit({"calc.py": ("a - b", "a + b")}).card(tests="tests/test_half.py::test_half")
    before = calc.fingerprint()
    model.says(calls(HALF, submit("Add half")))
    ended = calc.run()
    assert (ended.verdict, ended.report["changedFiles"]) == ("accepted", ["calc.py"])
    assert (calc.fingerprint(), "a - b" in ended.patch) == (before, False)
    assert ".env" not in calc.git("ls-tree", "-r", ended.report["branch"])
    assert "left out: .env." in " ".join(ended.report["notes"])
    assert "earlier commit" not in calc.agent("apply", "fix-add").stdout
    again = calc.agent("fix", "--json").report
    assert (again["verdict"], again["baseCommit"]) == ("accepted", ended.report["baseCommit"])


def test_uncommitted_is_asked_for_by_its_flag(calc, model):
    calc.edit({"calc.py": ("a - b", "a - b  # mine")})
    model.says(calls(MEND, submit()))
    assert "+    return a + b  # mine" in calc.run("--uncommitted").patch


def test_apply_merges_with_a_nearby_edit_and_changes_nothing_on_a_conflict(calc, model):
    model.says(calls(MEND, write("NOTES.md", "Mended.\n"), submit()))
    calc.run()
    before = calc.edit({"calc.py": ("a - b", "b - a")}).fingerprint()
    clash = calc.agent("apply", "fix-add")
    assert (clash.status, "conflict with it in calc.py" in clash.stderr) == (1, True)
    assert calc.fingerprint() == before
    calc.write({"calc.py": BUGGY.replace("double(a)", "double(a: int)")})
    assert calc.agent("apply", "fix-add").status == 0
    assert text_of(calc) == BUGGY.replace("double(a)", "double(a: int)").replace("a - b", "a + b")
    assert "already" in calc.agent("apply", "fix-add").stdout
    assert calc.git("diff", "--cached") == ""


def test_the_bases_type_errors_can_be_the_task_and_all_are_owed(repo, model):
    code = 'def one() -> int:\n    return "1"\n\n\ndef two() -> int:\n    return "2"\n'
    files = {"calc.py": BUGGY.replace("a - b", "a + b"), "tests/test_calc.py": TESTS}
    repo.commit({**files, "counts.py": code, "mypy.ini": "[mypy]\n"}).environment(*PYTEST, *MYPY)
    fixes = (edit("counts.py", f"{name}() -> int", f"{name}() -> str") for name in ("one", "two"))
    model.says(*(calls(fix, submit("Correct the return types")) for fix in fixes))
    ended = repo.agent("run", "Fix the type errors", "--json")
    assert (ended.verdict, ended.report["baselineErrors"], ended.errors) == ("accepted", 2, [1, 0])
    assert json.loads(ended.artifact("card.json").read_text())["mend"] == ["types"]


def test_a_rename_does_not_excuse_the_cards_own_test(calc):
    renamed = {
        "calc.py": ("double", "twice"),
        "tests/test_calc.py": (", double", ", twice", " double(", " twice("),
    }
    ended = calc.verify(renamed, "--allow-test-changes")
    assert (ended.verdict, "test_add" in ended.reasons) == ("rejected", True)
