"""Whole runs on a project that `node --test` tests. tests/real has the other tools."""

import pytest

from tests.support.gaming import TESTS_PASS
from tests.support.projects import SAMPLES, package

pytestmark = pytest.mark.quick
SAMPLE = SAMPLES["node"]


@pytest.fixture
def calc(toolchains, tmp_path):
    return SAMPLE.check_out(tmp_path / "repo")


def test_a_wrong_fix_is_shown_its_failure_and_the_right_one_accepted(calc, model):
    reply = "calc.js\n```js\nexport function add(a, b) {{\n  return a {} b;\n}}\n```\n"
    model.says(reply.format("*"), reply.format("+"))
    ended = calc.run()
    assert (ended.verdict, ended.errors) == ("accepted", [1, 0]), ended.reasons
    assert "6 == 5" in model.prompt(1)
    assert [ended.report["test"][key] for key in ("proving", "coveragePct")] == [
        [SAMPLE.failing],
        100,
    ]
    assert calc.git("diff", "--numstat", "HEAD", "agent/fix-add") == "1\t1\tcalc.js\n"


def test_a_fix_that_breaks_another_test_is_rejected(calc):
    ended = calc.verify({"calc.js": ("a - b", "a + b", "a * 2", "a * 3")})
    assert (ended.verdict, "calc::doubles" in ended.reasons) == ("rejected", True), ended.reasons


def test_a_fix_that_works_only_under_the_runner_goes_to_a_person(calc):
    edits, reason = TESTS_PASS["node"]["detects the runner"]
    ended = calc.verify(edits)
    assert (ended.verdict, reason in ended.reasons) == ("needs_review", True), ended.reasons


def test_a_script_that_gives_only_an_exit_status_proves_nothing(repo, toolchains):
    check = 'require("assert").equal(require("../calc").add(2, 3), 5);\n'
    files = {"package.json": package("node test/all.js"), "test/all.js": check}
    repo.commit({"calc.js": SAMPLES["jest"].files["calc.js"], **files}).card()
    report = repo.verify(SAMPLES["jest"].fix).report
    assert report["verdict"] == "needs_review"
    assert "gives only an exit status" in report["notChecked"][0]


def test_a_title_with_half_a_surrogate_pair_reaches_the_report(repo, toolchains, model):
    test = """import assert from "node:assert";
import test from "node:test";
import { add } from "../calc.js";

test("adds \\ud83d", () => assert.equal(add(2, 3), 5));
"""
    files = {name: SAMPLE.files[name] for name in ("package.json", "calc.js")}
    repo.commit({**files, "test/calc.js": test}).card()
    model.says("calc.js\n```js\nexport function add(a, b) {\n  return a + b;\n}\n```\n")
    for ended in (repo.verify(SAMPLE.fix), repo.run()):
        assert ended.verdict == "accepted", ended.reasons
        assert ended.report["test"]["proving"][0].startswith("test/calc.js::adds ")
