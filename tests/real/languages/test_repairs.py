"""Repairs that go by the real compilers' and linters' errors."""

import pytest

from tests.support.projects import SAMPLES, case
from tests.support.repairs import repaired

TS, GO, RUST = (SAMPLES[language].source for language in ("typescript", "go", "rust"))


SUM = {"src/math/sum.ts": "export const sum = (all: number[]) => all.reduce((a, b) => a + b);\n"}


IMPORT = 'import { sum } from "./math/sum";\n\nexport function add'


@pytest.mark.parametrize(
    ("language", "patch", "wanted"),
    [
        case(
            "typescript",
            {
                **SUM,
                TS: ("return a - b", "const both = [a].concat(b);\n  return sum(btoh.revrse())"),
            },
            [IMPORT, "sum(both.reverse())"],
        ),
        case(
            "typescript",
            {
                **SUM,
                TS: ("export function add", IMPORT.replace("math/", ""), "a - b", "sum([a, b]"),
            },
            [IMPORT, "sum([a, b]);"],
        ),
        case(
            "go",
            {
                GO: (
                    "calc\n",
                    'calc\n\nimport "os"\n',
                    "return a - b",
                    'total := a + b\n\treturn totl + strings.Count("", "x")',
                )
            },
            ['"strings"', "return total +"],
        ),
        case(
            "rust",
            {RUST: ("a - b", "let both = BTreeSet::from([a, b]);\n    return btoh.iter().sum();")},
            ["use std::collections::BTreeSet;", "\n    both.iter().sum()\n"],
        ),
    ],
    ids=["typescript names", "typescript paths", "go", "rust"],
)
def test_the_compilers_errors_in_an_attempt_are_repaired(sample_repo, language, patch, wanted):
    sample = SAMPLES[language]
    done = repaired(sample_repo, patch, tests=sample.failing)
    assert done.errors == []
    assert [part for part in wanted if part not in done.text(sample.source)] == []


@pytest.mark.real(component="node")
def test_eslints_fixes_stay_on_the_attempts_lines(toolchains, tmp_path):
    repo = SAMPLES["jest"].check_out(tmp_path / "repo")
    repo.edit({"calc.js": ("return a * 2", "let twice = a * 2;\n  return twice")})
    repo.edit({"eslint.config.js": ("no-unused-vars", "prefer-const")}).commit()
    done = repaired(repo, {"calc.js": ("return a - b", "let total = a + b;\n  return total")})
    assert done.errors == []
    assert "const total" in done.text("calc.js")
    assert "let twice" in done.text("calc.js")
