"""The model client, against each provider's faults at the HTTP boundary."""

import json
import socket
import sys
import threading
from contextlib import aclosing, suppress

import pytest

from ratchet.errors import EnvironmentFault
from ratchet.models import client
from ratchet.models.backend import Prompt, PromptTooLong
from ratchet.models.client import Model
from ratchet.models.discovery import BY_KEY, default_model
from ratchet.models.messages import ToolSpec
from ratchet.models.replies import without_reasoning
from ratchet.models.text_calls import calls_in
from ratchet.settings.load import Settings
from tests.support.scripted_model import Fail, Say

pytestmark = pytest.mark.anyio
PROMPT = Prompt("Be brief.", "Hello.", 2000)


class Unheard:
    async def stage(self, *_):
        pass

    note = tokens = stage


async def asked(name, times=1, **settings):
    async with aclosing(Model(name, Settings(**settings), Unheard())) as model:
        await model.open()
        return [await model.ask(PROMPT) for _ in range(times)][-1], model


@pytest.fixture(autouse=True)
def fresh_clients():
    """litellm keeps its clients, each with the proxy that was set when it was made."""

    def forget():
        if litellm := sys.modules.get("litellm"):
            litellm.in_memory_llm_clients_cache.flush_cache()
            vars(litellm).pop("module_level_aclient", None)

    forget()
    yield
    forget()


@pytest.fixture(autouse=True)
def providers(model, monkeypatch):
    for provider in ("ANTHROPIC", "GEMINI", "OPENROUTER", "OLLAMA"):
        monkeypatch.setenv(f"{provider}_API_BASE", model.url)
        monkeypatch.setenv(f"{provider}_API_KEY", "stand-in")
    model.says("Hello.")


@pytest.fixture
def waits(monkeypatch):
    """Those of the retries, which pass at once."""
    found, retrying = [], client.AsyncRetrying

    async def sleep(seconds):
        found.append(seconds)

    monkeypatch.setattr(client, "AsyncRetrying", lambda **how: retrying(**how, sleep=sleep))
    return found


async def test_refused_parameters_are_renamed_or_dropped_and_remembered(model):
    complaints = {
        "max_tokens": "Use 'max_completion_tokens' in place of 'max_tokens'.",
        "temperature": "temperature is deprecated for this model",
        "stream_options": "Extra inputs are not permitted: stream_options",
    }
    model.answer = lambda sent: next(
        (Fail(400, t) for k, t in complaints.items() if k in sent), "Hi"
    )
    for requests_so_far in (4, 5):
        assert (await asked("openai/picky"))[0].text == "Hi"
        assert len(model.requests) == requests_so_far
    assert (model.requests[-1]["max_completion_tokens"], "seed" in model.requests[-1]) == (
        2000,
        True,
    )


async def test_a_parameter_that_was_not_the_cause_is_not_remembered(model):
    model.says(Fail(400, "the seed of this complaint is another"))
    with pytest.raises(EnvironmentFault, match="refused the request"):
        await asked("openai/picky")
    model.says("Hi")
    await asked("openai/picky")
    assert "seed" in model.requests[-1]


@pytest.mark.parametrize(
    ("name", "status"), [("anthropic/claude-sonnet-5-5", 529), ("openai/x", 429), ("openai/x", 503)]
)
async def test_overload_is_waited_out_for_minutes_and_no_longer(model, waits, name, status):
    model.says(Fail(status, "Try later"))
    with pytest.raises(EnvironmentFault, match="overloaded"):
        await asked(name)
    assert 200 < sum(waits) <= Settings().overload_timeout


async def test_gemini_is_left_alone_for_as_long_as_it_asks(model, waits):
    model.says(Fail(429, 'Quota. "retryDelay": "37s"'), "Hi")
    await asked("gemini/gemini-3.8-flash")
    assert waits == [37]


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (Fail(429, "Request too large for this tier"), PromptTooLong),
        (Fail(413, "Entity"), PromptTooLong),
        (Fail(429, "insufficient_quota"), EnvironmentFault),
    ],
)
async def test_what_no_wait_would_mend_is_not_waited_for(model, fault, kind):
    model.says(fault)
    with pytest.raises(kind):
        await asked("openai/x")
    assert len(model.requests) == 1


async def test_cached_tokens_and_a_stated_cost_are_billed(model):
    plain = (await asked("openai/gpt-5.4"))[1].usage
    model.says(Say("Hi", usage={"prompt_tokens_details": {"cached_tokens": 900}}))
    cached = (await asked("openai/gpt-5.4"))[1].usage
    assert (cached.cached_tokens, plain.cost_usd) == (900, 0.004)
    assert cached.cost_usd == pytest.approx(0.004 - 900 * 2.25e-6)
    model.says(Say("Hi", usage={"cost": 0.5}))
    unlisted = (await asked("openrouter/some/one", times=2))[1]
    assert (unlisted.usage.cost_usd, unlisted.cost(2000, 200)) == (1, pytest.approx(1))


async def test_hidden_thinking_gets_more_room(model):
    model.says(Say("Half a", finish="length", thinking="unseen"), "Whole.")
    assert (await asked("gemini/gemini-3.8-flash"))[0].text == "Whole."
    first, second = (r["generationConfig"]["max_output_tokens"] for r in model.requests)
    assert second > 10 * first


