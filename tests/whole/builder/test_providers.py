"""Providers and their faults, at the HTTP boundary and through a whole run."""

import pytest

from tests.support.repository import FIX, add_returning, block
from tests.support.scripted_model import Fail, Say


@pytest.fixture
def ollama(model, monkeypatch):
    monkeypatch.delenv("AGENT_MODELS")
    monkeypatch.setenv("OLLAMA_API_BASE", model.url)
    monkeypatch.setenv("AGENT_MUTANT_SECONDS", "0")
    return model


@pytest.mark.quick
def test_ollama_is_found_and_told_never_to_cut_the_prompt(calc, ollama):
    ollama.says(Say(FIX, finish="length"), "```python\ndef add(a, b):\n    return a + b\n```")
    report = calc.run().report
    assert "cut off" in report["attempts"][0]["protocolError"]
    assert report["attempts"][1]["model"] == "ollama/tiny-coder:1b"
    assert (report["verdict"], report["usage"]["costUsd"]) == ("accepted", 0)
    for request in ollama.requests:
        sent = request["options"]["num_ctx"], request["truncate"], request["shift"]
        assert sent == (8192, False, False)
    assert "def double" not in ollama.prompt(0)


@pytest.mark.parametrize("name", ["anthropic/claude-sonnet-4-6", "openai/gpt-4.1"])
def test_a_cloud_model_is_streamed_and_priced(calc, model, monkeypatch, name):
    monkeypatch.setenv("ANTHROPIC_API_BASE", model.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "stand-in")
    model.says(FIX)
    report = calc.run(f"--models={name}").report
    assert (report["verdict"], model.requests[0]["stream"]) == ("accepted", True)
    assert (report["usage"]["promptTokens"], report["usage"]["completionTokens"]) == (1000, 100)
    assert 0.001 < report["usage"]["costUsd"] < 0.01


def test_passing_faults_are_retried_and_spend_no_attempt(calc, model):
    model.says(Fail(429, headers={"Retry-After": "2"}), Fail(500), "", FIX)
    ended = calc.run("--budget=1")
    assert (ended.verdict, len(model.requests)) == ("accepted", 4)
    assert "Trying again in 2 s" in ended.stderr.split("Asking")[1].splitlines()[1]


@pytest.mark.quick
def test_retries_are_bounded_and_the_key_is_redacted_everywhere(calc, model, monkeypatch, home):
    monkeypatch.setenv("OPENAI_API_KEY", "plain-looking-value")
    model.says(Fail(500, "no: https://api.invalid/v1?key=in-a-url-123 plain-looking-value"))
    ended = calc.run()
    assert (ended.status, ended.report["attempts"], len(model.requests)) == (3, [], 4)
    files = [*ended.artifact("").iterdir(), *home.glob("*.db*")]
    written = b"".join(file.read_bytes() for file in files) + (ended.stdout + ended.stderr).encode()
    assert b"[redacted]" in written
    assert b"in-a-url-123" not in written
    assert b"plain-looking-value" not in written


def test_a_slow_reply_is_no_timeout_while_tokens_keep_coming(calc, model, monkeypatch):
    monkeypatch.setenv("AGENT_IDLE_TIMEOUT", "2")
    model.says(Say(FIX, pause_before=2.5, pause_between=0.4))
    assert calc.run().verdict == "accepted"


@pytest.mark.parametrize(
    ("setting", "reply"),
    [
        ("first_token_timeout", Say(FIX, pause_before=600)),
        ("idle_timeout", Say(FIX, pause_between=600)),
        ("reply_timeout", Say(FIX * 9, pause_between=0.5)),
    ],
)
def test_each_deadline_is_named_when_it_passes(calc, model, monkeypatch, setting, reply):
    monkeypatch.setenv(f"AGENT_{setting.upper()}", "1")
    model.says(reply)
    ended = calc.run()
    assert (ended.status, setting in ended.reasons) == (3, True)


def test_leading_reasoning_is_dropped_but_that_tag_in_a_file_stays(calc, model):
    real = block("calc.py", "def add(a, b):\n    return a + b  # <think>x</think>\n")
    model.says(f"<think>\n{block('draft.py', 'x = 1')}{add_returning('0')}</think>\n{real}")
    ended = calc.run()
    assert ended.report["changedFiles"] == ["calc.py"]
    assert "a + b  # <think>x</think>" in ended.patch


def test_the_limit_is_raised_once_when_thinking_uses_it_up(calc, model):
    model.says(Say(thinking="Let me see.", finish="length"))
    ended = calc.run("--budget=2")
    first, raised, next_attempt = (request["max_tokens"] for request in model.requests)
    assert first < raised == next_attempt
    assert ended.stderr.count("on thinking") == 1
    assert ended.report["usage"]["modelCalls"] == 3


def test_a_prompt_that_overflows_is_made_smaller_and_the_user_is_told(calc, model):
    model.says(Fail(400, "This model's maximum context length is 4096 tokens"), FIX)
    ended = calc.run("--budget=1")
    assert ended.verdict == "accepted"
    assert "too long" in "".join(ended.report["notes"])


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("nonsense", 2, 'Unknown model "nonsense"'),
        ("openai/absent", 2, 'Unknown model "openai/absent"'),
        ("embedded/absent", 2, 'Unknown model "embedded/absent"'),
        ("anthropic/claude-sonnet-4-6", 2, "needs ANTHROPIC_API_KEY"),
        ("ollama/tiny-codr:1b", 2, 'Did you mean "tiny-coder:1b"'),
    ],
)
@pytest.mark.quick
def test_an_unknown_model_gets_one_clear_message(calc, ollama, name, status, message):
    ollama.says(Fail(404, "no such model"))
    ended = calc.agent("run", "--task=fix-add", f"--models={name}")
    assert (ended.status, ended.stderr.count(message), ended.stdout) == (status, 1, "")


@pytest.mark.parametrize("name", ["ollama/tiny-coder:1b", "openai/scripted"])
@pytest.mark.quick
def test_a_dead_server_gets_one_clear_message(calc, monkeypatch, dead_url, name):
    monkeypatch.setenv("OPENAI_API_BASE", dead_url)
    ended = calc.run(f"--models={name}")
    assert (ended.status, ended.verdict) == (3, "error")
    assert ended.stderr.count(f"not answering at {dead_url}") == 1


@pytest.mark.quick
def test_having_no_model_at_all_says_how_to_get_one(calc):
    ended = calc.run()
    assert (ended.status, "Pass --models" in ended.stderr) == (2, True)


def test_a_model_that_floods_is_cut_off(calc, model):
    model.says(Say("x" * 5_000_000))
    ended = calc.run("--budget=1")
    assert (ended.verdict, "cut off" in ended.reasons) == ("rejected", True), ended.reasons
    assert ended.artifact("events.jsonl").stat().st_size < 3_000_000
