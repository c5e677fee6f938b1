"""Which components a change reaches, and when a pass is recorded."""

import shutil
import subprocess
import sys

import pytest

from scripts.tiers.components import CALLS, COMPONENTS, OPTIONAL, USED_BY_ALL, Component
from scripts.tiers.inputs import Checkout
from scripts.tiers.record import RECORD, read_record
from scripts.tiers.run import install, run_components
from tests.support.places import ROOT

EVERY = {component.name for component in COMPONENTS}
TOY = Component("toy", tests=("tests/real/toy/",), uses=("services/ratchet_judge/",))
TOY_FILES = {
    ".gitignore": "*.log\n",
    "tests/conftest.py": "",
    "tests/real/toy/test_it.py": "from tests.support import near\n",
    "tests/support/near.py": "def later():\n    import ratchet_cli.main\n",
    "tests/support/far.py": "",
    "services/ratchet_cli/main.py": "import ratchet_dispatch\nfrom ratchet import text\n",
    "services/ratchet_dispatch/app.py": "",
    "services/ratchet_judge/app.py": "",
    "services/ratchet_security/rules.toml": "",
    "shared/ratchet/text.py": "",
}


@pytest.fixture(scope="module")
def inputs():
    checkout = Checkout(ROOT)
    return {component.name: checkout.inputs(component) for component in COMPONENTS}


@pytest.mark.parametrize(
    ("path", "reached"),
    [
        ("shared/ratchet/errors.py", EVERY),
        ("tests/conftest.py", EVERY),
        ("constraints.txt", EVERY),
        ("README.md", {"manual"}),
        ("docs/testing.md", {"manual"}),
        ("compose.yaml", {"docker"}),
        ("tests/real/n8n/package-lock.json", {"n8n", "training"}),
        ("shared/ratchet_ecosystems/rust/runner.py", {"rust"}),
        (RECORD, set()),
    ],
)
def test_a_file_reaches_the_components_that_depend_on_it(inputs, path, reached):
    assert {name for name in inputs if path in inputs[name]} == reached


def test_every_path_that_the_table_names_exists(inputs):
    files = set().union(*inputs.values())
    named = {*USED_BY_ALL, *OPTIONAL, *CALLS}.union(*(c.tests + c.uses for c in COMPONENTS))
    assert [path for path in named if not any(file.startswith(path) for file in files)] == []


@pytest.mark.parametrize(
    ("edits", "is_reached"),
    [
        ({"shared/ratchet/text.py": "x = 1"}, True),
        ({"shared/ratchet/new.py": ""}, True),
        ({"services/ratchet_security/rules.toml": None}, True),
        ({"tests/conftest.py": "x = ("}, True),
        ({"services/ratchet_dispatch/app.py": "x = 1"}, False),
        ({"tests/support/far.py": "x = 1"}, False),
        ({"shared/ratchet/ignored.log": ""}, False),
    ],
    ids=str,
)
def test_a_digest_follows_lazy_imports_and_calls_and_no_further(repo, edits, is_reached):
    before = Checkout(repo.commit(TOY_FILES).path)
    after = Checkout(repo.edit(edits).path)
    assert (before.digest(TOY) != after.digest(TOY)) == is_reached


@pytest.fixture
def bare_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def marked(name, body, test="it"):
    return f"import pytest\n@pytest.mark.real(component={name!r})\ndef test_{test}(): {body}\n"


def test_only_a_component_that_ran_whole_and_passed_is_recorded(repo, bare_pytest, monkeypatch):
    tests = {
        "fails": marked("fails", "pass") + marked("fails", "assert 0", test="left_out"),
        "interrupted": marked("interrupted", "raise KeyboardInterrupt"),
        "empty": marked("another", "pass"),
        "passes": marked("passes", "pass"),
    }
    repo.write({f"test_{name}.py": code for name, code in tests.items()})
    repo.write({RECORD: '{"fails": "old", "unchosen": "old"}'})
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k 'not left_out'")
    components = [Component(name, (f"test_{name}.py",)) for name in tests]
    assert run_components(repo.path, components, dict.fromkeys(tests, "new")) == components[-1:]
    assert read_record(repo.path) == {"fails": "old", "passes": "new", "unchosen": "old"}


def test_a_record_that_is_absent_or_in_conflict_vouches_for_nothing(repo):
    assert read_record(repo.path) == read_record(repo.write({RECORD: "<<<<<<< ours"}).path) == {}


def test_only_what_is_chosen_is_installed_and_a_failure_stops_only_its_component(repo):
    script = repo.write({"scripts/components": '#!/bin/sh\necho $* >>"$0.log"\n[ $1 = good ]\n'})
    (script.path / "scripts/components").chmod(0o755)
    components = [Component(name, (), programs=(name,)) for name in ("bad", "good")]
    assert install(repo.path, components) == components[1:]
    assert (repo.path / "scripts/components.log").read_text() == "bad\ngood\n"


def test_a_real_test_in_no_component_fails_the_fast_tier(repo, bare_pytest):
    shutil.copytree(ROOT / "scripts/tiers", repo.path / "scripts/tiers")
    strays = {
        "tests/real/test_unmarked.py": "def test_it(): pass\n",
        "tests/test_unknown.py": marked("unknown", "pass"),
        "tests/test_misplaced.py": marked("go", "pass"),
    }
    repo.write(strays | {"tests/whole/test_slow.py": "def test_it(): pass\n"})
    repo.write({"conftest.py": "from scripts.tiers.marks import pytest_collection_modifyitems\n"})
    command = [sys.executable, "-m", "pytest", "-m", "not real"]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    errors = {line.split()[1] for line in done.stdout.splitlines() if line.startswith("ERROR ")}
    assert (done.returncode, errors) == (2, {f"{path}::test_it" for path in strays}), done.stdout
    assert "3 deselected" in done.stdout  # The whole run is in `runs`.
