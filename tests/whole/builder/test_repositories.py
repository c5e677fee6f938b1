"""Repositories as people really have them."""

import pytest

from tests.support.repository import (
    BUGGY,
    COV,
    FIX,
    PYTEST,
    TESTS,
    Repository,
    add_returning,
    agent,
    block,
)

BREAKS_DOUBLE = "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a * 3\n"


@pytest.mark.parametrize("sandbox", ["bwrap", "none"])
def test_tests_import_the_copy_despite_an_editable_install(repo, model, sandbox):
    repo.commit({"lib/calc.py": BUGGY, "tests/test_calc.py": TESTS}).card()
    repo.environment(*PYTEST, editable="lib")
    model.says(block("lib/calc.py", BREAKS_DOUBLE))
    ended = repo.run("--budget=1", f"--sandbox={sandbox}")
    assert ended.verdict == "rejected"
    assert "test_double (tests/test_calc.py:9): assert 12 == 8" in ended.reasons


def test_a_wrong_fix_in_a_src_layout_is_rejected_despite_cached_bytecode(repo, model):
    repo.commit({"src/calc.py": BUGGY, "tests/test_calc.py": TESTS, ".gitignore": "__pycache__"})
    repo.environment(*PYTEST, editable="src").card(tests="tests/test_calc.py")
    repo.write({"src/__pycache__/calc.cpython-311.pyc": b"stale"})
    model.says(add_returning("a * b", "src/calc.py"))
    ended = repo.run("--budget=1")
    assert (ended.verdict, ended.errors) == ("rejected", [1])
    assert "assert 6 == 5" in ended.reasons


def test_a_project_in_a_subfolder_has_its_own_directory_and_environment(repo, model):
    files = {"api/pyproject.toml": "", "api/calc.py": BUGGY, "api/tests/test_calc.py": TESTS}
    repo.commit({**files, "web/package.json": '{"scripts": {"test": "vitest"}}'})
    repo.environment(*PYTEST, folder="api").card(tests="api/tests/test_calc.py::test_add")
    model.says(add_returning("a / 0", "api/calc.py"), add_returning("a + b", "api/calc.py"))
    ended = repo.run()
    assert ended.report["test"]["proving"] == ["api/tests/test_calc.py::test_add"]
    assert "Raised at api/calc.py:2" in model.prompt(1)


def test_submodules_and_ignored_files_are_present_but_secrets_are_not(calc, model, tmp_path):
    vendored = Repository(tmp_path / "vendored").commit({"one.py": "ONE = 1\n"})
    calc.git("-c", "protocol.file.allow=always", "submodule", "add", vendored.path, "vendor")
    test = """import os

def test_add():
    from _version import VERSION
    from calc import add
    from vendor.one import ONE
    assert not os.path.exists(".env") and os.listdir(".git/refs") and not os.path.exists(".git/logs")
    assert add(ONE, VERSION) == 3
"""
    calc.commit({".gitignore": "_version.py\n.env\n", "tests/test_calc.py": test})
    calc.write({"_version.py": "VERSION = 2\n", ".env": "KEY=1\n"})
    calc.card(tests="tests/test_calc.py", allowedPaths="**")
    model.says(block("_version.py", "VERSION = -2\n"), block("vendor/one.py", "ONE = 5\n"), FIX)
    ended = calc.run()
    refusals = [attempt["protocolError"] or "" for attempt in ended.report["attempts"]]
    assert ["Git-ignored, in a submodule" in refusal for refusal in refusals] == [True, True, False]
    assert ended.verdict == "accepted"


def test_links_modes_line_ends_and_odd_names_survive_to_the_branch(calc, model):
    (calc.path / "calc.py").chmod(0o755)
    (calc.path / "alias.py").symlink_to("calc.py")
    calc.commit({"calc.py": BUGGY.replace("\n", "\r\n"), "docs/café [a].md": b"caf\xe9\n"})
    calc.card(tests="tests/test_calc.py", allowedPaths=["*.py", "docs/café [a].md"])
    model.says(add_returning("a + b", "alias.py") + "docs/café [a].md\n```\ncafé\nthé\n```\n")
    ended = calc.agent("run", "--task", "fix-add")
    assert "docs/café [a].md" in ended.stdout
    assert calc.agent("apply", "fix-add").status == 0
    assert not calc.git("diff", "agent/fix-add", "--", "calc.py", "alias.py", "docs")
    assert (calc.path / "alias.py").is_symlink()
    assert (calc.path / "calc.py").stat().st_mode & 0o111
    assert (
        (calc.path / "calc.py").read_bytes().startswith(b"def add(a, b):\r\n    return a + b\r\n")
    )
    assert (calc.path / "docs/café [a].md").read_bytes() == b"caf\xe9\nth\xe9\n"


@pytest.mark.parametrize("attributes", ["* text=auto", "* text eol=crlf"])
def test_line_end_attributes_do_not_widen_the_patch(calc, model, attributes):
    calc.commit({"calc.py": BUGGY.replace("\n", "\r\n")}).write({".gitattributes": attributes})
    calc.git("add", "--renormalize" if "eol" in attributes else "--all", ".")
    model.says(FIX)
    assert calc.commit().run().verdict == "accepted"
    assert calc.git("diff", "--numstat", "HEAD", "agent/fix-add") == "1\t1\tcalc.py\n"


