"""Prompts, word for word. To accept a change, delete the file in `prompts/` and run this twice."""

from pathlib import Path

import pytest

from tests.support.repository import FIX, add_returning


@pytest.mark.parametrize(
    ("kind", "context_tokens", "author"),
    [("small", "8192", "auto"), ("capable", "32768", "lines"), ("agent", "32768", "auto")],
)
@pytest.mark.quick
def test_the_first_and_the_fixers_prompt_are_as_recorded(
    calc, model, monkeypatch, kind, context_tokens, author
):
    monkeypatch.setenv("AGENT_CONTEXT_TOKENS", context_tokens)
    monkeypatch.setenv("AGENT_AUTHOR", author)
    calc.card(tests="tests/test_calc.py::test_add", context="A sum.", constraints="No new deps")
    model.says(add_returning("a * b"), FIX)
    calc.run()
    sent = f"{model.prompt(0)}\n\n{'=' * 20} The second prompt\n\n{model.prompt(1)}\n"
    file = Path(__file__).with_name("prompts") / f"{kind}.txt"
    if not file.exists():
        file.write_text(sent)
        pytest.fail(f"Recorded {file}. Read it before you commit it.")
    assert sent == file.read_text()
