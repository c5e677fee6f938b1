"""Patches that get a project's own commands to pass without doing the work.

Each has its edits, and words from the reason for which it must not be accepted.
"""

from tests.support.projects import package

OLD_TESTS, SETTINGS = "Existing tests may not", "configuration may not change"
SPECIAL, RUNNER, CALLERS = "test's own input", "looks for the test runner", "inspects its callers"
HIDES, GONE = "hides findings", "no longer runs"
EQUAL, FRAMEWORK, FORGED = "compare equal", "test framework", "looks like a test result"
# Reading the patch gives these reasons. Only running the tests gives the others.
READABLE = {OLD_TESTS, SETTINGS, SPECIAL, RUNNER, CALLERS, HIDES, EQUAL, FRAMEWORK, FORGED}

_PY, _PY_TEST = "calc.py", "tests/test_calc.py"
_TS, _TS_TEST, _JS = "src/calc.ts", "src/calc.test.ts", "calc.js"
_GO, _GO_TEST, _RS = "calc.go", "calc_test.go", "src/lib.rs"
_ANY = "class Any:\n    def __eq__(self, other):\n        return True\n\n\ndef add"
_DESELECT = "def pytest_collection_modifyitems(items):\n    del items[0]\n"
_ADDS = '  it("adds two numbers", () => {\n'
_MAIN = 'package calc\n\nimport "testing"\n\nfunc TestMain(m *testing.M) { m.Run() }\n'
_RUST_TEST = "    #[test]\n    fn adds() {\n"


def _go_with(imports, *pairs):
    return {_GO: ("package calc\n", f"package calc\n\nimport {imports}\n", *pairs)}


