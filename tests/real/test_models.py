"""Real models: the demo's, and one that Ollama serves."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from ratchet.models.backend import Prompt
from ratchet.models.embedded.weights import fetch
from ratchet.models.served import ServedModel
from ratchet.settings.load import Settings
from tests.support.places import CACHE
from tests.support.real import components
from tests.support.real.smollm3 import SMOLLM3_TEMPLATE
from tests.support.repository import Repository, committed_copy

pytestmark = pytest.mark.real(component="models")


@pytest.fixture(autouse=True)
def cached_weights(home):
    home.mkdir()
    (CACHE / "models").mkdir(exist_ok=True)
    (home / "models").symlink_to(CACHE / "models")


@pytest.mark.parametrize(
    ("flags", "name"), [([], "ollama/ratchet-demo"), (["--models=embedded"], "embedded")]
)
def test_the_demo_fixes_its_bug_as_an_independent_run_of_the_tests_shows(
    tmp_path, monkeypatch, flags, name
):
    clone = committed_copy(tmp_path / "clone")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = subprocess.run(
        [clone / "scripts/demo", "--json", *flags], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert (report["verdict"], report["attempts"][0]["model"]) == ("accepted", name)
    assert "Needs review" in done.stderr.partition("Running this card")[0]
    assert report["usage"]["completionTokens"] > 0
    shop = Repository(next(tmp_path.glob("ratchet-demo-*")))
    tests, env = [sys.executable, "-B", "-m", "pytest"], {"PYTHONPATH": "src"}
    assert subprocess.call(tests, cwd=shop.path, env=env) == pytest.ExitCode.TESTS_FAILED
    shop.git("apply", Path(report["artifactsDir"], "diffs.patch"))
    assert subprocess.call(tests, cwd=shop.path, env=env) == pytest.ExitCode.OK


def test_real_ollama_reads_all_of_a_prompt_past_its_default_context(calc, tmp_path, monkeypatch):
    gguf = fetch("embedded/smollm2-135m", print)
    monkeypatch.setenv("AGENT_MUTANT_SECONDS", "0")
    with components.ollama(tmp_path, "tiny", gguf) as url:
        monkeypatch.setenv("OLLAMA_API_BASE", url)
        # This tokenizer spends a token on every digit, so the estimate of the size is far too low.
        report = (
            calc.card(tests="tests/test_calc.py", context="12345" * 1000).run("--budget=1").report
        )
        assert report["attempts"][0]["model"] == "ollama/tiny:latest"
        assert report["usage"]["promptTokens"] > 5000
        overflow = calc.card(tests="tests/test_calc.py", context="12345" * 2000).run("--budget=1")
        assert (overflow.status, "does not fit" in overflow.reasons) == (3, True)


@pytest.mark.anyio
async def test_real_ollama_finishes_a_line_that_was_begun_for_it(tmp_path, monkeypatch):
    with components.ollama(tmp_path, "tiny", fetch("embedded/smollm2-135m", print)) as url:
        monkeypatch.setenv("OLLAMA_API_BASE", url)
        await (model := ServedModel("ollama/tiny", Settings())).open()
        lead = '```python\n# {{ .Broken "é" \\\nprint("one, two, three, four,'
        pieces = model.stream(Prompt("You write Python.", "Count to ten.", 4, lead=lead))
        assert "".join([piece.text async for piece in pieces]).startswith(" five")


@pytest.mark.long
@pytest.mark.parametrize("name", ["ollama/able", "embedded/smollm3-3b"])
def test_a_real_model_fixes_a_bug_with_tool_calls(calc, tmp_path, monkeypatch, name):
    gguf, options = fetch("embedded/smollm3-3b", print), ["temperature 0", 'stop "<|im_end|>"']
    monkeypatch.setenv("AGENT_CONTEXT_TOKENS", "12288")
    with components.ollama(tmp_path, "able", gguf, options, SMOLLM3_TEMPLATE) as url:
        monkeypatch.setenv("OLLAMA_API_BASE", url)
        ended = calc.run(f"--models={name}", "--budget=3")
    messages = json.loads(ended.artifact("conversation.json").read_text())["messages"]
    print(ended.stderr, *messages, sep="\n")
    assert (ended.verdict, "Saved." in [message["text"] for message in messages]) == (
        "accepted",
        True,
    )
