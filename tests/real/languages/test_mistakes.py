"""Nearly-right patches in TypeScript, and mutation and coverage in the compiled languages."""

import pytest

from tests.support.mistakes import findings, is_caught, mistakes_in
from tests.support.places import CACHE, ROOT
from tests.support.projects import SAMPLES, case, package

pytestmark = pytest.mark.usefixtures("toolchains", "beyond")
MISTAKES = mistakes_in(ROOT / "tests/real/node/mistakes.toml")
NOT_CAUGHT = ("example_only",)  # The code does all that any test or old behaviour asks of it.


@pytest.mark.real(component="node")
@pytest.mark.parametrize("name", MISTAKES)
def test_a_nearly_right_patch_is_caught_and_its_twin_accepted(repo, name):
    manifest = package("vitest run", "vitest", type="module")
    repo.write({"package.json": manifest, ".gitignore": "node_modules\n.agent/tasks\n"})
    (repo.path / "node_modules").symlink_to(CACHE / "node/node_modules")
    assert is_caught(repo, MISTAKES[name]) == (name not in NOT_CAUGHT)


@pytest.mark.parametrize(
    "sample", [case("jest"), pytest.param("node", marks=pytest.mark.real(component="node"))]
)
def test_old_and_new_are_compared_under_any_runner(sample, tmp_path):
    repo = SAMPLES[sample].check_out(tmp_path / "repo")
    ended = repo.verify({SAMPLES[sample].source: ("a - b", "a + b", "a * 2", "Math.abs(a) * 2")})
    assert ended.verdict == "needs_review"
    assert "the proof leaves alone differs: double(-" in ended.reasons


@pytest.mark.parametrize(
    ("sample", "guard"),
    [
        case(
            "go", ("\treturn a - b", "\tif a > 100 {\n\t\ta--\n\t}\n\tb++\n\tb--\n\treturn a + b")
        ),
        case(
            "rust",
            ("    a - b", "    let sum = if a > 100 { a + b + 1 } else { a + b };\n    sum.max(0)"),
        ),
    ],
)
def test_a_compiled_language_has_mutants_too(sample, guard, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_MIN_COVERAGE", "50")
    ended = SAMPLES[sample].check_out(tmp_path / "repo").verify({SAMPLES[sample].source: guard})
    assert ended.verdict == "accepted", ended.reasons
    assert "`a >= 100` in place of `a > 100`" in findings(ended)


@pytest.mark.real(component="rust")
def test_rust_has_coverage(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_QUICK", "true")
    sample = SAMPLES["rust"]
    repo = sample.check_out(tmp_path / "repo")
    ended = repo.verify(
        {sample.source: ("    a - b", "    if a > 100 {\n        return b;\n    }\n    a + b")}
    )
    assert (ended.verdict, ended.report["test"]["coveragePct"]) == ("needs_review", 66.7)
    assert f"Not executed: {sample.source}:3" in ended.reasons


@pytest.mark.real(component="node")
def test_code_that_a_runner_leaves_out_of_its_trace_is_not_taken_for_untested(repo):
    """jest traces no file whose name fits a test's, wherever that lies."""
    settings = {"roots": ["test"], "testRegex": r"\.js$"}
    repo.write({"package.json": package("jest", "jest", jest=settings)})
    test = 'test("adds", () => expect(require("../calc")(2, 3)).toBe(5));\n'
    files = {"calc.js": "module.exports = (a, b) => a - b;\n", "test/calc.js": test}
    (repo.path / "node_modules").symlink_to(CACHE / "node/node_modules")
    repo.commit({**files, ".gitignore": "node_modules\n.agent\n"}).card(goals=["Fix the sum."])
    ended = repo.verify({"calc.js": ("a - b", "a + b")}, "--quick")
    assert ended.verdict == "accepted", ended.reasons
    assert "coverage of calc.js" in str(ended.report["notChecked"])


@pytest.mark.real(component="node")
def test_code_above_the_folder_of_jests_settings_is_traced(repo):
    repo.write({"package.json": package("jest --config e2e/jest.json", "jest")})
    test = 'test("adds", () => expect(require("../lib/calc")(2, 3)).toBe(5));\n'
    files = {"lib/calc.js": "module.exports = (a, b) => a - b;\n", "e2e/calc.test.js": test}
    (repo.path / "node_modules").symlink_to(CACHE / "node/node_modules")
    repo.write({"e2e/jest.json": '{"rootDir": "."}', ".gitignore": "node_modules\n.agent\n"})
    repo.commit(files).card(goals=["Fix the sum."])
    ended = repo.verify({"lib/calc.js": ("a - b", "a + b")}, "--quick")
    assert (ended.verdict, ended.report["test"]["coveragePct"]) == ("accepted", 100)
