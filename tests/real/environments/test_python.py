"""Python projects from a fresh clone, with uv, real interpreters and an index of our own."""

import sys

import pytest

from tests.support.real.registries import PASSWORD, private_index
from tests.support.repository import BUGGY, FIXED, TESTS

pytestmark = pytest.mark.real(component="environments")

CASES = """import unittest

from calc import add, double


class Sums(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)

    def test_double(self):
        for number in (4, 5):
            with self.subTest(number):
                self.assertEqual(double(number), number + number)
"""
HARMFUL = {"calc.py": ("a - b", "a + b", "a * 2", "a * 2 if a == 4 else 0")}
MANAGE = """import os, sys
from django.core.management import execute_from_command_line

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
execute_from_command_line(sys.argv)
"""
SETTINGS = """INSTALLED_APPS = ["django.contrib.staticfiles"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}}
STATIC_URL, STATIC_ROOT, STATICFILES_DIRS = "/s/", "collected", ["static"]
STORAGES = {"staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.ManifestStaticFilesStorage"}}
"""
STATIC = """
    def test_static(self):
        from django.templatetags.static import static

        self.assertRegex(static("a.css"), r"a\\.\\w+\\.css")
"""
EXTENSION = """#include <Python.h>
static PyObject *add(PyObject *self, PyObject *args) {
    int a, b;
    return PyArg_ParseTuple(args, "ii", &a, &b) ? PyLong_FromLong(a - b) : NULL;
}
static PyMethodDef methods[] = {{"add", add, METH_VARARGS, ""}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_fast", "", -1, methods};
PyMODINIT_FUNC PyInit__fast(void) { return PyModule_Create(&module); }
"""
PACKAGED = """[build-system]
requires = ["setuptools>=74.1", "setuptools-scm"]
build-backend = "setuptools.build_meta"
[project]
name = "calc"
dynamic = ["version"]
scripts.calc = "calc:main"
[tool.setuptools]
ext-modules = [{name = "calc._fast", sources = ["src/calc/fast.c"]}]
[tool.setuptools_scm]
version_file = "src/calc/_version.py"
"""


def needing(*requirements):
    return f'[project]\nname = "calc"\nversion = "1"\ndependencies = {list(requirements)}\n'


@pytest.mark.parametrize(
    "more", [{}, {"Makefile": "test:\n\tpython -m unittest\n"}], ids=["pytest", "unittest"]
)
def test_a_suite_in_one_file_is_run_test_by_test(repo, more):
    repo.commit({"calc.py": BUGGY, "tests.py": CASES, **more}).card()
    report = repo.verify(FIXED).report
    assert (report["verdict"], report["test"]["proving"]) == (
        "accepted",
        ["tests.py::Sums::test_add"],
    )
    assert report["test"]["coveragePct"] == 100
    assert (
        "tests.py::Sums::test_double (tests.py:13): AssertionError: 0 != 10"
        in repo.verify(HARMFUL).reasons
    )
    assert "No module named 'gone'" in repo.verify({"calc.py": f"import gone\n{BUGGY}"}).reasons


def test_django_runs_its_own_tests_once_its_static_files_are_collected(repo):
    cases = CASES.replace("import unittest", "from django import test").replace(
        "unittest.", "test."
    )
    files = {
        "manage.py": MANAGE,
        "settings.py": SETTINGS,
        "calc.py": BUGGY,
        "tests.py": cases + STATIC,
    }
    files |= {"static/a.css": "", "requirements.txt": "django>=4.2,<6\n"}
    repo.commit({f"site/{name}": text for name, text in files.items()}).card(
        tests="site/tests.py::Sums::test_add"
    )
    report = repo.verify({"site/calc.py": FIXED["calc.py"]}).report
    assert (report["verdict"], report["test"]["passed"], report["blindSpots"]) == (
        "accepted",
        3,
        [],
    )
    assert (
        "No module named 'gone'" in repo.verify({"site/calc.py": f"import gone\n{BUGGY}"}).reasons
    )


def test_the_project_is_built_for_each_side_with_its_version_program_and_extension(repo):
    test = """import subprocess

from calc._version import version


def test_add():
    assert (version[:3], subprocess.check_output(["calc"])) == ("2.0", b"5\\n")
"""
    main = "from calc._fast import add\n\n\ndef main():\n    print(add(2, 3))\n"
    files = {"pyproject.toml": PACKAGED, "src/calc/__init__.py": main, "src/calc/fast.c": EXTENSION}
    repo.commit({**files, "tests/test_calc.py": test, ".gitignore": "*.so\n_version.py\n"}).card()
    repo.git("tag", "v2.0.0")
    ended = repo.verify({"src/calc/fast.c": ("a - b", "a + b")})
    assert ended.report["test"]["proving"] == ["tests/test_calc.py::test_add"], ended.reasons
    broken = repo.verify({"src/calc/fast.c": ("a - b", "a +")})
    assert (broken.verdict, broken.report["compiled"]) == ("rejected", False)


