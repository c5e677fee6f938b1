"""A local model that is getting nowhere gives way to the next, as early as its record says."""

import json

import pytest

from tests.support.experiences import experience, post
from tests.support.repository import FIX, add_returning
from tests.support.scripted_model import calls

TINY, ABLE, NEXT = "ollama/tiny-coder:1b", "ollama/able:30b", "openai/scripted"


@pytest.fixture
def ollama(model, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", model.url)
    monkeypatch.setenv("AGENT_MUTANT_SECONDS", "0")
    model.offers("able:30b", 30e9, "completion", "tools")
    return model


def authors(ended):
    return [attempt["model"] for attempt in ended.report["attempts"]]


def never_solved(repo, name):
    origin = {"repository": repo.git("rev-list", "--max-parents=0", "HEAD").strip(), "name": "calc"}
    tries = [{"author": name, "verdict": "rejected"}]
    for _ in range(5):
        post("runs", experience(origin=origin, verdict="rejected", tries=tries))


def test_with_no_record_it_has_two_attempts_though_each_fails_anew(calc, ollama):
    ollama.says(add_returning("a * b"), add_returning("a * a"), FIX)
    ended = calc.run(f"--models={ABLE},{NEXT}")
    assert (ended.verdict, authors(ended)) == ("accepted", [ABLE, ABLE, NEXT])
    assert (
        f"{ABLE} hands over to {NEXT} after 2 attempts without progress." in ended.report["notes"]
    )
    assert calc.agent("replay", "fix-add", "--json").report["identical"]


def test_a_recording_from_before_any_handing_over_replays_without(calc, ollama):
    ollama.says(add_returning("a * b"), add_returning("a * a"), FIX)
    file = calc.run(f"--models={ABLE}").artifact("recording.json")
    recording = json.loads(file.read_text())
    del recording["patience"]
    recording["settings"]["models"].append(NEXT)
    recording["tapes"].append(recording["tapes"][0] | {"model": NEXT, "replies": []})
    file.write_text(json.dumps(recording))
    assert calc.agent("replay", "fix-add", "--json").report["identical"]


@pytest.mark.parametrize(("models", "lines"), [((TINY, NEXT), 8), ((TINY,), 48)])
def test_one_that_never_solves_has_few_lines_unless_it_is_the_last(calc, ollama, models, lines):
    def answer(request):
        if request["messages"][-1]["role"] == "assistant":
            return ""
        return FIX if request["model"] == "scripted" else add_returning("a - b")

    never_solved(calc, TINY)
    ollama.answer = answer
    ended = calc.run(f"--models={','.join(models)}", "--budget=2")
    assert authors(ended) == [TINY, models[-1]]
    assert sum(r["messages"][-1]["role"] == "assistant" for r in ollama.requests) == lines
    assert any("after one short try" in note for note in ended.report["notes"]) == (NEXT in models)


def test_a_short_try_with_tools_has_ten_replies(calc, ollama):
    never_solved(calc, ABLE)
    ollama.says(*(calls(("search", {"text": f"word{n}"})) for n in range(10)), FIX)
    ended = calc.run(f"--models={ABLE},{NEXT}")
    assert (ended.verdict, authors(ended)) == ("accepted", [ABLE, NEXT])
    assert "No edit came in 10 replies" in ended.report["attempts"][0]["protocolError"]
