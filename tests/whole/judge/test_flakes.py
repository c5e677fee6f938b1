"""Flakiness must be repeatable here, so these tests count their runs in a file, unconfined."""

import pytest

from ratchet_gates.testing import impact
from tests.support.repository import FIXED

TURNS = """from pathlib import Path

def turn(name):
    with Path({folder!r}, name).open("a") as file:
        file.write(".")
        return file.tell()
"""
TEST = "import calc, turns\n\ndef test_it():\n    assert {}\n"


@pytest.fixture
def counted(calc, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_SANDBOX", "none")
    monkeypatch.setenv("AGENT_RERUNS", "2")
    turns = TURNS.format(folder=str(tmp_path))
    return lambda check: calc.commit({"turns.py": turns, "tests/test_it.py": TEST.format(check)})


def test_a_test_that_is_flaky_on_the_base_too_is_quarantined_and_reported(counted):
    report = counted("turns.turn('a') not in (2, 4)").verify(FIXED).report
    assert (report["verdict"], report["test"]["flaky"]) == (
        "accepted",
        ["tests/test_it.py::test_it"],
    )


def test_a_failure_that_the_patch_brings_only_now_and_then_is_not_excused(counted):
    unsteady = (
        "a - b",
        "a + b",
        "a * 2",
        "0 if a == 7 and __import__('turns').turn('a') < 2 else a * 2",
    )
    ended = counted("calc.double(7) == 14").verify({"calc.py": unsteady})
    assert (ended.verdict, "not flaky on the base" in ended.reasons) == ("rejected", True)


def test_a_flaky_test_that_the_patch_always_fails_is_not_excused(counted):
    repo = counted("calc.double(7) == 14 and turns.turn('a') % 2")
    ended = repo.verify({"calc.py": ("a - b", "a + b", "a * 2", "min(a * 2, 9)")})
    assert (ended.verdict, ended.report["test"]["flaky"]) == ("rejected", [])


def test_a_test_that_failed_on_the_base_by_chance_is_no_proof(counted):
    repo = counted("calc.double(1) and turns.turn('a') != 1").card()
    ended = repo.verify({"calc.py": ("a * 2", "a + a")})
    assert (ended.verdict, "is flaky, so it is no proof" in ended.reasons) == ("needs_review", True)


def test_flaky_tests_among_the_first_do_not_spare_a_patch_the_whole_suite(counted, monkeypatch):
    monkeypatch.setattr(impact, "QUICK_SUITE_SECONDS", 0)
    apart = "def test_apart():\n    assert __import__('calc').double(9) == 18\n"
    repo = counted("turns.turn('a') not in (2, 4)").commit({"tests/test_apart.py": apart})
    ended = repo.verify({"calc.py": ("a - b", "a + b", "a * 2", "min(a * 2, 9)")})
    assert (ended.verdict, "test_apart" in ended.reasons) == ("rejected", True)
