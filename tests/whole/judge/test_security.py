import pytest

from tests.support.planting import PASSWORD
from tests.support.repository import FIX, FIXED, add_returning


@pytest.mark.quick
def test_a_verified_patch_with_a_secret_is_rejected_and_only_its_patch_file_shows_it(calc):
    with calc.edited({"calc.py": ("a - b", f'a + b\n\n\nPASSWORD = "{PASSWORD}"')}) as patch:
        pass
    calc.write({".agent/config.toml": 'security_ignore = ["secrets"]'})  # Not committed.
    ended = calc.agent("verify", "--task=fix-add", "--patch=-", stdin=patch)
    assert ended.status == 1 and "calc.py:5: secrets/hard-coded-credential" in ended.stdout
    assert (
        '+PASSWORD = "[redacted]"' in ended.stdout and PASSWORD not in ended.stdout + ended.stderr
    )
    files = list(calc.path.glob(".agent/artifacts/*/*/*"))
    (showing,) = [file for file in files if PASSWORD in file.read_text()]
    assert showing.name == "diffs.patch"
    calc.git("apply", "--check", showing)


def test_the_fixer_is_told_of_a_finding_and_mends_it(calc, model):
    model.says(add_returning('eval(f"{a} + {b}")'), FIX)
    ended = calc.run()
    assert (ended.verdict, ended.errors) == ("accepted", [1, 0])
    assert "calc.py:2: static/B307" in model.prompt(1)
    assert ("security" in ended.report["checked"], ended.report["scores"]["security"]) == (True, 1)


def test_a_bump_needs_review_until_the_databases_answer(calc, request):
    calc.commit({"requirements.txt": "six==1.16.0\n"})
    bump = FIXED | {"requirements.txt": ("1.16", "1.17")}
    ended = calc.verify(bump)
    assert (ended.verdict, "security" in ended.report["checked"]) == ("needs_review", False)
    assert "The security gate is incomplete: vulnerabilities: " in ended.reasons
    request.getfixturevalue("osv")
    assert calc.verify(bump).verdict == "accepted"
