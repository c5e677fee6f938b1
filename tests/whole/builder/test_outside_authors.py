"""Choosing an outside author. tests/real/agents has the real ones at work."""

import os

import pytest

from tests.support.repository import FIX


@pytest.mark.parametrize(
    ("author", "status", "cause"),
    [
        ("cluade", 2, 'Did you mean "claude"'),
        ("agent,lines", 2, "only one of"),
        ("acp:x; touch y", 2, "acp:NAME"),
        ("acp:gemni", 2, 'Did you mean "acp:gemini"'),
        ("Claude", 3, "claude is not on PATH"),
    ],
)
def test_one_that_cannot_be_had_is_refused_with_the_cause(calc, monkeypatch, author, status, cause):
    monkeypatch.setenv("PATH", os.defpath)
    ended = calc.run("--author", author)
    assert (ended.status, cause in ended.stderr) == (status, True), ended.stderr


@pytest.mark.parametrize("author", ["claude", "codex", "acp:mine"])
def test_a_program_that_ends_at_once_is_a_fault_with_its_last_words(calc, home, author):
    home.mkdir()
    command = """["sh", "-c", "echo 'Please sign in.' >&2; exit 1"]"""
    (home / "config.toml").write_text(f'[authors."{author}"]\ncommand = {command}\n')
    ended = calc.run("--author", author)
    assert (ended.status, f"{author} failed. Please sign in." in ended.reasons) == (3, True)


@pytest.mark.parametrize(
    "settings",
    ['author = "claude"', 'author = ["agent", "acp:x"]', '[authors.codex]\ncommand = "sh"'],
)
def test_a_repositorys_file_names_neither_the_agent_nor_its_command(calc, settings):
    ended = calc.commit({".agent/config.toml": settings}).run()
    assert (ended.status, "a repository cannot" in ended.stderr) == (2, True)


def test_a_run_that_names_its_models_asks_them_and_not_the_usual_agent(calc, model, monkeypatch):
    monkeypatch.setenv("AGENT_AUTHOR", "claude")
    model.says(FIX)
    ended = calc.run("--models", "openai/scripted")
    assert (ended.report["author"], "claude was not asked" in ended.stderr) == (
        "openai/scripted",
        True,
    )
