"""Repairs that go by the real compilers' and linters' errors."""

import json
import shutil

import pytest

from tests.support.places import CACHE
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


def _typed(**options):
    settings = {"strict": True, "noEmit": True, "module": "preserve", "skipLibCheck": True}
    return json.dumps({"compilerOptions": settings | options, "include": ["src"]})


@pytest.mark.real(component="node")
@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("export const a = sum([1]);", 'import { sum } from "@/math/sum"'),
        ('import { sum } from "@/math/summ";\nexport const a = sum([1]);', '"@/math/sum"'),
        ('import { sum } from "@/lib/sum";\nexport const a = sum([1]);', '"@/math/sum"'),
        ('export const a = slug("b");', 'import { slug } from "words"'),
        ("export const a: Case = 1;", 'import type { Case } from "words/cases"'),
        ('import { slug } from "words/dist/inner";\nexport const a = slug("b");', 'from "words";'),
    ],
    ids=["by an alias", "a slip in one", "its folder", "exported", "by a subpath", "not exported"],
)
def test_the_bases_type_errors_are_mended_through_aliases_and_exports(
    toolchains, repo, code, wanted
):
    entries = {".": {"types": "./dist/index.d.ts"}, "./cases": "./dist/cases.js"}
    words = {
        "package.json": json.dumps({"name": "words", "version": "1.0.0", "exports": entries}),
        "dist/index.d.ts": 'export * from "./inner.js";\n',
        "dist/inner.d.ts": "export declare function slug(text: string): string;\n",
        "dist/cases.d.ts": "type Case = number;\nexport { type Case };\n",
    }
    manifest = {"dependencies": {"words": "1"}, "devDependencies": {"typescript": "*"}}
    repo.commit(
        {
            **SUM,
            "src/shop/cart.ts": code + "\n",
            "tsconfig.json": _typed(paths={"@/*": ["./src/*"]}),
            "package.json": json.dumps(manifest | {"scripts": {"typecheck": "tsc"}}),
            ".gitignore": "node_modules\n",
        }
    ).write({f"node_modules/words/{path}": text for path, text in words.items()})
    shutil.copytree(CACHE / "node/node_modules/typescript", repo.path / "node_modules/typescript")
    (repo.path / "node_modules/.bin").mkdir()
    (repo.path / "node_modules/.bin/tsc").symlink_to("../typescript/bin/tsc")
    done = repaired(repo, mend="types")
    assert (done.errors, wanted in done.text("src/shop/cart.ts")) == ([], True)


@pytest.mark.real(component="node")
def test_eslints_fixes_stay_on_the_attempts_lines(toolchains, tmp_path):
    repo = SAMPLES["jest"].check_out(tmp_path / "repo")
    repo.edit({"calc.js": ("return a * 2", "let twice = a * 2;\n  return twice")})
    repo.edit({"eslint.config.js": ("no-unused-vars", "prefer-const")}).commit()
    done = repaired(repo, {"calc.js": ("return a - b", "let total = a + b;\n  return total")})
    assert done.errors == []
    assert "const total" in done.text("calc.js")
    assert "let twice" in done.text("calc.js")
