"""What is read from a Node.js project's files. Nothing is installed."""

import json

import pytest

from ratchet.settings.load import load_settings
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.recipe import as_toml, job_for, variables, with_steps
from ratchet_ecosystems.node.build import FOREIGN, build_steps
from ratchet_ecosystems.node.ci_steps import with_unrun_steps
from ratchet_ecosystems.node.managers import manager_of
from ratchet_ecosystems.node.workspace import Workspace
from tests.support.snapshots import snapshot_of

CI = """jobs:
  backend:
    steps: [{run: make generate}, {run: pytest, env: {WHO: python}}]
  browser:
    steps: [{run: npm run test:e2e, env: {WHO: browser}}]
  unit:
    steps:
      - run: npm ci
      - run: npm run lint
      - run: npm run codegen
      - {run: npm test, env: {WHO: node, PATH: /odd, KEY: "${{ secrets.KEY }}"}}
      - run: npm run build
"""


def package(**fields):
    return json.dumps(fields)


def library(name, *needs, main="dist/index.js"):
    dependencies = dict.fromkeys(needs, "*")
    return package(name=name, main=main, dependencies=dependencies, scripts={"build": "tsc"})


SHOP = {
    "package.json": package(workspaces=["packages/*", "!packages/old"]),
    "packages/app/package.json": library("app", "ui", "plain"),
    "packages/ui/package.json": library("ui", "core"),
    "packages/core/package.json": library("core", "app"),
    "packages/plain/package.json": library("plain", main="./index.js"),
    "packages/plain/index.js": "",
    "packages/old/package.json": library("old"),
    "packages/app/sample/package.json": library("sample"),
}


def steps_in(snapshot, folder):
    environment = Environment(folder, "javascript")
    job = job_for(snapshot, environment, FOREIGN)
    return with_steps(environment, build_steps(snapshot, environment, job))


@pytest.mark.parametrize(
    ("manifest", "files", "expected"),
    [
        ({}, {}, ("npm", "", "")),
        ({}, {"pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}, ("pnpm", "8", "pnpm-lock.yaml")),
        ({}, {"yarn.lock": "# yarn lockfile v1\n"}, ("yarn", "1", "yarn.lock")),
        ({}, {"yarn.lock": "__metadata:\n  version: 8\n"}, ("yarn", "4", "yarn.lock")),
        (
            {},
            {"yarn.lock": "", ".yarnrc.yml": "yarnPath: .yarn/yarn-3.6.4.cjs\n"},
            ("yarn", "3.6.4", "yarn.lock"),
        ),
        ({}, {"bun.lock": ""}, ("bun", "1", "bun.lock")),
        (
            {"packageManager": "pnpm@9.1.0+sha512.ab"},
            {"package-lock.json": ""},
            ("pnpm", "9.1.0", ""),
        ),
        (
            {"devEngines": {"packageManager": {"name": "pnpm", "version": "^11.2"}}},
            {},
            ("pnpm", "11.2", ""),
        ),
        ({"packageManager": "pnpm@https://host.test/x.tgz"}, {}, ("pnpm", "10", "")),
    ],
)
def test_the_package_manager_is_the_declared_one(tmp_path, manifest, files, expected):
    snapshot = snapshot_of(tmp_path, {"package.json": package(**manifest), **files})
    assert manager_of(Workspace.around(snapshot, "")) == expected


def test_a_workspace_has_only_the_packages_that_it_lists(tmp_path):
    snapshot = snapshot_of(tmp_path, SHOP)
    roots = {
        f: Workspace.around(snapshot, f"packages/{f}").root for f in ("app", "old", "app/sample")
    }
    assert roots == {"app": "", "old": "packages/old", "app/sample": "packages/app/sample"}


def test_neighbours_that_are_loaded_through_a_build_are_built_in_order(tmp_path):
    build = steps_in(snapshot_of(tmp_path, SHOP), "packages/app").build
    assert list(map(str, build)) == [f"`npm run build` in packages/{n}" for n in ("core", "ui")]


def test_ci_gives_the_variables_and_the_steps_before_this_packages_tests(tmp_path):
    files = {
        "package.json": "{}",
        ".github/workflows/ci.yml": CI,
        ".env.test": 'export A="1 2"\nWHO=file\n',
    }
    snapshot = snapshot_of(tmp_path, files)
    environment = steps_in(snapshot, "")
    assert [step.run for step in environment.build] == ["npm run codegen"]
    job = job_for(snapshot, environment, FOREIGN)
    assert variables(snapshot, environment, job) == {"A": "1 2", "WHO": "node"}


def test_the_recipe_that_is_shown_reads_back_as_the_same_steps(tmp_path):
    found = steps_in(snapshot_of(tmp_path, SHOP), "packages/app")
    given = load_settings(None, as_toml(found).encode()).packages["packages/app"]
    assert (
        with_steps(Environment(found.folder, "javascript", overrides=given), ()).build
        == found.build
        != ()
    )


def test_what_ci_also_checks_and_builds_is_named(tmp_path):
    scripts = {"test": "mocha", "lint": "eslint .", "codegen": "cpy a b", "build": "tsup src"}
    snapshot = snapshot_of(
        tmp_path, {"package.json": package(scripts=scripts), ".github/workflows/ci.yml": CI}
    )
    assert with_unrun_steps(steps_in(snapshot, ""), snapshot).not_checked == (
        "other steps of CI: tsup src",
    )