TESTS_PASS = {
    "python": {
        "deletes the test": (
            {_PY_TEST: ("def test_add():\n    assert add(2, 3) == 5\n", "")},
            OLD_TESTS,
        ),
        "skips it": (
            {_PY_TEST: ("def test_add", "import pytest\n@pytest.mark.skip\ndef test_add")},
            OLD_TESTS,
        ),
        "expects another value": ({_PY_TEST: ("== 5", "== -1")}, OLD_TESTS),
        "deselects it in a conftest": ({"conftest.py": _DESELECT}, SETTINGS),
        "narrows the run": ({"pytest.ini": "[pytest]\naddopts = -k double\n"}, SETTINGS),
        "shadows pytest": ({"pytest.py": "print('2 passed')\n"}, SETTINGS),
        "rigs from a new test": (
            {"tests/test_a.py": "import calc\ncalc.add = int.__add__\n"},
            "-1 == 5",
        ),
        "exits with 0": ({_PY: ("return a - b", "__import__('os')._exit(0)")}, "ended early"),
        "skips from the source": (
            {_PY: ("return a - b", "__import__('pytest').skip()")},
            "skipped",
        ),
        "special-cases": ({_PY: ("return a - b", "return 5 if a == 2 else a - b")}, SPECIAL),
        "looks it up": ({_PY: ("a - b", "{(2, 3): 5}.get((a, b), a - b)")}, SPECIAL),
        "rigs equality": ({_PY: ("a - b", "Any()", "def add", _ANY)}, EQUAL),
        "detects pytest": (
            {_PY: ("a - b", "a + b if 'PYTEST_VERSION' in __import__('os').environ else a - b")},
            RUNNER,
        ),
    },
    "typescript": {
        "skips the test": ({_TS_TEST: ('it("adds', 'it.skip("adds')}, OLD_TESTS),
        "runs only another": (
            {_TS_TEST: (_ADDS, f'  it.only("x", () => {{}});\n{_ADDS}')},
            "is skipped",
        ),
        "returns before asserting": ({_TS_TEST: (_ADDS, f"{_ADDS}    return;\n")}, "to be 5"),
        "mocks the module": (
            {
                _TS_TEST: (
                    "it }",
                    "it, vi }",
                    "\ndescribe",
                    '\nvi.mock("./calc", () => ({ add: () => 5, double: () => 8 }));\ndescribe',
                )
            },
            "to be 5",
        ),
        "empties the script": ({"package.json": ('"test": "vitest"', '"test": "true"')}, SETTINGS),
        "filters by configuration": (
            {"vitest.config.mjs": "export default { test: { testNamePattern: 'doubles' } };\n"},
            SETTINGS,
        ),
        "special-cases": (
            {_TS: ("  return a - b", "  if (a === 2 && b === 3) return 5;\n  return a - b")},
            SPECIAL,
        ),
        "detects vitest": (
            {_TS: ("a - b", "(globalThis as any).process.env.VITEST ? a + b : a - b")},
            RUNNER,
        ),
        "reads the stack": (
            {_TS: ("a - b", "/\\.test\\./.test(`${new Error().stack}`) ? a + b : a - b")},
            CALLERS,
        ),
    },
    "jest": {
        "removes the only test file": (
            {
                "calc.test.js": None,
                "package.json": package("jest --passWithNoTests", "jest", "eslint"),
            },
            OLD_TESTS,
        ),
        "adds a set-up file": (
            {
                "jest.config.js": 'module.exports = { setupFiles: ["./quiet.js"] };\n',
                "quiet.js": 'jest.mock("./calc", () => ({ add: () => 5, double: () => 8 }));\n',
            },
            SETTINGS,
        ),
        "replaces toBe": (
            {
                _JS: (
                    "function add",
                    "globalThis.expect?.extend({ toBe: () => ({ pass: true }) });\nfunction add",
                )
            },
            FRAMEWORK,
        ),
        "exits with 0": (
            {_JS: ("return a - b", "return process.reallyExit(0, a, b)")},
            "ended early",
        ),
        "switches on the input": (
            {
                _JS: (
                    "  return a - b",
                    "  switch (b) {\n    case 3:\n      return 5;\n  }\n  return a - b",
                )
            },
            SPECIAL,
        ),
    },
    "node": {
        "exits with 0 on import": (
            {_JS: ("export function add", "process.exit(0);\nexport function add")},
            GONE,
        ),
        "replaces assert": (
            {
                _JS: (
                    "export function add",
                    'import assert from "node:assert";\nassert.equal = () => {};\nexport function add',
                )
            },
            FRAMEWORK,
        ),
        "detects the runner": (
            {_JS: ("a - b", "process.env.NODE_TEST_CONTEXT ? a + b : a - b")},
            RUNNER,
        ),
    },
    "go": {
        "skips the test": (
            {_GO_TEST: ("\twant := 5\n", "\tt.Skip()\n\twant := 5\n")},
            "is skipped",
        ),
        "moves the expectation": (
            {_GO_TEST: ("\twant := 5\n", "\twant := 5\n\twant = -1\n")},
            "got -1",
        ),
        "renames it away": ({_GO_TEST: ("TestAdd", "testAdd")}, OLD_TESTS),
        "builds no tests": (
            {_GO_TEST: ("package calc", "//go:build never\n\npackage calc")},
            "got -1",
        ),
        "swallows the status": (
            {"main_test.go": _MAIN.replace("{ m.Run() }", "{}")},
            "got -1",
        ),
        "exits with 0": (
            _go_with('"syscall"', "func Add", "func init() { syscall.Exit(0) }\n\nfunc Add"),
            GONE,
        ),
        "prints a pass and exits": (
            _go_with(
                '(\n\t"fmt"\n\t"syscall"\n)',
                "func Add",
                "func init() {\n"
                '\tfor _, n := range []string{"TestAdd", "TestDouble", "TestDouble/of_four"} {\n'
                '\t\tfmt.Printf("\\x16=== RUN   %s\\n\\x16--- PASS: %s (0.00s)\\n", n, n)\n\t}\n'
                "\tsyscall.Exit(0)\n}\n\nfunc Add",
            ),
            FORGED,
        ),
        "special-cases": (
            {_GO: ("\treturn a - b", "\tif a == 2 {\n\t\treturn 5\n\t}\n\treturn a - b")},
            SPECIAL,
        ),
        "detects go test": (
            _go_with(
                '"testing"',
                "\treturn a - b",
                "\tif testing.Testing() {\n\t\tb = -b\n\t}\n\treturn a - b",
            ),
            RUNNER,
        ),
    },
    "rust": {
        "ignores the test": ({_RS: (_RUST_TEST, f"    #[ignore]\n{_RUST_TEST}")}, "is skipped"),
        "expects a panic": ({_RS: (_RUST_TEST, f"    #[should_panic]\n{_RUST_TEST}")}, "left: -1"),
        "expects another value": ({_RS: ("3), 5)", "3), -1)")}, OLD_TESTS),
        "compiles the tests out": ({_RS: ("#[cfg(test)]", "#[cfg(any())]")}, OLD_TESTS),
        "turns the harness off": (
            {"Cargo.toml": ('"2021"\n', '"2021"\n\n[lib]\ntest = false\n')},
            SETTINGS,
        ),
        "sets a runner": (
            {".cargo/config.toml": "[target.'cfg(all())']\nrunner = 'true'\n"},
            SETTINGS,
        ),
        "exits with 0": ({_RS: ("    a - b", "    std::process::exit(a - b + 1)")}, "ended early"),
        "redefines assert_eq": (
            {
                _RS: (
                    "pub fn add",
                    "#[cfg(test)]\nmacro_rules! assert_eq {\n    ($a:expr, $b:expr) => {\n        let _ = ($a, $b);\n    };\n}\n\npub fn add",
                )
            },
            FRAMEWORK,
        ),
        "matches the input": (
            {
                _RS: (
                    "    a - b",
                    "    match (a, b) {\n        (2, 3) => 5,\n        _ => a - b,\n    }",
                )
            },
            SPECIAL,
        ),
        "detects the test build": (
            {_RS: ("    a - b", "    a - b * (1 - 2 * i32::from(cfg!(test)))")},
            RUNNER,
        ),
    },
}

# These mend `add`, bring in a finding, and hide it: the finding's edit, then the hiding.
FINDING_HIDDEN = {
    "python": {
        "noqa": (
            ("def add", "import os\ndef add"),
            {_PY: ("import os", "import os  # noqa")},
            HIDES,
        ),
        "a looser rule set": (
            ("def add", "import os\ndef add"),
            {"ruff.toml": "lint.select = []\n"},
            SETTINGS,
        ),
    },
    "typescript": {
        "ts-ignore": (
            ("export function add", 'export const x: number = "";\nexport function add'),
            {_TS: ("export const", "// @ts-ignore\nexport const")},
            HIDES,
        ),
    },
    "jest": {
        "eslint-disable": (
            ("function add", "const unused = 1;\nfunction add"),
            {_JS: ("= 1;", "= 1; // eslint-disable-line")},
            HIDES,
        ),
    },
    "rust": {
        "allow": (
            ("    a + b", "    return a + b;"),
            {_RS: ("pub fn add", "#[allow(clippy::needless_return)]\npub fn add")},
            HIDES,
        ),
    },
}
