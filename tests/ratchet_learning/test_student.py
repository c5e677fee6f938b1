"""Which model the refresh trains, from which weights, and what it says where it cannot."""

import asyncio

import pytest

from ratchet.models.discovery import default_model
from ratchet.settings.load import load_settings
from ratchet_learning.models import sources, student
from ratchet_learning.training import unfinished
from ratchet_learning.training.manner import manner_of
from ratchet_learning.training.messages import Lessons
from tests.support.experiences import SHOP, ask_learning, experience, goals, post, sample
from tests.support.repository import agent


def shown(count, parent="", **general):
    info = {f"general.{key}": value for key, value in general.items()}
    return {
        "model_info": info | {"general.parameter_count": count},
        "details": {"parent_model": parent},
    }


@pytest.mark.parametrize(
    ("name", "said", "weights"),
    [
        ("qwen2.5-coder", shown(7.6e9), "Qwen/Qwen2.5-Coder-7B-Instruct"),
        ("gemma3:270m", shown(268e6), "google/gemma-3-270m-it"),
        ("qwen3:0.6b-q8_0", shown(752e6), "Qwen/Qwen3-0.6B"),
        ("mine", shown(3.2e9, parent="llama3.2:latest"), "meta-llama/Llama-3.2-3B-Instruct"),
        ("hf.co/Qwen/Qwen3-8B-GGUF:Q4_K_M", shown(8e9), "Qwen/Qwen3-8B"),
        (
            "qwen3:4b",
            shown(4e9, basename="Qwen3", size_label="4B", finetune="Thinking", version="2507"),
            "Qwen/Qwen3-4B-Thinking-2507",
        ),
        (
            "coder",
            shown(
                1.5e9,
                basename="Qwen2.5-Coder",
                size_label="1.5B",
                finetune="Instruct",
                **{"base_model.0.repo_url": "https://huggingface.co/Qwen/Qwen2.5-Coder-1.5B"},
            ),
            "Qwen/Qwen2.5-Coder-1.5B-Instruct",
        ),
        ("qwen2.5-coder:1.5b-base", shown(1.5e9), None),
        ("mistral", shown(7e9), None),
    ],
)
def test_the_weights_follow_from_the_name_or_the_metadata(name, said, weights):
    assert sources.of(name, said) == ((weights,) if weights else ())


def test_a_learned_model_is_neither_the_student_nor_the_default(model, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", model.url)
    model.shown |= {"ratchet-code-python:v1": shown(9e9), "qwen3:8b": shown(8e9)}
    model.shown["gemma3:1b"] = shown(1e9)

    def found():
        return asyncio.run(student.find(load_settings()))

    assert (asyncio.run(default_model()), found().model) == ("ollama/qwen3:8b",) * 2
    monkeypatch.setenv("AGENT_MODELS", "embedded,ollama/ratchet-code-python:v1,ollama/gemma3:1b")
    assert (found().weights, found().is_asked_for) == (("google/gemma-3-1b-it",), False)
    monkeypatch.setenv("AGENT_LEARN_WEIGHTS", "/weights")
    assert (found().model, found().weights) == ("ollama/gemma3:1b", ("/weights",))
    monkeypatch.delenv("AGENT_LEARN_WEIGHTS")
    monkeypatch.setenv("AGENT_LEARN_MODEL", "ollama/qwen3:8b")
    assert (found().weights, found().is_asked_for) == (("Qwen/Qwen3-8B",), True)


@pytest.mark.parametrize(
    ("installed", "line"),
    [
        (None, "No model is trained: Ollama is not answering at"),
        ({}, "No model is trained: the weights of ollama/tiny-coder:1b are not known. Set learn_w"),
        (
            {"qwen3:32b": shown(32e12)},
            "No model is trained for go, python: ollama/qwen3:32b is too",
        ),
    ],
)
def test_with_nothing_set_one_line_says_what_is_missing(model, monkeypatch, home, installed, line):
    if installed is not None:
        monkeypatch.setenv("OLLAMA_API_BASE", model.url)
        model.shown |= installed
    monkeypatch.setenv("AGENT_LEARN_MIN_EXAMPLES", "1")
    for language in ("python", "go"):
        for goal in (*goals(1, held_out=False), *goals(5, held_out=True)):
            post("runs", experience(goal, language=language, sample=sample(goal, "reply")))
    ended = agent("learn")
    (said,) = (text for text in ended.stdout.splitlines() if "No model" in text)
    assert (ended.status, said[: len(line)], (home / "adapters").exists()) == (0, line, False)


def test_where_ollama_shows_jinja_the_rest_of_the_manner_comes_from_its_modelfile():
    modelfile = 'FROM /x\nTEMPLATE """{{ if eq .Role "user" }}\nPARSER no"""\nRENDERER qwen\nLICENSE "a\nPARSER no"\n'
    said = {"template": "{% if tools %}", "modelfile": modelfile, "parameters": 'stop    "<end>"'}
    assert manner_of(said) == {
        "template": '{{ if eq .Role "user" }}\nPARSER no',
        "renderer": "qwen",
        "parameters": {"stop": ["<end>"]},
    }
    assert manner_of({"template": "{% x %}", "modelfile": "TEMPLATE {{ .Prompt }}\n"}) == {}


def test_an_unfinished_training_is_kept_until_it_is_stuck_outdated_or_forgotten(home):
    folder = home / "adapters/unfinished-python"
    lessons = Lessons(samples=(), pairs=(), fewest_pairs=1, epochs=1, rate=1)

    def start(recipe, setup="same"):
        fresh = unfinished.Unfinished(setup=setup, recipe=recipe, lessons=lessons, held_out=())
        return unfinished.take_up(folder, fresh).recipe

    def reach(step):
        (checkpoint := folder / f"checkpoints/supervised/checkpoint-{step}").mkdir(parents=True)
        (checkpoint / "whole").touch()

    assert (start("first"), start("second")) == ("first", "second")  # Nothing was reached.
    for step in range(5):
        reach(step)
        assert start("third") == "second"
    assert [start("third") for _ in range(3)] == ["second", "second", "third"]
    reach(1)
    assert start("fourth", setup="other") == "fourth"
    reach(1)
    post("runs", experience())
    ask_learning("DELETE", f"/v1/repositories/{SHOP['repository']}")
    assert start("fifth", setup="other") == "fifth"
