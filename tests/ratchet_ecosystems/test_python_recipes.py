"""What is read from a Python project's files. Nothing is installed."""

import pytest

from ratchet.errors import EnvironmentFault
from ratchet_ecosystems.python.collection import collecting_options
from ratchet_ecosystems.python.pre_commit import hooks_of
from ratchet_ecosystems.python.prepare import requirements_of
from ratchet_ecosystems.python.versions import wish_of
from ratchet_repo.projects.probe import Project, probe
from ratchet_repo.syntax.python.requirements import from_poetry
from tests.support.snapshots import snapshot_of

ROOT = Project("", "python")
CI = ".github/workflows/ci.yml"
CASE = "import unittest\n\nclass Sums(unittest.TestCase):\n    def test_it(self): pass\n"


def job(*commands):
    return "jobs: {unit: {steps: [" + ", ".join(f"{{run: '{c}'}}" for c in commands) + "]}}"


def plan_for(folder, files, project=ROOT):
    plan = requirements_of(snapshot_of(folder, files), project)[0]
    return plan["project"]["dependencies"], plan["tool"]["uv"]


def test_groups_for_work_are_taken_and_followed_without_running_the_project(tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["a>=1"]\n'
        '[project.optional-dependencies]\nfast = ["b"]\ngpu = ["never"]\nxml = ["x"]\n'
        '[dependency-groups]\ndev = ["shop[fast]", {include-group = "more"}]\nmore = ["c"]\ndocs = ["never"]\n',
        "setup.py": "raise SystemExit\nsetup(extras_require={'test': ['d']})",
        "requirements/test.txt": "-e .\n-r shared.txt\ne==1 \\\n  --hash=x  # why\n-e git+https://host.test/f.git@v1#egg=f\n",
        "requirements/shared.txt": "g\n",
        "requirements/test-min.txt": "e==0\n",
        "tox.ini": "[testenv]\nextras = xml\ndeps =\n  h\n  py38: never\n",
    }
    wanted = [
        "a>=1",
        "b",
        "c",
        "d",
        "e==1",
        "f @ git+https://host.test/f.git@v1#egg=f",
        "g",
        "h",
        "x",
    ]
    assert plan_for(tmp_path, files)[0] == wanted


def test_a_lock_pins_unless_the_manifest_has_moved_on(tmp_path):
    entries = [
        ("a", "1.5", ""),
        ("b", "1.0", ""),
        ("c", "1", "python_version < '3.9'"),
        ("c", "2", "python_version >= '3.9'"),
    ]
    lock = "".join(
        f'[[package]]\nname = "{name}"\nversion = "{version}"\n'
        + f'resolution-markers = ["{marker}"]\n' * bool(marker)
        for name, version, marker in entries
    )
    files = {"pyproject.toml": '[project]\ndependencies = ["a", "b>=2"]\n', "uv.lock": lock}
    assert plan_for(tmp_path, files)[1]["constraint-dependencies"] == [
        "a==1.5",
        "c==1 ; (python_version < '3.9')",
        "c==2 ; (python_version >= '3.9')",
    ]


POETRY = """[tool.poetry.dependencies]
python = "^3.9"
ledger = {version = "^1.2", source = "our index"}
forms = {git = "https://git.test/forms.git", branch = "main"}
[[tool.poetry.source]]
name = "our index"
url = "https://index.test/simple"
priority = "explicit"
"""
POETRY_LOCK = """[[package]]
name = "ledger"
version = "1.4"
dependencies = {ledger-core = "*"}
[[package]]
name = "ledger-core"
version = "3"
source = {type = "legacy", url = "https://index.test/simple/", reference = "our index"}
[[package]]
name = "forms"
version = "1"
source = {type = "git", url = "https://git.test/forms.git", resolved_reference = "abc123"}
"""