def test_another_python_is_found_or_fetched_and_one_that_cannot_be_is_named(repo):
    minor = 12 if sys.version_info.minor != 12 else 13
    check = f"import sys\nassert sys.version_info[:2] == (3, {minor})\n"
    repo.commit(
        {"calc.py": BUGGY, "tests/test_calc.py": check + TESTS, ".python-version": f"3.{minor}\n"}
    )
    assert repo.card().verify(FIXED).verdict == "accepted"
    ended = repo.commit({".python-version": "2.7\n"}).verify(FIXED)
    assert (ended.status, ".python-version asks for Python 2.7" in ended.reasons) == (3, True)


def test_a_linter_runs_at_the_version_and_on_the_files_that_pre_commit_gives(calc):
    hooks = "repos: [{repo: https://forge.test/ruff, rev: v0.1.15, hooks: [{id: ruff, exclude: ^tools/}]}]"
    calc.write({".pre-commit-config.yaml": hooks})
    calc.commit({"ruff.toml": '[lint]\nselect = ["F401", "PLR17"]\n'})
    newly_a_fault = "total = a + b\n    if total < -99:\n        total = -99\n    return total"
    patch = {"calc.py": ("return a - b", newly_a_fault), "tools/note.py": "import os\n"}
    assert calc.verify(patch).report["lintErrors"] == []
    assert "F401" in calc.verify({"calc.py": f"import os\n{BUGGY}"}).reasons


def test_credentials_reach_the_private_index_and_nothing_else(repo, monkeypatch):
    test = f'import os, ledger\nassert "{PASSWORD}" not in str(os.environ)\n{TESTS}'
    with private_index("ledger") as index:
        source = f'[tool.uv]\nsources.ledger.index = "ours"\nindex = [{{name = "ours", url = "{index}", explicit = true}}]\n'
        repo.commit(
            {
                "pyproject.toml": needing("ledger") + source,
                "calc.py": BUGGY,
                "tests/test_calc.py": test,
            }
        )
        monkeypatch.setenv("UV_INDEX_OURS_USERNAME", "reader")
        monkeypatch.setenv("UV_INDEX_OURS_PASSWORD", PASSWORD)
        assert repo.card().verify(FIXED).status == 3
        monkeypatch.setenv(
            "AGENT_REGISTRY_VARIABLES", "UV_INDEX_OURS_USERNAME, UV_INDEX_OURS_PASSWORD"
        )
        ended = repo.verify(FIXED)
        assert ended.verdict == "accepted", ended.reasons
        elsewhere = repo.verify({**FIXED, "pyproject.toml": ("/simple", "/other")})
    assert (elsewhere.verdict, "new source of packages" in elsewhere.reasons) == (
        "needs_review",
        True,
    )


def test_a_patchs_dependency_is_installed_after_the_security_gate(repo, osv):
    files = {"calc.py": BUGGY, "tests/test_calc.py": f"import six\n{TESTS}"}
    repo.commit({**files, "pyproject.toml": needing("six==1.16.0")}).card()
    code = "import toolz\n\n" + BUGGY.replace("a - b", "toolz.identity(a + b)")
    adding = {"pyproject.toml": needing("six==1.16.0", "toolz==0.12.0"), "calc.py": code}
    ended = repo.verify(adding)
    assert (ended.verdict, ended.report["test"]["passed"]) == ("needs_review", 2)
    assert "adds a dependency: toolz" in ended.reasons
    assert repo.verify(adding, "--allow-dependencies").verdict == "accepted"
    assert "No module named 'six'" in repo.verify({**FIXED, "pyproject.toml": needing()}).reasons
    refused = repo.card(constraints="No new dependencies.").verify(adding)
    assert "not installed: the security gate objects to toolz" in refused.reasons


def test_a_step_of_cis_runs_in_the_shell_that_ci_gives_it(repo):
    steps = "jobs: {a: {steps: [{run: 'touch made.{a,b}'}, {run: pytest}]}}"
    files = {"calc.py": BUGGY, "tests/test_calc.py": f'open("made.b").close()\n{TESTS}'}
    assert (
        repo.commit({**files, ".github/workflows/ci.yml": steps}).card().verify(FIXED).status == 0
    )


def test_pytest_is_held_back_for_a_plugin_that_it_has_outgrown(repo):
    files = {
        "requirements.txt": "pytest\npytest-gitignore==1.3\n",
        "calc.py": "def add(a, b):\n    return a - b\n",
        "test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
        "test_zero.py": "from calc import add\n\n\ndef test_zero():\n    assert add(2, 0) == 2\n",
    }
    ended = repo.commit(files).card().verify({"calc.py": ("a - b", "a + b")})
    assert ended.verdict == "accepted", ended.reasons
