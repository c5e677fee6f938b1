"""What is read from a package.json's scripts, and from the packages around it."""

import json

import pytest

from ratchet_repo.projects.file_roles import is_test_module
from ratchet_repo.projects.probe import probe
from ratchet_repo.syntax.javascript.packaging import other_steps
from ratchet_repo.syntax.javascript.scripts import (
    migrating_steps,
    runner_steps,
    steps_before_tests,
    steps_out_of_reach,
    uses_of,
)
from tests.support.projects import package
from tests.support.snapshots import snapshot_of


@pytest.fixture
def scripted(tmp_path):
    def snapshot(scripts, ci=(), **files):
        steps = json.dumps({"jobs": {"ci": {"steps": [{"run": line} for line in ci]}}})
        manifest = json.dumps({"scripts": scripts})
        files |= {"package.json": manifest, ".github/workflows/ci.yml": steps}
        return snapshot_of(tmp_path, files)

    return snapshot


def lines(commands):
    return [command.line for command in commands]


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("npm run -s unit -- --x 'a b'", ["jest --x 'a b'"]),
        ("npm run unit --silent", ["jest"]),
        ("yarn unit -w 2", ["jest -w 2"]),
        ("pnpm --silent run unit && bun run t:a", ["jest", "mocha a"]),
        ("node --run unit; nr t:b", ["jest", "ava"]),
        ("run-s -l t:* 'unit -- -i'", ["mocha a", "ava", "jest -i"]),
        ("npm-run-all --parallel t:**", ["mocha a", "ava", "vitest"]),
        ('concurrently -n one,two "npm:t:*(!b)" "jest -i"', ["mocha a", "jest -i"]),
        ("cross-env TZ=UTC yarn unit", ["env TZ=UTC jest"]),
        ("export A=1 && dotenv -e .env.test -- jest", ["env A=1 dotenv -e .env.test -- jest"]),
        ("env-cmd -f ci.env mocha", ["env-cmd --silent -f ci.env mocha"]),
        ("nyc -r lcov --all npm run t:a && nyc report", ["mocha a"]),
        ("c8 --100 node --import tsx --test 'test/*.ts'", ["node --import tsx --test 'test/*.ts'"]),
        ("npx --no-install vitest | tee log", ["vitest | tee log"]),
        ("pnpm exec mocha $(find test -name '*.js')", ["mocha $(find test -name '*.js')"]),
        ("./node_modules/.bin/_mocha && yarn jest", ["mocha", "jest"]),
        (
            "node --experimental-vm-modules node_modules/jest/bin/jest.js -i",
            ['env NODE_OPTIONS="$NODE_OPTIONS --experimental-vm-modules" jest -i'],
        ),
        ("node ./node_modules/vitest/dist/cli-wrapper.js --run", ["vitest --run"]),
        ("craco test && borp && bun test", ["craco test", "borp", "bun test"]),
        ("npm test && npm run unit", ["jest"]),
        ("tape test/*.js", []),
    ],
)
def test_a_script_is_followed_to_its_runners(test, expected, scripted):
    scripts = {"test": test, "unit": "jest", "t:a": "mocha a", "t:b": "ava", "t:b:c": "vitest"}
    assert lines(runner_steps(scripted(scripts), "")) == expected


@pytest.mark.parametrize(
    ("scripts", "ci", "expected"),
    [
        ({"test:watch": "jest --watch", "test:unit": "jest unit"}, [], ["jest unit"]),
        ({"test": "eslint .", "all": "mocha"}, ["npm ci", "npm run all"], ["mocha"]),
        ({"test": "pnpm -r test", "test:watch": "vitest"}, [], []),
        ({}, ["npx vitest run"], ["vitest run"]),
        (
            {"test": "jest", "e2e": "jest --config e2e.json"},
            ["npm test -- --coverage", "npm run e2e"],
            ["jest", "jest --config e2e.json"],
        ),
    ],
)
def test_other_scripts_and_ci_stand_in_for_test_or_add_to_it(scripts, ci, expected, scripted):
    assert lines(runner_steps(scripted(scripts, ci), "")) == expected


