"""Each checker's adapter, on what the real tool printed for a sample with a flaw in it."""

import pytest

from tests.support.direct.adapters import diagnostics
from tests.support.projects import SAMPLES
from tests.support.snapshots import snapshot_of

UNUSED = ("return a - b", "unused: int = 'x'\n    return a + b")
UNTIDY = ("a * 2", "a*2")
LOOSE = ("return a * 2", "return a == 2")
SETTINGS = {
    "eslint": {"eslint.config.js": 'module.exports = [{ rules: { eqeqeq: "error" } }];\n'},
    "oxlint": {".oxlintrc.json": '{ "rules": { "eqeqeq": "error" } }\n'},
    "biome": {"biome.json": '{ "formatter": { "enabled": false } }\n'},
}
# By tool and recording: the sample, the flaw, and the gate, rule and line that are found.
CASES = {
    "ruff": ("python", UNUSED, ("lint", "F841", 2)),
    "ruff format": ("python", UNTIDY, ("format", "format", None)),
    "black": ("python", UNTIDY, ("format", "format", None)),
    "flake8": ("python", UNUSED, ("lint", "F841", 2)),
    "mypy": ("python", ("def add", "ONE: int = ''\ndef add"), ("types", "assignment", 1)),
    "pyright": ("python", UNUSED, ("types", "reportAssignmentType", 2)),
    "prettier": ("typescript", UNTIDY, ("format", "format", None)),
    "eslint": ("jest", LOOSE, ("lint", "eqeqeq", 6)),
    "eslint-syntax": ("jest", ("a * 2", "a *"), ("syntax", "syntax", 6)),
    "biome": ("jest", LOOSE, ("lint", "lint/suspicious/noDoubleEquals", 6)),
    "oxlint": ("jest", LOOSE, ("lint", "eslint(eqeqeq)", 6)),
    "oxlint-syntax": ("jest", ("a * 2", "a *"), ("syntax", "syntax", 6)),
    "oxfmt": ("typescript", UNTIDY, ("format", "format", None)),
    "tsc": ("typescript", ("a * 2", "a.nothing"), ("types", "TS2339", 6)),
    "tsc-syntax": ("typescript", ("a * 2", "a * "), ("syntax", "syntax", 6)),
    "gofmt": ("go", UNTIDY, ("format", "format", None)),
    "gofmt-syntax": ("go", ("a * 2", "a * )"), ("syntax", "syntax", 8)),
    "go vet": ("go", ("\treturn a * 2", "\ta = a\n\treturn a * 2"), ("lint", "assign", 8)),
    "go vet-compile": ("go", ("a * 2", '"two"'), ("types", "compile", 8)),
    "rustfmt": ("rust", UNTIDY, ("format", "format", None)),
    "clippy": ("rust", ("a * 2", "return a * 2;"), ("lint", "clippy::needless_return", 9)),
    "clippy-compile": ("rust", ("a * 2", '"two"'), ("types", "compile", 9)),
}


@pytest.mark.anyio
@pytest.mark.parametrize("recording", CASES)
async def test_a_finding_has_its_gate_rule_file_and_line(recording, tmp_path):
    name, flaw, expected = CASES[recording]
    tool, sample = recording.partition("-")[0], SAMPLES[name]
    files = sample.files | SETTINGS.get(tool, {})
    state = snapshot_of(tmp_path / "repo", files, {sample.source: flaw})
    found = await diagnostics(tool, recording, sample.language, state, tmp_path)
    first = next(item for item in found if item.path == sample.source)
    assert (first.gate, first.rule, first.line) == expected
    assert all(state.has(item.path) and item.message for item in found)
