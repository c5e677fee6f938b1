"""Training that cannot start, or that dies, changes nothing."""

import os
import subprocess

import psutil
import pytest

from tests.support.experiences import experience, goals, post, rows, sample
from tests.support.repository import AGENT, agent
from tests.support.waiting import eventually

pytestmark = pytest.mark.real(component="training")


@pytest.fixture
def weights(home, model, monkeypatch, tmp_path):
    folder = tmp_path / "weights"
    folder.mkdir()
    settings = {"MODEL": "ollama/tiny-coder:1b", "WEIGHTS": str(folder), "MIN_EXAMPLES": "1"}
    for name, value in settings.items():
        monkeypatch.setenv(f"AGENT_LEARN_{name}", value)
    monkeypatch.setenv("OLLAMA_API_BASE", model.url)
    for goal in (*goals(1, held_out=False), *goals(5, held_out=True)):
        post("runs", experience(goal, sample=sample(goal, "reply")))
    return folder / "model.safetensors"


@pytest.mark.parametrize(
    ("size", "cause"), [(0, "has no .safetensors file"), (10**12, "needs 1601.5 GB of memory")]
)
def test_weights_that_are_missing_or_too_large_are_refused_at_once(weights, home, size, cause):
    with weights.open("wb") as file:
        file.truncate(size)  # A sparse file takes no room.
    weights.with_name("config.json").write_text("{}")
    ended = agent("learn")
    assert (ended.status, cause in ended.stdout) == (3, True), ended.stdout
    assert rows(home, "SELECT * FROM versions") == []


def test_the_weights_of_another_model_are_refused(weights, model):
    info = {"general.architecture": "llama", "llama.block_count": 30}
    model.shown["tiny-coder:1b"] = {"model_info": info}
    weights.write_bytes(b"weights")
    weights.with_name("config.json").write_text('{"num_hidden_layers": 32}')
    ended = agent("learn")
    assert (ended.status, "num_hidden_layers is 32, and not 30" in ended.stdout) == (3, True)


def test_with_nothing_set_weights_that_cannot_be_had_are_one_line_and_no_fault(
    weights, model, monkeypatch
):
    monkeypatch.delenv("AGENT_LEARN_MODEL")
    monkeypatch.delenv("AGENT_LEARN_WEIGHTS")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(weights.parent))
    model.shown["gemma3:1b"] = {"model_info": {"general.parameter_count": 10**9}}
    monkeypatch.setenv("AGENT_MODELS", "ollama/gemma3:1b")
    ended = agent("learn")
    (line,) = (line for line in ended.stdout.splitlines() if "model" in line)
    assert (ended.status, "google/gemma-3-1b-it" in line, "HF_TOKEN" in line) == (0, True, True)


def test_a_killed_trainer_is_reported_and_leaves_no_version(weights, home):
    weights.write_bytes(b"weights")
    os.mkfifo(weights.with_name("config.json"))  # The trainer waits there.
    with subprocess.Popen([AGENT, "learn"], stdout=subprocess.PIPE, text=True) as learn:

        def trainers():
            children = psutil.Process(learn.pid).children()
            return [c for c in children if c.cmdline()[-1:] == ["ratchet_learning.training.worker"]]

        eventually(trainers)[0].kill()
        assert "Training ended with status -9" in learn.communicate()[0]
    assert (learn.returncode, rows(home, "SELECT * FROM versions")) == (3, [])
    assert rows(home, "SELECT COUNT(*) FROM runs") == [(6,)]