def test_poetrys_sources_bind_direct_and_locked_packages(tmp_path):
    wanted, uv = plan_for(tmp_path, {"pyproject.toml": POETRY, "poetry.lock": POETRY_LOCK})
    assert {"ledger>=1.2,<2", "ledger-core", "forms"} == set(wanted)
    assert uv["sources"] == {
        "forms": {"git": "https://git.test/forms.git", "rev": "abc123"},
        "ledger": {"index": "our-index"},
        "ledger-core": {"index": "our-index"},
    }
    assert [(i["name"], i["explicit"]) for i in uv["index"]] == [("our-index", True)]


@pytest.mark.parametrize(
    ("files", "is_default"),
    [
        ({"requirements.txt": "--index-url https://index.test/simple\nledger\n"}, True),
        ({"requirements.txt": "--extra-index-url=https://index.test/simple\nledger\n"}, False),
        (
            {
                "pyproject.toml": '[[tool.pdm.source]]\nname = "ours"\nurl = "https://index.test/simple"\n'
            },
            False,
        ),
        (
            {
                "Pipfile": '[[source]]\nname = "pypi"\nurl = "https://index.test/simple"\n[packages]\nledger = "*"\n'
            },
            True,
        ),
    ],
)
def test_a_projects_own_index_is_asked_first(tmp_path, files, is_default):
    [index] = plan_for(tmp_path, files)[1]["index"]
    assert (index["url"], index["default"]) == ("https://index.test/simple", is_default)


def test_a_sibling_is_never_asked_of_an_index(tmp_path):
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\n[dependency-groups]\ndev = ["a"]\n',
        "libs/api/pyproject.toml": '[project]\nname = "api"\ndependencies = ["Shop_Core[sql]"]\n',
        "libs/core/pyproject.toml": '[project]\nname = "shop-core"\ndependencies = ["b"]\noptional-dependencies.sql = ["c"]\n',
    }
    assert plan_for(tmp_path, files, Project("libs/api", "python"))[0] == ["a", "b", "c"]


def test_a_path_outside_the_repository_is_named(tmp_path):
    manifest = (
        '[project]\ndependencies = ["ledger"]\n[tool.uv.sources]\nledger = {path = "../ledger"}\n'
    )
    with pytest.raises(EnvironmentFault, match=r"\.\./ledger is no project of this repository"):
        plan_for(tmp_path, {"pyproject.toml": manifest})


@pytest.mark.parametrize(
    ("poetrys", "pips"),
    [
        ("^1.2", ">=1.2,<2"),
        ("^0.3.1", ">=0.3.1,<0.4"),
        ("~1.2.3", ">=1.2.3,<1.3"),
        ("1.2.*", "==1.2.*"),
        (">=1 <3", ">=1,<3"),
        ("~=1.2", "~=1.2"),
        ("*", ""),
    ],
)
def test_poetrys_constraints_are_put_in_pips_words(poetrys, pips):
    assert from_poetry(poetrys) == pips


@pytest.mark.parametrize(
    ("files", "allowed"),
    [
        ({}, ["3.10.4", "3.11.2", "3.12.0"]),
        ({"pyproject.toml": '[project]\nrequires-python = ">=3.11"\n'}, ["3.11.2", "3.12.0"]),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.10"\n'}, ["3.10.4"]),
        ({"setup.py": "setup(python_requires='>=3.12')"}, ["3.12.0"]),
        (
            {
                ".python-version": "\ufeff3.11.9\r\n",
                "setup.cfg": "[options]\npython_requires = >=3.8\n",
            },
            ["3.11.2"],
        ),
        ({".tool-versions": "nodejs 22\npython 3.12.7\n"}, ["3.12.0"]),
    ],
)
def test_the_python_that_a_project_asks_for(tmp_path, files, allowed):
    wish = wish_of(snapshot_of(tmp_path, files), ROOT, ())
    assert list(filter(wish.allows, ["3.10.4", "3.11.2", "3.12.0"])) == allowed


