"""Which failures lie in a test's surroundings, and what an installer's output comes down to."""

import pytest

from ratchet_ecosystems.base.causes import cure_for
from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.base.tool_output import cause_of_failure
from ratchet_sandbox.protocol import Outcome
from tests.support.snapshots import snapshot_of

FILES = {
    ".gitignore": "dist/\n_version.py\n",
    "requirements.txt": "PyYAML\n",
    "shop/config.py": 'import os\nKEY = os.environ["SHOP_KEY"]\n',
}


@pytest.mark.parametrize(
    ("status", "message", "cure"),
    [
        ("unimported", "KeyError: 'SHOP_KEY'", "Set SHOP_KEY in .env.test"),
        ("unimported", "ModuleNotFoundError: No module named 'yaml'", "Install the project's"),
        ("unimported", "ModuleNotFoundError: No module named 'shop._version'", "build setting"),
        ("unimported", "Error: Cannot find module '../dist/shop.js'", "build setting"),
        (
            "unimported",
            "FileNotFoundError: [Errno 2] No such file or directory: '.env'",
            "lend_files",
        ),
        ("failed", "Error: connect ECONNREFUSED 127.0.0.1:5432", "services setting"),
        ("failed", "Error: getaddrinfo EAI_AGAIN host.test", "no network"),
    ],
)
def test_a_cause_outside_the_code_has_a_cure(tmp_path, status, message, cure):
    assert cure in cure_for(Result("test/a.js", status, message), snapshot_of(tmp_path, FILES))


@pytest.mark.parametrize(
    "message",
    [
        "KeyError: 'NO_SUCH'",
        "No module named 'shop.tax'",
        "cannot import name 'TAX_RATE'",
        "assert 1 == 2",
    ],
)
def test_a_cause_in_the_code_has_none(tmp_path, message):
    assert not cure_for(Result("test/a.py", "unimported", message), snapshot_of(tmp_path, FILES))


def test_an_installers_error_is_found_among_its_notices():
    said = """npm warn deprecated old@1
npm error code E404
npm error 404 'left@9' is not in this registry.
npm notice New major version of npm available!
npm notice To update run: npm install -g npm
npm error A complete log of this run can be found in: /tmp/log
"""
    cause = cause_of_failure(Outcome(1, "", said, 0))
    assert cause == "npm error code E404 npm error 404 'left@9' is not in this registry."


def test_a_crashed_node_program_is_known_by_what_it_threw():
    said = """/deps/checker/bin.js:68
    throw err;
    ^
js emit is not supported
(Use `node --trace-uncaught ...` to show where the exception was thrown)

Node.js v18.20.8
"""
    assert cause_of_failure(Outcome(1, "", said, 0)).endswith("js emit is not supported")


@pytest.mark.parametrize("files", [{}, {"test/cases/other.json": "{}"}])
def test_a_file_that_an_empty_submodule_lacks_has_its_cure(tmp_path, files):
    modules = '[submodule "cases"]\n\tpath = test/cases\n\turl = ../cases\n'
    base = snapshot_of(tmp_path, {".gitmodules": modules, **files})
    result = Result("test/a.js", "unimported", "ENOENT: open 'test/cases/all.json'")
    assert ("git submodule update" in cure_for(result, base)) == (not files)
