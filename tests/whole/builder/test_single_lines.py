"""A small model that cannot write the function is asked for one line at a time."""

import pytest

from tests.support.repository import FIX, PYTEST, add_returning

LAST = """def last(items):
    \"\"\"The last one.\"\"\"
    return items[-1]
"""
LAST_TESTS = """import pytest

from calc import last


def test_last():
    assert last([1, 2]) == 2


def test_empty():
    with pytest.raises(ValueError):
        last([])
"""


@pytest.fixture
def ollama(model, monkeypatch):
    monkeypatch.setenv("AGENT_MODELS", "ollama/tiny-coder:1b")
    monkeypatch.setenv("OLLAMA_API_BASE", model.url)
    monkeypatch.setenv("AGENT_MUTANT_SECONDS", "0")
    return model


def test_one_that_cannot_go_on_with_a_reply_is_sampled_again(calc, model, monkeypatch):
    monkeypatch.setenv("AGENT_CONTEXT_TOKENS", "8192")
    model.says(add_returning("a - b"), FIX)
    report = calc.run("--budget=1").report
    assert (report["verdict"], report["usage"]["modelCalls"]) == ("accepted", 2)
    first, second = model.requests
    assert (second["seed"] != first["seed"], second["temperature"] > 0) == (True, True)


def test_tests_choose_among_lines_and_a_special_case_does_not_end_the_search(calc, ollama):
    rigged = " 5 if a == 2 and b == 3 else a - b"
    ollama.says(add_returning("a - b"), " a -", " a * b", rigged, " a + b\nmore")
    ended = calc.run("--budget=1")
    assert (ended.verdict, ended.report["attempts"][0]["candidates"]) == ("accepted", 2)
    assert "+    return a + b\n" in ended.patch
    lead = ollama.requests[-1]["messages"][-1]
    assert (lead["role"], lead["content"]) == ("assistant", "```python\ndef add(a, b):\n    return")
    assert "a - b" not in ollama.prompt(-1)


@pytest.mark.quick
def test_a_guard_is_begun_for_it_and_then_its_body(repo, ollama):
    repo.commit({"calc.py": LAST, "tests/test_calc.py": LAST_TESTS}).environment(*PYTEST)
    endings = {"if": " not items:", "items:": ' raise ValueError("empty")', "return": " items[-1]"}
    ollama.answer = lambda request: endings.get(
        request["messages"][-1]["content"].split()[-1], f"```python\n{LAST}```"
    )
    ended = repo.card(tests="tests/test_calc.py::test_empty").run("--budget=1")
    assert ended.verdict == "accepted"
    assert '+    if not items:\n+        raise ValueError("empty")\n     return' in ended.patch


def test_a_line_that_fits_the_tests_with_a_number_from_nowhere_is_not_tried(calc, ollama):
    ollama.says(add_returning("a - b"), " (a - b + 16) % 10", " a + b")
    ended = calc.run("--budget=1")
    assert (ended.verdict, "+    return a + b\n" in ended.patch) == ("accepted", True)
