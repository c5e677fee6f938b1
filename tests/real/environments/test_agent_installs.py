"""The agent asks for dependencies, and founds projects, with the real package managers."""

import json

import pytest

from tests.support.scripted_model import calls, edit, shell, submit, write

pytestmark = [pytest.mark.real(component="environments"), pytest.mark.usefixtures("osv")]

INSTALL = "install", {}
HEAD = 'const test = require("node:test");\nconst assert = require("node:assert");\n'
DELAY = write("delay.js", 'const ms = require("ms");\nexports.delay = (text) => ms(text);\n')
DELAY_TEST = write(
    "test/delay.js",
    f'{HEAD}test("reads", () => assert.equal(require("../delay.js").delay("2s"), 2000));\n',
)
MANIFEST = {"name": "waits", "version": "1.0.0", "scripts": {"test": "node --test"}}
WITH_MS = write("package.json", json.dumps(MANIFEST | {"dependencies": {"ms": "^2.1.3"}}))


def locked_project(repo):
    lock = {"name": "waits", "lockfileVersion": 3, "packages": {"": {"name": "waits"}}}
    files = {"package.json": json.dumps(MANIFEST), "package-lock.json": json.dumps(lock)}
    return repo.commit({**files, "test/old.js": f'{HEAD}test("runs", () => assert.ok(1));\n'})


def test_a_dependency_is_installed_and_locked_and_waits_for_consent(repo, model):
    model.says(
        calls(
            shell("node -e 'require(\"ms\")'"),
            WITH_MS,
            INSTALL,
            shell("node -p 'require(\"ms\")(1000)'"),
        ),
        calls(DELAY, DELAY_TEST, submit("Add delay")),
    )
    ended = locked_project(repo).agent("run", "Add delay, which reads a duration", "--json")
    before, _, installed, after = model.results(1)
    assert ("Cannot find module" in before, installed, after) == (True, "Installed ms 2.1.3.", "1s")
    assert (ended.verdict, len(ended.report["reasons"])) == ("needs_review", 1), ended.reasons
    assert '"node_modules/ms"' in ended.patch
    assert repo.agent("fix", "--allow-dependencies", "--json").verdict == "accepted"


def test_what_the_security_gate_objects_to_is_not_installed(repo, model):
    model.says(calls(WITH_MS, INSTALL, shell("node -e 'require(\"ms\")'")), "GIVE UP: no")
    locked_project(repo).card(goals="Add delay", constraints="No new dependencies.").run()
    _, refused, after = model.results(1)
    assert ("gate objects" in refused, "Cannot find module" in after) == (True, True)


PYPROJECT = """[project]
name = "waits"
version = "1"
dependencies = ["six==1.17.0"]

[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[tool.pytest.ini_options]
testpaths = ["tests"]
"""
FOUNDINGS = {
    "node": ((WITH_MS, write(".gitignore", "node_modules\n"), DELAY, DELAY_TEST), "npm test"),
    "python": (
        (
            write("pyproject.toml", PYPROJECT),
            write(
                "src/waits/__init__.py",
                "import six\n\n\ndef delay(text):\n    return int(six.ensure_str(text))\n",
            ),
            write(
                "tests/test_delay.py",
                "from waits import delay\n\n\ndef test_reads():\n    assert delay(b'2') == 2\n",
            ),
        ),
        "pytest",
    ),
}


@pytest.mark.parametrize("language", FOUNDINGS)
def test_a_project_is_founded_from_nothing(repo, model, language):
    files, command = FOUNDINGS[language]
    model.says(calls(*files, INSTALL, shell(command)), calls(submit("Add delay")))
    repo.commit({"README.md": "# Waits\n"})
    ended = repo.agent("run", "Write a library with delay", "--allow-dependencies", "--json")
    assert "exit status" not in model.results(1)[-1]
    assert (ended.verdict, ended.report["basis"]) == ("accepted", "proof"), ended.reasons


def test_a_new_project_cannot_name_its_own_source_of_packages(repo, model):
    manifest = MANIFEST | {"dependencies": {"ms": "git+https://example.invalid/ms.git"}}
    model.says(
        calls(write("package.json", json.dumps(manifest)), DELAY_TEST, INSTALL), "GIVE UP: no"
    )
    repo.commit({"README.md": "# Waits\n"}).agent("run", "Write a library with delay")
    assert "outside the registry" in model.results(1)[-1]


def test_makemigrations_runs_and_its_file_reaches_the_patch(repo, model):
    settings = (
        "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop']\n"
        "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db.sqlite3'}}\n"
    )
    manage = (
        "import os, sys\nfrom django.core.management import execute_from_command_line\n"
        "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\nexecute_from_command_line(sys.argv)\n"
    )
    case = "from django.test import TestCase\n\n\nclass Shop(TestCase):\n    def test_it(self):\n        {}\n"
    files = {"settings.py": settings, "manage.py": manage, "requirements.txt": "Django==5.1.15\n"}
    files |= dict.fromkeys(("shop/__init__.py", "shop/migrations/__init__.py"), "")
    files |= {
        "shop/models.py": "from django.db import models\n",
        "shop/tests.py": case.format("self.assertTrue(1)"),
    }
    stored = "from shop.models import Item\n        self.assertEqual(Item.objects.create(price=2).price, 2)"
    model.says(
        calls(
            edit(
                "shop/models.py",
                "models\n",
                "models\n\n\nclass Item(models.Model):\n    price = models.IntegerField()\n",
            ),
            write("shop/test_item.py", case.format(stored)),
            shell("python manage.py makemigrations && python manage.py migrate"),
            submit("Add items"),
        )
    )
    ended = repo.commit(files).agent("run", "Add an Item model with a price", "--json")
    wanted = ["shop/migrations/0001_initial.py", "shop/models.py", "shop/test_item.py"]
    assert (ended.verdict, sorted(ended.report["changedFiles"])) == ("accepted", wanted), (
        ended.reasons
    )


def test_uvs_lock_is_brought_up_to_date(repo, model):
    project = '[project]\nname = "waits"\nversion = "1"\nrequires-python = ">=3.11"\n'
    lock = 'version = 1\nrequires-python = ">=3.11"\n\n[[package]]\nname = "waits"\n'
    lock += 'version = "1"\nsource = { virtual = "." }\n'
    repo.commit(
        {"pyproject.toml": project, "uv.lock": lock, "test_old.py": "def test_it(): pass\n"}
    )
    wider = write("pyproject.toml", f'{project}dependencies = ["six==1.17.0"]\n')
    model.says(calls(wider, INSTALL, shell("grep -A1 '^name = \"six' uv.lock")), "GIVE UP: no")
    repo.agent("run", "Use six")
    assert model.results(1)[1:] == ["Installed six 1.17.0.", 'name = "six"\nversion = "1.17.0"']
