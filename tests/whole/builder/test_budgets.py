"""Tokens, money and time. The scripted model reports 1,000 tokens in and 100 out for each call."""

import pytest

from tests.support.repository import FIX, add_returning
from tests.support.scripted_model import Say

PAID = "openai/gpt-4.1"  # $2 and $8 for a million tokens.


@pytest.mark.quick
def test_a_run_stops_before_a_call_that_its_tokens_do_not_cover(calc, model, monkeypatch):
    monkeypatch.setenv("AGENT_RUN_TOKENS", "1700")
    model.says(add_returning("a * b"), FIX)
    ended = calc.run()
    assert (ended.status, len(model.requests), "a * b" in ended.patch) == (1, 1, True)
    assert model.requests[0]["max_tokens"] < 1700
    assert "the run_tokens budget of 1,700 does not cover another call" in ended.reasons


def test_a_days_money_is_shared_by_runs_and_a_free_model_takes_over(calc, model, monkeypatch):
    monkeypatch.setenv("AGENT_DAILY_USD", "0.005")
    monkeypatch.setenv("OLLAMA_API_BASE", model.url)
    model.says(FIX)
    assert calc.run("--models", PAID).report["usage"]["costUsd"] == pytest.approx(0.0028)
    report = calc.run("--fresh", "--models", f"{PAID},ollama/tiny-coder:1b").report
    assert [request["model"] for request in model.requests] == ["gpt-4.1", "tiny-coder:1b"]
    assert report["verdict"] == "accepted"
    assert any("the daily_usd budget of 0.005" in note for note in report["notes"])


def test_time_ends_a_run_whose_model_stalls(calc, model, monkeypatch):
    monkeypatch.setenv("AGENT_RUN_SECONDS", "3")
    monkeypatch.setenv("AGENT_DAILY_SECONDS", "3.5")
    model.says(Say(FIX, pause_before=3600))
    first, second = calc.run(), calc.run()
    assert (first.status, second.status) == (1, 1)
    assert "the run_seconds budget of 3 is spent" in first.reasons
    assert "the daily_seconds budget of 3.5 is spent" in second.reasons
