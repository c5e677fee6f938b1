"""`agent learn` with real Ollama and a miniature, through one mishap after another."""

import subprocess

import psutil
import pytest

from ratchet.models.embedded.conversion import Checkpoint
from tests.support.experiences import experience, goals, post, rows, sample
from tests.support.real import components
from tests.support.real.miniatures import miniature
from tests.support.repository import AGENT, agent
from tests.support.waiting import eventually

pytestmark = pytest.mark.real(component="training")
TEMPLATE = "<start_of_turn>user\n{{ .Prompt }}<end_of_turn>\n<start_of_turn>model\n"


def test_a_killed_training_goes_on_and_a_failure_after_it_loses_nothing(
    home, tmp_path, monkeypatch
):
    weights, work = tmp_path / "weights", home / "adapters/unfinished-python"
    model = miniature(weights, "gemma2", max_position_embeddings=4096)
    Checkpoint(weights).write(
        tmp_path / "base.gguf", ((n, w.numpy()) for n, w in model.named_parameters())
    )
    settings = {"WEIGHTS": str(weights), "MIN_EXAMPLES": "4", "EPOCHS": "25", "RATE": "0.01"}
    for name, value in settings.items():
        monkeypatch.setenv(f"AGENT_LEARN_{name}", value)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    *taught, later = goals(5, held_out=False)
    for goal in (*taught, *goals(5, held_out=True)):
        post("runs", experience(goal, sample=sample(goal, "return")))

    parameters = ["num_thread 1", 'stop "<end_of_turn>"']
    with components.ollama(tmp_path, "mini", tmp_path / "base.gguf", parameters, TEMPLATE) as url:
        monkeypatch.setenv("OLLAMA_API_BASE", url)
        with subprocess.Popen([AGENT, "learn"], stdout=subprocess.PIPE, text=True) as learn:
            eventually(lambda: any(work.glob("checkpoints/*/*/whole")), 300, 0.02)
            (trainer,) = (
                child
                for child in psutil.Process(learn.pid).children()
                if child.cmdline()[-1:] == ["ratchet_learning.training.worker"]
            )
            trainer.kill()
            assert "Training ended with status -9" in learn.communicate()[0]

        post("runs", experience(later, sample=sample(later, "return")))
        library = tmp_path / ".ollama/models/manifests/registry.ollama.ai/library"
        blocker = library / "ratchet-mini-python/v1"
        blocker.mkdir(parents=True)  # Ollama cannot write its manifest there.
        (blocker / "file").touch()
        failed = agent("learn")
        assert "100 steps, going on from step" in failed.stderr
        assert (failed.status, "Ollama refused /api/create" in failed.stdout) == (3, True)
        assert "The next refresh goes on from" in failed.stdout
        assert rows(home, "SELECT * FROM versions") == []

        (blocker / "file").unlink()
        blocker.rmdir()
        ended = agent("learn")
    assert "Trained ollama/ratchet-mini-python:v1 on 4 examples" in ended.stdout
    assert ("Newer runs wait" in ended.stderr, "Training:" in ended.stderr) == (True, False)
    kept = {file.name for file in home.glob("adapters/*/*")}
    assert kept == {"adapter_config.json", "adapter_model.safetensors", "README.md", "training.log"}