def test_a_hook_has_its_version_arguments_and_scope(tmp_path):
    config = """exclude: ^vendor/
repos:
- repo: https://forge.test/ruff-pre-commit
  rev: 0a1b2c3d  # frozen: v0.4.10
  hooks: [{id: ruff, args: [--fix, --select=F], files: ^src/}]
"""
    [hook] = hooks_of(snapshot_of(tmp_path, {".pre-commit-config.yaml": config}))
    assert (hook.tool, hook.version, hook.arguments) == ("ruff", "0.4.10", ("--select=F",))
    assert list(map(hook.takes, ["src/a.py", "tests/a.py"])) == [True, False]


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"tests.py": CASE}, ("", "pytest")),
        ({"tests.py": CASE, CI: job("python -m unittest")}, ("", "unittest")),
        (
            {"tests.py": CASE, "test_b.py": "import pytest\n", CI: job("python -m unittest")},
            ("", "pytest"),
        ),
        ({"manage.py": "import django\n", "shop/tests.py": CASE}, ("", "manage.py test")),
        ({"manage.py": "import django\n", "requirements.txt": "pytest-django\n"}, ("", "pytest")),
        (
            {
                "site/manage.py": "import django\n",
                "site/requirements.txt": "",
                "site/tests.py": CASE,
            },
            ("site", "manage.py test"),
        ),
        (
            {"setup.py": "", "example/manage.py": "import django\n", "tests.py": CASE},
            ("", "pytest"),
        ),
    ],
)
def test_the_runner_is_the_projects_own(tmp_path, files, found):
    [project] = probe(snapshot_of(tmp_path, files))
    assert (project.folder, *project.tools) == found


def test_pytest_is_shown_unittests_files_but_no_namesake(tmp_path):
    files = {"test_a.py": "", "lib/tests.py": "def test_odd(n): pass\n", "testall.py": CASE}
    assert list(collecting_options(snapshot_of(tmp_path, files), ROOT)) == [
        "--override-ini=python_files=test_*.py *_test.py testall.py"
    ]


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"setup.py": "R = ['a']\nsetup(install_requires=R + ['b'])"}, ["a", "b"]),
        ({"requirements/production.txt": "a\n"}, ["a"]),
        ({"requirements/base.txt": "a\n", "requirements/production.txt": "server\n"}, ["a"]),
    ],
)
def test_what_is_needed_is_found_by_name_and_without_a_servers_own(tmp_path, files, wanted):
    assert plan_for(tmp_path, files)[0] == wanted


WHEEL = "wheels/acme-1.0-py3-none-any.whl"


@pytest.mark.parametrize(
    ("files", "source"),
    [
        ({"requirements.txt": f"./{WHEEL}\n"}, {"path": f"../wheels/{WHEEL}"}),
        ({"requirements.txt": "-f ./wheels\nacme==1.0\n"}, {"path": f"../wheels/{WHEEL}"}),
        ({"Pipfile": '[packages]\nacme = {index = "ours"}'}, {"index": "ours"}),
        (
            {"Pipfile": '[packages]\nacme = {git = "https://host.test/a", ref = "v1"}'},
            {"git": "https://host.test/a", "rev": "v1"},
        ),
    ],
)
def test_a_committed_wheel_and_pipenvs_sources_are_bound_to_their_names(tmp_path, files, source):
    assert plan_for(tmp_path, {WHEEL: "", **files})[1]["sources"] == {"acme": source}


def test_pytest_keeps_the_options_that_decide_what_runs(tmp_path):
    files = {
        CI: job("pytest -x -c tests/pytest.ini --ds config.test -p plug --slow --cov shop"),
        "conftest.py": 'parser.addoption("--slow", action="store_true")',
    }
    found = collecting_options(snapshot_of(tmp_path, files), ROOT)
    assert list(found) == ["-ctests/pytest.ini", "--ds=config.test", "-pplug", "--slow"]


@pytest.mark.parametrize("above", [{"pyproject.toml": "[tool.ruff]\n"}, {"tools/test_a.py": ""}])
def test_a_backend_has_its_own_dependencies_whatever_lies_above_it(tmp_path, above):
    files = {"backend/requirements.txt": "flask\n", "backend/tests/test_a.py": "", **above}
    assert [project.folder for project in probe(snapshot_of(tmp_path, files))] == ["", "backend"]