@pytest.mark.parametrize(
    ("name", "reply", "stop"),
    [
        ("openai/x", Say("Then we look again, and think it over. " * 5000), "loop"),
        ("openai/x", Say(finish="content_filter"), "refusal"),
        ("anthropic/claude-sonnet-5-5", Say(finish="refusal"), "refusal"),
        ("openai/x", Say("".join(f"row({n})\n" for n in range(5000))), ""),
    ],
)
async def test_a_loop_or_a_refusal_is_one_reply(model, name, reply, stop):
    model.says(reply)
    assert ((await asked(name))[0].stop, len(model.requests)) == (stop, 1)


async def test_ollama_is_told_whether_to_think_and_keeps_its_own_temperature(model):
    model.offers("thinker:8b", 8e9, "completion", "thinking")
    model.says(Say(thinking="Let me see.", finish="length"))
    await asked("ollama/thinker:8b", times=2)
    model.says("Hi")
    await asked("ollama/tiny-coder:1b")
    sent = [(r["think"], r["options"].get("temperature")) for r in model.requests]
    assert sent == [(True, None), (True, None), (False, None), (False, 0)]


async def test_a_models_options_are_sent(model):
    model.offers("big:30b", 30e9, "completion", "thinking")
    options = {
        "openai/own": {"reasoning_effort": "high", "temperature": 1},
        "ollama/big:30b": {"think": "low", "top_k": 20, "num_ctx": 20_000, "calls_tools": True},
    }
    profiles = [(await asked(name, model_options=options))[1].profile for name in options]
    own, big = model.requests
    assert (own["reasoning_effort"], own["temperature"]) == ("high", 1)
    assert (big["think"], big["options"]["top_k"], big["options"]["num_ctx"]) == ("low", 20, 20_000)
    assert (profiles[1].calls_tools, "calls_tools" in json.dumps(big)) == (True, False)


async def test_the_default_is_the_ablest_chat_model(model):
    model.offers("coder:32b-base", 32e9, "completion", "tools")
    model.offers("codellama:13b-code", 13e9, "completion")
    assert await default_model() == "ollama/tiny-coder:1b"
    model.offers("plain:27b", 27e9, "completion")
    model.offers("able:8b", 8e9, "completion", "tools")
    assert await default_model() == "ollama/able:8b"


@pytest.mark.parametrize("name", BY_KEY.values())
async def test_each_cloud_default_has_a_price_and_tools_and_no_end_in_sight(name):
    opened = (await asked(name))[1]
    import litellm

    listed = litellm.model_cost.get(name) or litellm.model_cost[name.partition("/")[2]]
    assert (opened.price > 0, opened.profile.calls_tools) == (True, True)
    assert "deprecation_date" not in listed


@pytest.mark.parametrize(
    "name", ["ollama/tiny-coder:1b", "openai/x", "anthropic/claude-sonnet-5-5"]
)
@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_loopback_never_goes_through_a_proxy(monkeypatch, dead_url, name, scheme):
    for variable in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(variable, dead_url.replace("http", scheme))
    monkeypatch.setenv("no_proxy", "")
    assert (await asked(name))[0].text == "Hello."


def _socks(listener, port):
    """Takes one connection, for whatever host, to that port of ours."""

    def pour(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", port)) as far:
        for answer in (b"\5\0", b"\5\0\0\1\0\0\0\0\0\0"):
            near.recv(512)
            near.sendall(answer)
        threading.Thread(target=pour, args=(near, far), daemon=True).start()
        pour(far, near)


@pytest.mark.parametrize("name", ["openai/x", "anthropic/claude-sonnet-5-5"])
async def test_a_provider_is_reached_through_socks(model, monkeypatch, name):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=_socks, args=(listener, model.server_port), daemon=True).start()
        for variable in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(variable, f"socks5://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv(
            f"{name.partition('/')[0].upper()}_API_BASE",
            "http://provider.invalid",  # Only the proxy sees this name.
        )
        assert (await asked(name, first_token_timeout=30))[0].text == "Hello."


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("A draft.\n</think>\nThe edit.", "\nThe edit."),
        ("```\ndraft\n```\nNo.</think>\nThe edit.", "\nThe edit."),
        ("a.jinja\n```\n</think>\n```", None),
        ("a.jinja\n<<<<<<< SEARCH\n</think>\n=======\n>>>>>>> REPLACE\n", None),
    ],
)
def test_reasoning_that_only_ends_is_dropped_but_not_that_tag_in_an_edit(said, kept):
    assert without_reasoning(said) == (kept or said)


LOOK = '{"name": "read", "arguments": {"path": "a.py"}}'


@pytest.mark.parametrize(
    ("reply", "count"),
    [
        (LOOK, 1),
        (f"Here it is:\n\n{LOOK}\n\nThat reads it.", 1),
        (f"<tool_call>\n{LOOK}\n\n{LOOK}\n</tool_call>", 2),
        (f"Thus:<tool_call>\n{LOOK}\n</tool_call>\n{LOOK}\n</tool_call>", 2),
        (f"```json\n{LOOK}\n{LOOK}\n```", 2),
        (f"a.py\n```python\n{LOOK}\n```", 0),
        (f"First:\n```json\n{LOOK}\n```\nThen:\n```\n{LOOK}\n```\nThat is all.", 2),
        (f"sample.json\n```json\n{LOOK}\n```", 0),
        (LOOK.replace("read", "shop"), 0),
    ],
)
def test_a_call_without_its_tags_counts_if_it_names_a_tool_and_is_no_file(reply, count):
    _, calls = calls_in(reply, [ToolSpec("read", "", {})])
    assert [call.values for call in calls] == [{"path": "a.py"}] * count
