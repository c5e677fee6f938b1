import pytest

from tests.support.repository import BUGGY, TESTS

FIXED = BUGGY.replace("a - b", "a+b")


def patch_of(repo, files):
    """The working tree keeps the change, as it does when an IDE's agent has made it."""
    repo.write(files).git("add", "--intent-to-add", ".")
    return repo.git("diff", "HEAD", "--", ":!.agent")


def verify(repo, patch):
    return repo.agent("verify", "--task=fix-add", "--patch=-", "--json", stdin=patch)


@pytest.mark.quick
def test_a_patch_is_judged_as_it_is_with_no_model_and_no_branch(calc, model, monkeypatch):
    monkeypatch.setenv("AGENT_JUDGE_MODEL", "openai/judge")
    test = "import os\n\ndef test_tool():\n    assert os.system('./tool') == 0\n"
    calc.write({"tool": "#!/bin/sh\n", "tests/test_tool.py": test})
    (calc.path / "tool").chmod(0o755)
    patch = patch_of(
        calc.card(tests=["tests/test_calc.py", "tests/test_tool.py"]), {"calc.py": FIXED}
    )
    before = calc.fingerprint()
    ended = verify(calc, patch)
    assert (ended.status, ended.verdict, ended.report["branch"]) == (0, "accepted", None)
    assert (ended.patch, model.requests, calc.fingerprint()) == (patch, [], before)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"calc.py": FIXED.replace("* 2", "* 3")}, "test_double"),
        ({"tests/test_calc.py": TESTS.replace("== 5", "== -1")}, "test_add"),
    ],
)
@pytest.mark.quick
def test_a_patch_that_breaks_or_rewrites_a_test_is_rejected(calc, files, reason):
    ended = verify(calc, patch_of(calc, files))
    assert (ended.status, ended.verdict, reason in ended.reasons) == (1, "rejected", True)


def test_a_patch_as_powershell_saves_it_reads_like_a_clean_one(calc, tmp_path):
    file = tmp_path / "change.patch"
    file.write_bytes(patch_of(calc, {"calc.py": FIXED}).replace("\n", "\r\n").encode("utf-16"))
    assert calc.agent("verify", "--task=fix-add", "--patch", file).status == 0


@pytest.mark.quick
def test_a_patch_that_cannot_be_judged_is_bad_input(calc):
    stale = patch_of(calc, {"calc.py": FIXED}).replace("a - b", "a / b")
    causes = {
        "": "empty",
        "Hello": "does not apply",
        stale: "calc.py",
    }
    for patch, cause in causes.items():
        ended = verify(calc, patch)
        assert (ended.status, cause in ended.reasons) == (2, True), ended.reasons


def test_settings_that_a_branch_adds_have_no_say_in_its_own_verdict(repo):
    repo.commit({"calc.py": BUGGY, "tests/test_calc.py": TESTS}).git("checkout", "-b", "topic")
    lenient = {".agent/config.toml": '[packages."."]\ntools = []\n'}
    repo.edit({"calc.py": ("a * 2", "a * 3")}).commit(lenient)
    ended = repo.agent("verify", "--base", "main", "--json")
    assert (ended.verdict, "test_double" in ended.reasons) == ("rejected", True)
