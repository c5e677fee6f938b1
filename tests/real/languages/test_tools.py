"""Each linter, formatter and type checker, for real: what it newly finds has a file and a line."""

import pytest

from tests.support.projects import SAMPLES, case
from tests.support.repository import BUGGY, PYTEST, TESTS, block

PYTHON_TOOLS = (
    *("black", "click", "mypy_extensions", "pathspec", "platformdirs", "pytokens"),
    *("flake8", "mccabe", "pycodestyle", "pyflakes", "pyright", "nodeenv", "typing_extensions"),
)


def findings(ended):
    errors = [*ended.report["lintErrors"], *ended.report["typeErrors"]]
    return {(error["rule"], error["path"], error["line"]) for error in errors}


@pytest.mark.real(component="node")
def test_black_flake8_and_pyright(repo, toolchains, model):
    config = {"pyproject.toml": "[tool.black]\n[tool.pyright]\n", ".flake8": "[flake8]\n"}
    repo.commit({"calc.py": BUGGY, "tests/test_calc.py": TESTS, **config})
    repo.environment(*PYTEST, *PYTHON_TOOLS).card()
    assert findings(
        repo.verify({"calc.py": ("return a - b", "unused: int = 'x'\n    return a + b")})
    ) == {
        ("format", "calc.py", None),
        ("F841", "calc.py", 2),
        ("reportAssignmentType", "calc.py", 2),
    }
    model.says(block("calc.py", "def add(a, b):\n    return (a+b)\n"))
    assert "+    return a + b\n" in repo.run().patch


@pytest.mark.real(component="node")
def test_prettier_eslint_biome_and_tsc(toolchains, tmp_path, model):
    sample = SAMPLES["typescript"]
    repo = sample.check_out(tmp_path / "repo")
    repo.commit(
        {
            ".prettierrc": "{}\n",
            "eslint.config.mjs": 'export default [{ rules: { eqeqeq: "error" } }];\n',
            "biome.json": '{ "formatter": { "enabled": false } }\n',
        }
    )
    typed = ("a - b", "a + b", "a * 2", "a * 2 * a.nothing")
    untidy = "export const same = (a, b) => a == b\n"
    assert findings(repo.verify({sample.source: typed, "src/same.js": untidy})) == {
        ("format", "src/same.js", None),
        ("eqeqeq", "src/same.js", 1),
        ("lint/suspicious/noDoubleEquals", "src/same.js", 1),
        ("TS2339", "src/calc.ts", 6),
    }
    model.says("```ts\nexport function add(a: number, b: number) {\n    return a+b\n}\n```")
    ended = repo.run()
    assert (ended.verdict, "+  return a + b;\n" in ended.patch) == ("accepted", True)
    assert "export function add(a: number, b: number)" in model.prompt(0)


@pytest.mark.parametrize(
    ("language", "flaw", "expected"),
    [
        case("go", ("\treturn a * 2", "\ta = a\n\treturn a*2"), {("format", None), ("assign", 8)}),
        case("go", ("a * 2", '"two"'), {("compile", 8)}),
        case("go", ("a * 2", "a *"), {("syntax", 9)}),
        case("rust", ("a * 2", "return a*2;"), {("format", None), ("clippy::needless_return", 9)}),
        case("rust", ("a * 2", '"two"'), {("compile", 9)}),
        case("typescript", ("a * 2", "a * "), {("syntax", 6)}),
        case("node", ("a * 2;", "a * ;"), {("syntax", 6)}),
    ],
)
def test_a_flaw_beside_the_fix_is_found(sample_repo, language, flaw, expected):
    source = SAMPLES[language].source
    ended = sample_repo.verify({source: ("a - b", "a + b", *flaw)})
    assert findings(ended) == {(rule, source, line) for rule, line in expected}
    assert ended.report["compiled"] == (len(expected) == 2)


TRIPLE = {
    "typescript": (
        "export function triple(a: number) {\n  return a * 3;\n}\n",
        {
            "src/calc.test.ts": (
                "double }",
                "double, triple }",
                "  });\n});\n",
                '  });\n\n  it("triples", () => {\n    expect(triple(2)).toBe(6);\n  });\n});\n',
            )
        },
        "src/calc.test.ts::calc::triples",
    ),
    "go": (
        "func Triple(a int) int {\n\treturn a * 3\n}\n",
        {
            "calc_test.go": (
                "func TestDouble",
                "func TestTriple(t *testing.T) {\n\tif Triple(2) != 6 {\n\t\tt.Fail()\n\t}\n}\n\nfunc TestDouble",
            )
        },
        "calc_test.go::TestTriple",
    ),
}


@pytest.mark.parametrize("language", [case(language) for language in TRIPLE])
def test_a_feature_is_proven_by_the_test_that_it_adds_to_an_old_file(sample_repo, language):
    source, (code, tests, proof) = SAMPLES[language].source, TRIPLE[language]
    edits = {source: f"{SAMPLES[language].files[source]}\n{code}", **tests}
    report = sample_repo.card().verify(edits).report
    assert (report["verdict"], report["test"]["proving"]) == ("accepted", [proof]), report[
        "reasons"
    ]


@pytest.mark.parametrize("language", [case("rust")])
def test_a_models_new_rust_function_is_proven_by_a_test_in_the_same_file(sample_repo, model):
    test = "mod tests {\n    #[test]\n    fn triples() {\n        assert_eq!(triple(2), 6);\n    }\n}\n"
    model.says(block("src/lib.rs", f"{test}\npub fn triple(a: i32) -> i32 {{ a*3 }}\n"))
    ended = sample_repo.card(tests="src/lib.rs::tests::triples").run("--dry-run", "--budget=1")
    assert (ended.verdict, ended.report["test"]["proving"]) == (
        "accepted",
        ["src/lib.rs::tests::triples"],
    )
    assert "+    a * 3\n" in ended.patch


@pytest.mark.parametrize(
    ("language", "untested"),
    [
        case("jest", "if (a < 0) {\n    a += 1;\n    b += 1;\n  }\n  return a + b"),
        case("go", "if a < 0 {\n\t\ta++\n\t\tb++\n\t}\n\treturn a + b"),
    ],
)
def test_changed_lines_that_no_test_runs_go_to_a_person(sample_repo, language, untested):
    ended = sample_repo.verify({SAMPLES[language].source: ("return a - b", untested)})
    assert (ended.verdict, ended.report["test"]["coveragePct"]) == ("needs_review", 50)
