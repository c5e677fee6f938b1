"""The commands of `agent rules export`, typed as a person would."""

import json

import pytest

from tests.support.exports import export, typed

pytestmark = pytest.mark.real(component="environments")
PROJECT = """[project]
name = "shop"
version = "1"
description = "A shop"
optional-dependencies = { test = ["six"], docs = ["sphinx"] }
[dependency-groups]
dev = ["iniconfig"]
[tool.ruff.lint]
select = ["E501"]
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
"""
MANIFEST = {
    "scripts": {
        "pretest": "semver 1.2.3 > made.txt",
        "test": "mocha --watch",
        "lint": "prettier -w test",
    },
    "devDependencies": {"mocha": "10", "prettier": "3", "semver": "7"},
}


@pytest.mark.parametrize(
    ("files", "passed"),
    [
        (
            {
                "pyproject.toml": PROJECT,
                "src/shop/__init__.py": "",
                "requirements-test.txt": "idna\n",
                "tests/test_a.py": "import idna, shop, six\n\ndef test_a():\n    assert shop\n",
            },
            "1 passed",
        ),
        (
            {
                "web/package.json": json.dumps(MANIFEST),
                "web/test/a.test.js": 'it("reads", () => require("fs").readFileSync("made.txt"));\n',
            },
            "1 passing",
        ),
    ],
)
def test_the_exported_commands_work_in_a_fresh_checkout(repo, files, passed):
    (recipe,) = export(repo.commit(files))["recipes"]
    done = typed(repo, recipe, "install", "build", "test", "check")
    assert (done.returncode, passed in done.stdout) == (0, True), (recipe, done.stderr)
    assert recipe["check"] and "already" not in str(recipe)


def test_a_project_that_does_not_install_gives_no_recipe_though_its_tests_pass(repo):
    files = {"src/shop/__init__.py": "", "tests/test_a.py": "def test_a():\n    pass\n"}
    report = export(repo.commit(files | {"pyproject.toml": PROJECT.replace("description", "#")}))
    assert report["recipes"] == [] and "installing the project fails" in report["notes"][0]
