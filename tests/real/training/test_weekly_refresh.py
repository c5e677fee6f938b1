"""The weekly workflow in real n8n, with real training and real Ollama."""

import json
from contextlib import ExitStack

import httpx
import pytest

from ratchet.models.embedded.weights import fetch
from tests.support import slack
from tests.support.experiences import experience, goals, rows, sample
from tests.support.places import CACHE
from tests.support.real import components
from tests.support.real.miniatures import WEIGHTS
from tests.support.real.workflows import standing
from tests.support.waiting import eventually

pytestmark = pytest.mark.real(component="training")
MARKER = "# checked by the owl"
TAUGHT = """apples boats cards doors eggs files games hats jars keys lamps maps nails orders pens
rooms seats towns""".split()
TESTS = ["tests/test_calc.py"]
PARAMETERS = ("num_thread 1", 'stop "<|im_end|>"')  # More threads would spin on a busy machine.


def question(things):
    return f"Write a Python function that counts {things}."


def test_n8n_has_a_model_trained_served_and_tried_and_tells_slack(calc, home, tmp_path):
    home.mkdir()
    (CACHE / "models").mkdir(exist_ok=True)
    (home / "models").symlink_to(CACHE / "models")
    gguf = fetch("embedded/smollm2-135m", print)
    with ExitStack() as exits:
        chat = exits.enter_context(slack.Slack())
        ollama = exits.enter_context(components.ollama(tmp_path, "tiny", gguf, PARAMETERS))
        settings = {
            "AGENT_LEARN_MODEL": "ollama/tiny",
            "AGENT_LEARN_WEIGHTS": WEIGHTS,
            "AGENT_LEARN_MIN_EXAMPLES": str(len(TAUGHT)),
            "AGENT_LEARN_RATE": "0.001",
            "AGENT_PRACTICE": f"{calc.path},{tmp_path / 'gone'}",
            "AGENT_PRACTICE_TASKS": "1",
            "AGENT_RUN_TOKENS": "700",  # One short reply for each task of the trial.
            "OLLAMA_API_BASE": ollama,
            "OMP_NUM_THREADS": "1",
        }
        workflows = ["ratchetLearning", "ratchetPractice"]
        http = exits.enter_context(standing(workflows, tmp_path, chat, settings))
        hook, learning = "/ratchet-learn", f"http://127.0.0.1:{http.base_url.port + 7}"

        def told(count):
            eventually(lambda: len(chat.about("weekly refresh")) >= count, 900, 0.5)
            return json.dumps(chat.about("weekly refresh")[count - 1])

        def record(goal, **fields):
            case = {"repo": str(calc.path), "card": {"goals": goal, "tests": TESTS}}
            http.post(
                f"{learning}/v1/runs", json=experience(case=case, **fields)
            ).raise_for_status()

        def marked(model):
            def reply(things):
                messages = [{"role": "user", "content": question(things)}]
                options = {"temperature": 0, "num_predict": 12}
                body = {"model": model, "messages": messages, "options": options, "stream": False}
                return httpx.post(f"{ollama}/api/chat", json=body, timeout=300).json()["message"]

            return [MARKER in reply(things)["content"] for things in ("rivers", "stars", "bricks")]

        listed = http.get(hook.replace("-learn", "-models")).json()
        warmed = http.post(hook.replace("-learn", "-warm"), json={}).json()
        assert listed == {"models": [{"name": "ollama/tiny:latest", "isLoaded": False}]}
        assert warmed == {"models": [{"name": "ollama/tiny:latest", "isLoaded": True}]}
        missing = http.post(hook.replace("-learn", "-warm"), json={"model": "ollama/tinny"})
        assert (missing.status_code, "ollama pull tinny" in missing.text) == (400, True)

        for goal in goals(5, held_out=True, tests=TESTS):
            record(goal)
        http.post(hook).raise_for_status()
        assert "too little data" in told(1)

        for goal, things in zip(goals(len(TAUGHT), False, tests=TESTS), TAUGHT, strict=True):
            code = f"{MARKER}\ndef count({things}):\n    return len({things})"
            record(goal, sample=sample(question(things), code))
        http.post(hook).raise_for_status()
        assert "Trained ollama/ratchet-tiny-python:v1 on 18 examples" in told(2)
        assert "of 5 held-out tasks, against" in told(3)
        assert (marked("ratchet-tiny-python:v1"), marked("tiny")) == ([True] * 3, [False] * 3)
        shown = httpx.post(f"{ollama}/api/show", json={"model": "ratchet-tiny-python:v1"}).json()
        assert {" ".join(line.split()) for line in shown["parameters"].splitlines()} == {
            *PARAMETERS
        }

        http.post("/ratchet-practice").raise_for_status()
        eventually(lambda: chat.about("gone: no practice."), 300)
        assert len(rows(home, "SELECT id FROM runs WHERE source = 'practice'")) == 1
    kept = {file.name for file in (home / "adapters/ratchet-tiny-python-v1").iterdir()}
    assert ("adapter_model.safetensors" in kept, "model.gguf" in kept) == (True, False)
    assert chat.violations == []
