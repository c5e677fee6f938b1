"""The benchmark takes any folder of clones, and its planted breaks are real ones."""

import json
import subprocess
import sys

import pytest

from tests.support.places import ROOT
from tests.support.repository import BUGGY, TESTS, Repository

pytestmark = pytest.mark.real(component="environments")

IN_NODE = {
    "package.json": '{"type": "module", "scripts": {"test": "node --test"}}',
    "sum.js": "export function sum(a, b) {\n  return a + b;\n}\n",
    "sum.test.js": 'import { test } from "node:test";\nimport { sum } from "./sum.js";\n'
    'test("adds", (t) => t.assert.equal(sum(1, 2), 3));\n',
}


def test_each_clone_gets_one_row_with_its_baseline_and_the_verdict_on_a_break(tmp_path, osv):
    clones, rows = tmp_path / "clones", tmp_path / "rows.jsonl"
    Repository(clones / "calc").commit({"calc.py": BUGGY, "tests/test_calc.py": TESTS})
    Repository(clones / "sum").commit(IN_NODE)
    (clones / "calc.passed").write_text("2\n")
    (clones / "sum.passed").write_text("1\n")
    command = [sys.executable, "-m", "benchmarks.environments", clones, rows]
    subprocess.run([*command, "--only", "sum"], cwd=ROOT, check=True)
    subprocess.run(command, cwd=ROOT, check=True)
    keys = ("repository", "passed", "isEnough", "brokenFile", "verdict")
    assert [[json.loads(row)[key] for key in keys] for row in rows.read_text().splitlines()] == [
        ["sum", 1, True, "sum.js", "rejected"],
        ["calc", 1, False, "calc.py", "rejected"],
    ]
