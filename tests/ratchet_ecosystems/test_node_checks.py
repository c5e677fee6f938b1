"""The command lines of Node's checkers, as a package's scripts shape them."""

import json
from pathlib import Path

import pytest

from ratchet_ecosystems.base.checker import Call
from ratchet_ecosystems.node.script_steps import with_script_steps
from ratchet_ecosystems.registry import checkers_of
from tests.support.direct.environments import environment
from tests.support.snapshots import snapshot_of

NO_EMIT = "--noEmit --emitDeclarationOnly false --pretty false"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("eslint --fix --ext .ts src", ["eslint --ext .ts src --format=json --quiet"]),
        ("eslint -c e.js --max-warnings 0", ["eslint -c e.js . --format=json"]),
        ("oxlint --deny-warnings lib", ["oxlint lib --format=json --ignore-pattern=node_modules"]),
        ("prettier -c 'a/**' && prettier -w 'a/**'", ["prettier --list-different 'a/**'"]),
        ("oxfmt", ["oxfmt --list-different ."]),
        ("biome lint --write src", ["biome lint --reporter=github --max-diagnostics=none src"]),
        ("tsc -p a --noEmit && tsc -w -p b", [f"tsc -p a {NO_EMIT}", f"tsc -p b {NO_EMIT}"]),
        ("tsc -b web", ["tsc --build --force web --pretty false"]),
        ("tsc -p parts.json", ["tsc --build --force parts.json --pretty false"]),
    ],
)
def test_a_checker_keeps_the_scripts_scope_and_never_fixes(script, expected, tmp_path):
    files = {
        "package.json": json.dumps({"scripts": {"lint": script}}),
        "parts.json": '{"files": [], "references": [{"path": "a"}]}',
    }
    project = environment("javascript", (script.split()[0],))
    (checker,) = checkers_of(project)
    line = checker.command(Call(project, snapshot_of(tmp_path, files), Path()))[-1]
    assert [part.partition(" || ")[0] for part in line.split("; ") if " || " in part] == expected


def test_other_steps_become_checkers_or_are_named(tmp_path):
    scripts = {"test": "ava && tsd && cypress run", "lint": "standard --fix"}
    snapshot = snapshot_of(tmp_path, {"package.json": json.dumps({"scripts": scripts})})
    project = with_script_steps(environment("javascript", ("script steps",)), snapshot)
    assert {one.name: one.gate for one in checkers_of(project)} == {
        "tsd": "types",
        "standard": "lint",
    }
    assert project.not_checked == ("cypress run: not run, as it needs a browser",)
