"""One small project in each language. Its `add` subtracts, and a test says so."""

import json
import os
import subprocess
from dataclasses import dataclass

import pytest

from ratchet_repo.syntax.languages import family_of
from tests.support.places import CACHE
from tests.support.repository import BUGGY, PYTEST, RUFF, TESTS, Repository

TOOLCHAIN_PATH = os.pathsep.join(
    [*(str(CACHE / name / "bin") for name in ("toolchains", "rust", "nodejs")), os.environ["PATH"]]
)


@dataclass(frozen=True)
class Sample:
    files: dict
    source: str
    failing: str
    test_command: str
    lint_command: str = ""

    @property
    def fix(self):
        return {self.source: ("a - b", "a + b")}

    @property
    def language(self):
        return family_of(self.source)

    def check_out(self, path):
        repo = Repository(path).commit({".gitignore": _IGNORED, **self.files})
        if "calc.py" in self.files:
            repo.environment(*PYTEST, *RUFF)
        elif "devDependencies" in self.files.get("package.json", ""):
            (path / "node_modules").symlink_to(CACHE / "node/node_modules")
        return repo.card(tests=[self.failing])


def case(sample, *values, **options):
    """Parameters that begin with a sample's name, in the component that has its tools."""
    component = {"python": "runs", "go": "go", "rust": "rust"}.get(sample, "node")
    return pytest.param(sample, *values, marks=pytest.mark.real(component=component), **options)


def by_hand(repo, command):
    """Run one of the project's own commands as a person would."""
    path = f"{repo.path}/.venv/bin:{repo.path}/node_modules/.bin:{TOOLCHAIN_PATH}"
    env = {"PATH": path, "GOCACHE": str(CACHE / "go"), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(
        command,
        shell=True,
        input="",
        cwd=repo.path,
        # On a CI server vitest refuses `.only`, and on a person's machine it does not.
        env={name: value for name, value in os.environ.items() if name != "CI"} | env,
        capture_output=True,
        text=True,
    )


def package(test, *tools, **more):
    manifest = {"name": "calc", "scripts": {"test": test}, **more}
    manifest |= {"devDependencies": dict.fromkeys(tools, "*")} if tools else {}
    return json.dumps(manifest, indent=2) + "\n"


_IGNORED = "node_modules\ntarget\nCargo.lock\n.agent/tasks\n.ruff_cache\n.pytest_cache\n"
_SCRIPT = """export function add(a, b) {
  return a - b;
}

export function double(a) {
  return a * 2;
}
"""
_SCRIPT_TESTS = """
describe("calc", () => {
  it("adds two numbers", () => {
    expect(add(2, 3)).toBe(5);
  });

  it("doubles", () => {
    expect(double(4)).toBe(8);
  });
});
"""
_COMMON_JS = _SCRIPT.replace("export ", "") + "\nmodule.exports = { add, double };\n"
_GO = """package calc

func Add(a, b int) int {
	return a - b
}

func Double(a int) int {
	return a * 2
}
"""
_GO_TESTS = """package calc

import "testing"

func TestAdd(t *testing.T) {
	want := 5
	if got := Add(2, 3); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func TestDouble(t *testing.T) {
	t.Run("of four", func(t *testing.T) {
		if got := Double(4); got != 8 {
			t.Errorf("got %d", got)
		}
	})
}
"""
_RUST = """pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

/// ```
/// assert_eq!(calc::double(3), 6);
/// ```
pub fn double(a: i32) -> i32 {
    a * 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
    }

    #[test]
    fn doubles() {
        assert_eq!(double(4), 8);
    }
}
"""

SAMPLES = {
    "python": Sample(
        {"calc.py": BUGGY, "tests/test_calc.py": TESTS, "ruff.toml": 'lint.select = ["F"]\n'},
        "calc.py",
        "tests/test_calc.py::test_add",
        "python -m pytest",
        "ruff check .",
    ),
    "typescript": Sample(
        {
            "package.json": package("vitest", "vitest", "@vitest/coverage-v8", "typescript"),
            "tsconfig.json": '{"compilerOptions": {"strict": true, "types": []}, "files": ["src/calc.ts"]}',
            "src/calc.ts": _SCRIPT.replace("a, b)", "a: number, b: number)").replace(
                "(a)", "(a: number)"
            ),
            "src/calc.test.ts": 'import { describe, expect, it } from "vitest";\n'
            f'import {{ add, double }} from "./calc";\n{_SCRIPT_TESTS}',
        },
        "src/calc.ts",
        "src/calc.test.ts::calc::adds two numbers",
        "npm test",
        "tsc --noEmit",
    ),
    "jest": Sample(
        {
            "package.json": package("jest --bail", "jest", "eslint"),
            "eslint.config.js": 'module.exports = [{ rules: { "no-unused-vars": "error" } }];\n',
            "calc.js": _COMMON_JS,
            "calc.test.js": f'const {{ add, double }} = require("./calc");\n{_SCRIPT_TESTS}',
        },
        "calc.js",
        "calc.test.js::calc::adds two numbers",
        "npm test",
        "eslint .",
    ),
    "node": Sample(
        {
            "package.json": package("node --test test/*.js", type="module"),
            "calc.js": _SCRIPT,
            "test/calc.js": 'import assert from "node:assert";\n'
            'import { describe, it } from "node:test";\nimport { add, double } from "../calc.js";\n'
            + _SCRIPT_TESTS.replace("expect(", "assert.equal(").replace(").toBe(", ", "),
        },
        "calc.js",
        "test/calc.js::calc::adds two numbers",
        "npm test",
    ),
    "go": Sample(
        {
            "go.mod": "module example.test/calc\n\ngo 1.21\n",
            "calc.go": _GO,
            "calc_test.go": _GO_TESTS,
        },
        "calc.go",
        "calc_test.go::TestAdd",
        "go test ./...",
        "go vet ./...",
    ),
    "rust": Sample(
        {
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": _RUST,
        },
        "src/lib.rs",
        "src/lib.rs::tests::adds",
        "cargo test",
        "cargo clippy -- -D warnings",
    ),
}