def test_each_step_prepares_checks_or_is_out_of_reach(scripted):
    scripts = {
        "pretest": "rimraf dist && npm run build -w core && xo && node scripts/gen.js",
        "test": "tsc && tsc --noEmit && node check-docs.js && mocha && tsd && playwright test",
        "posttest": "npm audit && echo done && node surface.js",
        "lint": "eslint . && cd web && stylelint '*.css'",
    }
    snapshot = scripted(scripts, ["npx playwright install", "npx cypress run"])
    before = ["rimraf dist", "npm run build -w core", "node scripts/gen.js", "tsc"]
    others = ["xo", "node check-docs.js", "tsd", "node surface.js", "cd web && stylelint '*.css'"]
    assert steps_before_tests(snapshot, "") == before
    assert lines(other_steps(snapshot, "")) == others
    assert lines(steps_out_of_reach(snapshot, "")) == [
        "playwright test",
        "npm audit",
        "cypress run",
    ]


def test_a_tool_has_the_scope_of_the_checks_before_that_of_other_scripts(scripted):
    scripts = {
        "test": "jest && eslint src",
        "fix": "eslint --fix . && prettier --write lib",
        "version": "prettier --write CHANGELOG.md",
    }
    snapshot = scripted(scripts, ["npx eslint bin", "npx eslint $(git diff --name-only)"])
    assert lines(uses_of(snapshot, "", "eslint")) == ["eslint src", "eslint bin"]
    assert lines(uses_of(snapshot, "", "prettier")) == ["prettier --write lib"]


def tools(tmp_path, files):
    return {project.folder: list(project.tools) for project in probe(snapshot_of(tmp_path, files))}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"package.json": package("jest", "prettier", "eslint")}, ["jest"]),
        ({"package.json": package("xo && tape test.js")}, ["script steps", "npm test"]),
        ({"package.json": package("standard"), ".eslintrc": ""}, ["script steps"]),
        ({"package.json": package("vue-tsc -b"), "tsconfig.json": "{}"}, ["vue-tsc"]),
        ({"package.json": package("node t.js"), "t.js": "require('node:test')"}, ["node --test"]),
        ({"package.json": package('echo "no test specified" && exit 1')}, []),
    ],
)
def test_a_tool_is_a_gate_where_it_is_run_or_configured(files, expected, tmp_path):
    assert tools(tmp_path, files) == {"": expected}


def test_only_a_real_package_is_a_project(tmp_path):
    files = {
        "package.json": package("mocha 'src/**/*.spec.js'"),
        "src/package.json": '{"type": "module"}',
        "src/a.spec.js": "",
        "examples/plain/package.json": package("react-scripts test"),
        "examples/tested/package.json": package("jest"),
        "examples/tested/a.test.js": "",
    }
    assert tools(tmp_path, files) == {"": ["mocha"], "examples/tested": ["jest"]}


def test_a_members_tests_are_left_to_the_root_that_runs_them(tmp_path):
    files = {
        "package.json": package("jest", jest={"projects": ["<rootDir>/packages/*"]}),
        "packages/listed/package.json": package("jest"),
        "packages/other/package.json": package("mocha"),
        "tools/hoisted/package.json": package("jest"),
        "tools/bare/package.json": package("echo none", "jest"),
    }
    files |= {path.replace("package.json", "a.test.js"): "" for path in files if "/" in path}
    assert tools(tmp_path, files) == {
        "": ["jest"],
        "packages/listed": [],
        "packages/other": ["mocha"],
        "tools/hoisted": ["jest"],
        "tools/bare": [],
    }


def test_the_layouts_that_runners_collect_hold_tests():
    tests = ["test/math.js", "test.js", "test.ts", "test/app.e2e-spec.ts", "lib/a_spec.js"]
    others = ["test/_util.js", "test/helpers.js", "test/data/a.js", "src/api-spec.ts", "a/test.ts"]
    assert list(filter(is_test_module, tests + others)) == tests


@pytest.mark.parametrize(("own", "count"), [("jest test/unit", 2), ("jest", 1), ("jest test", 1)])
def test_cis_other_files_for_the_same_runner_are_run_too(scripted, own, count):
    scripts = {"test": own, "test:slow": "jest test/slow --coverage"}
    files = {"test/unit/a.js": "", "test/slow/a.js": ""}
    assert len(runner_steps(scripted(scripts, ["npm run test:slow"], **files), "")) == count


def test_a_migration_is_neither_a_build_nor_a_check(scripted):
    snapshot = scripted({"pretest": "knex migrate:latest", "test": "prisma db push && jest"})
    assert migrating_steps(snapshot, "") == ["knex migrate:latest", "prisma db push"]
    assert (steps_before_tests(snapshot, ""), other_steps(snapshot, "")) == ([], [])
