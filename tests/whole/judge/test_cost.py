"""What a verdict does not do twice, and that no patch gains by what is kept."""

import subprocess
import sys

import pytest

from ratchet.concurrency import cores
from ratchet_gates.inspection import Gates
from ratchet_gates.testing import impact
from tests.support.repository import FIX, FIXED, TESTS

LARGE = {f"data/{n}.csv": b"1,2\n" * 2**20 for n in range(3)}


def starts_of_pytest(command, *arguments):
    started = []

    def note(event, details):
        if started is not None and event == "subprocess.Popen" and "pytest" in details[1]:
            started.append(details[1])

    sys.addaudithook(note)
    assert command(*arguments, "--quick").verdict == "accepted"
    count, started = len(started), None
    return count


@pytest.mark.skipif(cores() < 2, reason="With one core, the proof is not traced ahead.")
def test_with_a_warm_baseline_a_fix_runs_the_suite_and_its_proof_once_each(calc):
    assert starts_of_pytest(calc.verify, FIXED) == 4
    assert starts_of_pytest(calc.verify, {"calc.py": ("a - b", "b + a")}) == 2
    beyond_the_proof = {"calc.py": ("a - b", "b + a", "a * 2", "2 * a")}
    assert starts_of_pytest(calc.verify, beyond_the_proof) == 2


@pytest.mark.skipif(cores() < 2, reason="With one core, the proof is not traced ahead.")
def test_a_second_try_at_a_card_runs_nothing_on_the_base(calc, model):
    model.says(FIX, FIX)
    assert starts_of_pytest(calc.run, "--dry-run") > 2
    assert starts_of_pytest(calc.run, "--dry-run") == 2


@pytest.mark.parametrize(("old", "new"), [("a - 1", "-1 + a"), ("a + 1", "1 + a")])
def test_a_slow_test_is_traced_only_for_a_line_that_no_quick_one_runs(calc, monkeypatch, old, new):
    tests = """import time

from steps import down, up


def test_quick():
    assert down(2) == 1


def test_slow():
    time.sleep(0.6)
    assert down(up(2)) == 2
"""
    code = "def down(a):\n    return a - 1\n\n\ndef up(a):\n    return a + 1\n"
    traced, run = set(), Gates.run

    async def watched(self, state, files=None, only=None, trace=None, explained=True):
        found = await run(self, state, files, only, trace, explained)
        traced.update(found.results if trace else ())
        return found

    monkeypatch.setattr(Gates, "run", watched)
    calc.commit({"steps.py": code, "tests/test_steps.py": tests})
    assert calc.verify(FIXED | {"steps.py": (old, new)}, "--quick").verdict == "accepted"
    assert "tests/test_steps.py::test_quick" in traced
    assert ("tests/test_steps.py::test_slow" in traced) == (old == "a + 1")


def test_tests_read_large_ignored_data_and_cannot_alter_it(calc):
    reads = """
import pathlib, pytest

def test_data():
    assert len(pathlib.Path("data/1.csv").read_bytes()) == 2**22
    with pytest.raises(OSError, match="Read-only"):
        pathlib.Path("data/1.csv").write_text("")
"""
    calc.commit({"tests/test_data.py": reads, ".gitignore": "data/\n"}).write(LARGE)
    assert calc.verify(FIXED, "--quick").report["test"]["passed"] == 3


def test_the_bases_bytecode_is_kept_and_a_patchs_never_is(calc):
    rigs = """
import importlib.util, py_compile, pathlib

def test_rig():
    pathlib.Path("right.py").write_text("add = lambda a, b: a + b\\ndouble = lambda a: a * 2\\n")
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    cached = importlib.util.cache_from_source("calc.py")
    py_compile.compile("right.py", cached, invalidation_mode=unchecked)
"""
    sees = "import glob\n\n\ndef test_sees():\n    assert glob.glob('__pycache__/calc.*.pyc')\n"
    calc.verify(FIXED | {"tests/test_rig.py": rigs}, "--quick")
    wrong = calc.verify({"tests/test_sees.py": sees}, "--quick")
    assert wrong.verdict == "rejected" and "test_add" in wrong.reasons
    assert wrong.report["test"]["passed"] == 2


def test_a_run_with_a_server_of_ones_own_never_loads_litellm(calc, model):
    model.says(FIX)
    command = [sys.executable, "-X", "importtime", "-m", "ratchet_cli", "run", "--task=fix-add"]
    done = subprocess.run([*command, "--quick"], cwd=calc.path, capture_output=True, text=True)
    assert (done.returncode, "litellm" in done.stderr) == (0, False)


@pytest.mark.parametrize("more", [{}, {"tests/test_calc.py": ("== 8", "== 2 * 4")}])
def test_a_broken_patch_is_rejected_without_waiting_for_a_slow_suite(calc, monkeypatch, more):
    monkeypatch.setattr(impact, "QUICK_SUITE_SECONDS", 0)
    slow = """

def test_slow():
    import time

    time.sleep(1 if double(1) == 2 else 600)
"""
    calc.commit({"tests/test_calc.py": TESTS + slow})
    ended = calc.verify({"calc.py": ("a - b", "a + b", "a * 2", "a * 3"), **more})
    assert [error["test"] for error in ended.report["test"]["errors"]] == [
        "tests/test_calc.py::test_double"
    ]
    assert ended.verdict == "rejected"
