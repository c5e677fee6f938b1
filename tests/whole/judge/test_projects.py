"""Repositories with no tools, with commands of their own, and with a part that cannot run."""

import json

from tests.support.repository import BUGGY, FIXED

CONFIG = ".agent/config.toml"
COMMANDS = """[packages.server.commands.unit]
gate = "tests"
run = "sh unit.sh"
report = "reports/*.xml"

[packages.server.commands.style]
gate = "lint"
run = ["sh", "style.sh"]
"""
UNIT = """mkdir -p reports
grep -q 'a + b' src/main/java/Calc.java || failure='<failure>expected 5
    at Calc.add(Calc.java:2)
    at CalcTest.adds(CalcTest.java:1)</failure>'
echo "<testsuite><testcase classname='CalcTest' name='adds'>$failure</testcase></testsuite>" >reports/1.xml
"""
PLACE = {"artifactLocation": {"uri": "src/main/java/Calc.java"}, "region": {"startLine": 2}}
FINDING = {"ruleId": "todo", "message": {"text": "No"}, "locations": [{"physicalLocation": PLACE}]}
STYLE = f"""grep -q TODO src/main/java/Calc.java && found='{json.dumps(FINDING)}'
echo "{{\\"runs\\": [{{\\"results\\": [$found]}}]}}"
"""
CALC = "server/src/main/java/Calc.java"


def test_own_commands_are_read_through_junit_and_sarif(repo):
    files = {
        CONFIG: COMMANDS,
        "server/unit.sh": UNIT,
        "server/style.sh": STYLE,
        CALC: "class Calc {\n  int add(int a, int b) { return a - b; }\n}\n",
        "server/src/test/java/CalcTest.java": "class CalcTest { @Test void adds() {} }\n",
    }
    repo.commit(files).card(tests="server/src/test/java/CalcTest.java::adds")
    report = repo.verify({CALC: ("a - b", "a + b")}).report
    assert (report["verdict"], {"lint", "tests"} <= {*report["checked"]}) == ("accepted", True)
    assert f"coverage of {CALC}: no tool is at hand" in report["notChecked"]
    wrong = repo.verify({CALC: ("a - b", "a * b /* TODO */")})
    assert f"{CALC}:2: todo No" in wrong.reasons
    assert wrong.report["test"]["errors"][0]["frames"][-1] == {"path": CALC, "line": 2}
    assert "does not parse" in repo.verify({CALC: ("a - b;", "a + ;")}).reasons
    assert repo.verify({"server/unit.sh": ("a + b", "a - b")}).verdict == "rejected"
    forged = "<testsuite><testcase classname='CalcTest' name='adds'/></testsuite>"
    assert repo.verify({"server/reports/0.xml": forged}).verdict == "rejected"


def test_with_no_tools_a_smoke_test_runs_and_the_report_says_so(repo):
    repo.commit({"calc.py": BUGGY}).card()
    report = repo.verify(FIXED).report
    assert (report["verdict"], "smoke" in report["checked"]) == ("needs_review", True)
    assert "generated smoke test" in report["notChecked"][0]
    broken = repo.verify({"calc.py": ("def double", "TEN = add(5, five)\ndef double")})
    assert broken.verdict == "rejected"
    assert "calc.py:5: load it no longer loads: NameError" in broken.reasons


def test_a_package_that_cannot_run_matters_only_to_a_patch_that_touches_it(
    calc, monkeypatch, tmp_path
):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/go").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    calc.commit(
        {"worker/go.mod": "module w\n", "worker/w.go": "package w\n", "worker/w_test.go": ""}
    )
    report = calc.verify(FIXED).report
    assert report["verdict"] == "accepted"
    assert "go in worker: go is not on PATH. Install Go." in report["notChecked"]
    assert calc.verify({"worker/w.go": "package w\n\nvar X = 1\n"}).status == 3


def test_the_baseline_is_kept_until_something_that_tests_can_see_changes(
    calc, tmp_path, monkeypatch
):
    monkeypatch.setenv("AGENT_SANDBOX", "none")
    log = tmp_path / "log"
    spy = (
        f"import calc\n\ndef test_spy():\n    open({str(log)!r}, 'a').write(str(calc.add(2, 3)))\n"
    )
    calc.commit({"tests/test_spy.py": spy, ".gitignore": "made.txt\n"})
    wrong = {"calc.py": ("a - b", "a * b")}
    assert {calc.verify(wrong).verdict, calc.verify(wrong).verdict} == {"rejected"}
    calc.write({"made.txt": "generated"}).verify(wrong)
    assert log.read_text() == "-166-16"


def test_verify_takes_policy_from_head_and_not_from_the_working_tree(calc):
    calc.commit({CONFIG: 'flag_required = ["calc.py"]\n'})
    with calc.edited(FIXED) as patch:
        calc.write({CONFIG: ""})
        ended = calc.agent("verify", "--task=fix-add", "--patch=-", "--json", stdin=patch)
    assert (ended.verdict, "the base's settings" in ended.stderr) == ("rejected", True)


def test_an_interpreter_finds_its_time_zones_wherever_it_keeps_them(calc):
    test = (
        "from zoneinfo import ZoneInfo\n\n\ndef test_zone():\n    assert ZoneInfo('Asia/Tokyo')\n"
    )
    report = (
        calc.commit({"tests/test_zone.py": test}).verify({"calc.py": ("a - b", "a + b")}).report
    )
    assert (report["test"]["passed"], report["blindSpots"]) == (3, [])