def test_staged_unstaged_and_untracked_work_on_a_detached_head_is_untouched(calc, model):
    calc.git("checkout", "--detach")
    calc.write({"staged.py": "1\n"}).git("add", "staged.py")
    calc.write({"calc.py": "broken(\n", "untracked.py": "2\n"})
    before = calc.fingerprint()
    model.says(FIX)
    ended = calc.run()
    assert (ended.verdict, calc.fingerprint()) == ("accepted", before)
    assert "Uncommitted work was left out: calc.py, staged.py, untracked.py" in ended.stderr


def test_a_cards_test_that_is_mistyped_is_pointed_out(calc, model):
    model.says(FIX)
    mistyped = calc.card(tests="tests/test_calc.py::test_addd").run("--budget=1")
    assert mistyped.verdict == "rejected"
    assert 'Did you mean "tests/test_calc.py::test_add"?' in mistyped.stderr


def test_a_repository_without_commits_and_a_plain_folder_are_explained(repo, tmp_path):
    empty = repo.card().run()
    assert (empty.status, "no commits yet" in empty.stderr) == (2, True)
    plain = agent("run", "fix the thing", "--repo", tmp_path)
    assert (plain.status, "not in a git repository" in plain.stderr) == (2, True)


def test_results_are_compared_by_test_whatever_the_settings_force(repo, model):
    settings = "[pytest]\naddopts = -x --color=yes --cov=calc --cov-fail-under=100 --tb=native\n"
    broken = {
        "tests/test_a.py": "import absent\n",
        "tests/test_b.py": "def test_old():\n    1 / 0\n",
    }
    repo.commit({"calc.py": BUGGY, "tests/test_calc.py": TESTS, "pytest.ini": settings, **broken})
    repo.environment(*PYTEST, *COV).card(tests="tests/test_calc.py::test_add")
    model.says(block("calc.py", BREAKS_DOUBLE), block("calc.py", BUGGY.replace("-", "+")))
    ended = repo.run()
    assert (ended.verdict, ended.errors) == ("accepted", [1, 0])
    assert ended.report["test"]["failingAlready"] == 2
    assert ended.report["test"]["coveragePct"] == 100


@pytest.mark.parametrize("importer", ["tests/test_calc.py", "tests/conftest.py"])
def test_tests_that_do_not_import_on_the_base_can_be_the_task(calc, model, importer):
    calc.commit({importer: "from calc import triple\n" + TESTS * ("test_calc" in importer)})
    model.says(
        block("calc.py", "def add(a, b):\n    return a + b\n\ndef triple(a): return a * 3\n")
    )
    assert calc.run().verdict == "accepted"
    assert "cannot import name 'triple'" in model.prompt(0)


def test_the_prompt_fits_beside_huge_files_and_lists_what_was_left_out(
    calc, model, monkeypatch, one_shot
):
    filler = [f"def filler_{n}(a, b):\n    return a * {n}\n\n\n" for n in range(1250)]
    module = "".join([*filler[:700], BUGGY, "\n\n", *filler[700:]])
    calc.commit({"calc.py": module, "data.json": "[" + "1234,\n" * 100_000 + "0]", "a.png": b"\0"})
    calc.card(tests="tests/test_calc.py", allowedPaths="**", goals="A sum comes out wrong")
    monkeypatch.setenv("AGENT_CONTEXT_TOKENS", "12000")
    model.says(FIX)
    ended = calc.run()
    assert ended.verdict == "accepted"
    assert len(model.prompt(0)) < 12000
    assert "return a - b" in model.prompt(0)
    assert "Left out of the prompt: a.png, data.json" in "".join(ended.report["notes"])


def test_a_test_may_bind_loopback_and_leave_a_thread_that_never_ends(calc, model):
    test = """
def test_serves():
    import socket, threading
    with socket.create_server(("localhost", 0)) as server:
        socket.create_connection(server.getsockname()).close()
    threading.Thread(target=threading.Event().wait).start()
"""
    calc.commit({"tests/test_server.py": test})
    model.says(FIX)
    ended = calc.run()
    assert (ended.verdict, ended.report["test"]["passed"]) == ("accepted", 3)


def test_a_repository_without_an_environment_uses_ratchets_own(repo, model):
    repo.commit({"src/calc.py": BUGGY, "tests/test_calc.py": TESTS}).card()
    model.says(add_returning("a + b", "src/calc.py"))
    assert repo.run().verdict == "accepted"


@pytest.mark.parametrize(
    ("packages", "message"), [((), "pytest is not installed"), (PYTEST, 'need "leftpad"')]
)
def test_a_missing_runner_or_dependency_never_goes_to_a_model(repo, model, packages, message):
    files = {"calc.py": f"import leftpad\n{BUGGY}", "requirements.txt": "leftpad==1\n"}
    repo.commit({**files, "tests/test_calc.py": TESTS}).environment(*packages).card()
    ended = repo.run()
    assert (ended.status, ended.verdict, model.requests) == (3, "error", [])
    assert message in ended.reasons
