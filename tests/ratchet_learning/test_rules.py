import pytest

from ratchet_learning.rules.mistakes import correction
from tests.support.repository import Repository, agent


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
