"""The brief of a real package in each language, against what its source plainly shows."""

import shutil
from dataclasses import dataclass

import pytest

from ratchet_repo.conventions.model import Brief
from ratchet_repo.conventions.score import convention_score
from ratchet_repo.snapshot import Snapshot
from tests.support.real.bugs import TASKS
from tests.support.real.packages import PACKAGES
from tests.support.repository import Repository

COMPONENTS = {"sqlparse": "bugs"} | {package.id: package.component for package in PACKAGES}


@dataclass
class Truth:
    language: str
    naming: str  # Of variables, types, constants and functions.
    terms: str
    tools: dict[str, list[str]]
    idioms: list[str]
    higher_and_lower: list[tuple[str, str]]
    source: str
    native: str  # Added to the source.
    foreign: str


TRUTHS = {
    "sqlparse": Truth(
        "python",
        "snake_case PascalCase UPPER_SNAKE_CASE snake_case",
        "token filter keyword identifier statement",
        {"linters": ["flake8"], "tests": ["pytest"]},
        ["in tests/test_*.py", "plain functions", "pytest.mark.parametrize"],
        [("sqlparse/engine", "sqlparse/sql.py"), ("sqlparse/sql.py", "sqlparse/tokens.py")],
        "sqlparse/utils.py",
        "def count_tokens(token_list): ...",
        "def countTokens(tokenList): ...",
    ),
    "sanitize-url": Truth(
        "typescript",
        "camelCase PascalCase camelCase camelCase",  # All its constants but one.
        "url protocol sanitize decode",
        {
            "formatters": ["prettier"],
            "linters": ["eslint"],
            "typecheckers": ["tsc"],
            "tests": ["vitest"],
        },
        ["in src/__tests__/*.test.ts", "describe", "it", "expect"],
        [("src/index.ts", "src/constants.ts")],
        "src/index.ts",
        "function isBlankUrl(rawUrl: string) {}",
        "function is_blank_url(raw_url: string) {}",
    ),
    "go-humanize": Truth(
        "go",
        "camelCase PascalCase PascalCase PascalCase",
        "comma magnitude plural ordinal",
        {"formatters": ["gofmt"], "linters": ["go vet"], "tests": ["go test"]},
        ["in *_test.go beside the code", "t.Errorf"],
        [("english", ".")],
        "ordinals.go",
        "func ordinalSuffix(lastDigit int) {}",
        "func ordinal_suffix(last_digit int) {}",
    ),
    "strsim": Truth(
        "rust",
        "snake_case PascalCase UPPER_SNAKE_CASE snake_case",
        "levenshtein hamming jaro distance",
        {"formatters": ["rustfmt"], "linters": ["clippy"], "tests": ["cargo test"]},
        ["inside the file that they test or in tests/*.rs", "assert_eq!"],
        [],
        "src/lib.rs",
        "fn edit_cost(a_len: usize) {}",
        "fn editCost(aLen: usize) {}",
    ),
}


def check_out(name, folder):
    if package := next((package for package in PACKAGES if package.id == name), None):
        return Repository(package.check_out(folder))
    task = next(task for task in TASKS if task.id == "sqlparse-begin-transaction")
    return Repository(shutil.copytree(task.release(task.broken_version), folder)).commit()


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=pytest.mark.real(component=COMPONENTS[name])) for name in TRUTHS],
)
def test_the_brief_is_right_and_prefers_a_native_function(name, toolchains, tmp_path):
    truth, repo = TRUTHS[name], check_out(name, tmp_path / "repo")
    report = repo.agent("brief", "--json").report
    roles = ("var", "type", "const", "function")
    assert [report["naming"][role] for role in roles] == truth.naming.split()
    assert set(truth.terms.split()) <= set(report["glossary"])
    listed = {kind: tools for kind, tools in report["capabilities"].items() if tools}
    assert listed == {"langs": [truth.language], **truth.tools}
    assert set(truth.idioms) <= set(report["testIdioms"][truth.language])
    for higher, lower in truth.higher_and_lower:
        assert report["layers"].index(higher) < report["layers"].index(lower)
    assert list(report["instructions"]) == (["AGENTS.md"] if name == "sqlparse" else [])

    base = Snapshot(repo.path, frozenset(repo.git("ls-files").splitlines()))
    native, foreign = (
        convention_score(
            Brief.model_validate(report),
            base.updated({truth.source: f"{base.text(truth.source)}\n{code}\n".encode()}),
        )
        for code in (truth.native, truth.foreign)
    )
    assert (native.score, len(foreign.remarks)) == (1, 2)
    assert foreign.score < 0.8
