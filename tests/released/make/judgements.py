"""Requests for the judge, one for each way that it can decide."""

_TEST = "tests/test_calc.py::test_add"
_GREEN = {
    "card": {"goals": "Add", "acceptance": [f"{_TEST} passes", "It reads well"]},
    "diff": "--- a/calc.py\n+++ b/calc.py\n@@ -2 +2 @@\n-    return a - b\n+    return a + b\n",
    "errors": [],
    "gatesRun": ["limits", "syntax", "lint", "types", "tests", "security"],
    "securityDoubts": [],
    "minCoverage": 80,
    "model": None,
}
_PROOF = {
    "scope": "code",
    "provingTests": [_TEST],
    "namedTests": [_TEST],
    "coverage": {"executed": {"calc.py": [2]}, "missed": {}},
    "untraceable": [],
    "unsteady": [],
    "suspicions": [],
}
_FAILURE = {
    "gate": "tests",
    "rule": "failed",
    "message": "assert 6 == 5",
    "path": "tests/test_calc.py",
    "line": 5,
    "test": _TEST,
    "frames": [{"path": "calc.py", "line": 2}],
}
_UNCOVERED = {"executed": {"calc.py": [2]}, "missed": {"calc.py": [3, 4]}}
REQUESTS = {
    "proven": _GREEN | {"evidence": _PROOF},
    "failing": _GREEN | {"errors": [_FAILURE]},
    "unproven": _GREEN | {"evidence": _PROOF | {"provingTests": [], "unsteady": [_TEST]}},
    "suspect": _GREEN | {"evidence": _PROOF | {"suspicions": ["calc.py:2 skips a test"]}},
    "uncovered": _GREEN | {"evidence": _PROOF | {"coverage": _UNCOVERED}},
    "unscanned": _GREEN | {"evidence": _PROOF, "securityDoubts": ["OSV did not answer"]},
    "without evidence": _GREEN,
}
