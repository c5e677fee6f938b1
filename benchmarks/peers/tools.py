"""How each tool is started on a bug."""

import asyncio
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ratchet_sandbox.bubblewrap import Bubblewrap
from ratchet_sandbox.protocol import Command, Limits, Tree
from tests.support.places import CACHE
from tests.support.real.bugs import Task

_AIDER, MINI = "aider-chat==0.86.2", "mini-swe-agent==2.4.6"
_NEVER_SECONDS = 36_000  # The benchmark keeps its own time.


@dataclass(frozen=True)
class Match:
    """One tool's turn at one bug."""

    task: Task
    repo: Path
    home: Path  # The tool's own, for its caches.
    model: str  # As litellm names it.
    url: str
    context_tokens: int
    tests: Sequence[str]  # What a peer is told to run. Empty: the whole suite.
    author: str = "auto"  # Ratchet's.

    @property
    def message(self) -> str:
        return f"{self.task.goal}\n\nThese tests must pass: {' '.join(self.task.fail_to_pass)}"

    @property
    def test_command(self) -> str:
        return shlex.join(["python", "-m", "pytest", "-q", *self.tests])

    @property
    def endpoints(self) -> dict[str, str]:
        return {
            "OLLAMA_API_BASE": self.url,
            "OPENAI_API_BASE": f"{self.url}/v1",
            "OPENAI_API_KEY": "none",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }


def install_peers(packages: Sequence[str] = (_AIDER, MINI)) -> None:
    uv = CACHE / "uv/bin/uv"
    for package in packages:
        folder = CACHE / "peers" / package
        subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, folder])
        install = ["pip", "install", "-q", "--compile-bytecode", "-p", str(folder), package]
        subprocess.run([uv, *install], check=True)


async def _ratchet(match: Match, *flags: str) -> int:
    patience = ("FIRST_TOKEN", "IDLE", "REPLY")
    env = {f"AGENT_{name}_TIMEOUT": str(_NEVER_SECONDS) for name in patience}
    env |= {"AGENT_HOME": str(match.home), "AGENT_RECALL": "no", **match.endpoints}
    env |= {"AGENT_AUTHOR": match.author, "AGENT_CONTEXT_TOKENS": str(match.context_tokens)}
    agent = Path(sys.executable).with_name("agent")
    process = await asyncio.create_subprocess_exec(
        agent,
        *("run", f"--task={match.task.id}", f"--models={match.model}", "--json", *flags),
        cwd=match.repo,
        env=os.environ | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    reading = asyncio.ensure_future(process.communicate())
    try:
        await asyncio.shield(reading)
    except asyncio.CancelledError:
        process.terminate()  # It keeps its best attempt, as a peer keeps its working tree.
    output = (await reading)[0]
    (match.home / "output.txt").write_bytes(output)
    report = json.loads(output)
    if report["verdict"] != "error":
        patch = Path(report["artifactsDir"], "diffs.patch")
        subprocess.run(["git", "apply", "--allow-empty", patch], cwd=match.repo, check=True)
    return await process.wait()


async def _aider(match: Match, is_told_the_file: bool = False) -> int:
    facts = {"max_input_tokens": match.context_tokens, "max_output_tokens": 4096, "mode": "chat"}
    (match.home / "facts.json").write_text(json.dumps({match.model: facts}))
    options = {"num_ctx": match.context_tokens} if match.model.startswith("ollama") else {}
    settings = [{"name": match.model, "edit_format": "diff", "use_repo_map": True}]
    (match.home / "model.yml").write_text(json.dumps([settings[0] | {"extra_params": options}]))
    named = [path for path in match.task.fix_files if (match.repo / path).exists()]
    return await _confined(
        match,
        _AIDER,
        [
            *("aider", f"--model={match.model}", f"--message={match.message}", "--yes-always"),
            *("--auto-test", f"--test-cmd={match.test_command}", f"--timeout={_NEVER_SECONDS}"),
            *("--no-analytics", "--no-check-update", "--no-show-release-notes"),
            *("--no-detect-urls", "--no-auto-commits", "--no-gitignore", "--no-pretty"),
            f"--model-metadata-file={match.home / 'facts.json'}",
            f"--model-settings-file={match.home / 'model.yml'}",
            *(["--map-tokens=0", *named] if is_told_the_file else []),
        ],
    )


async def _mini(match: Match) -> int:
    settings = ["mini_textbased.yaml", "environment.timeout=600"]
    settings += [f"model.model_kwargs.timeout={_NEVER_SECONDS}"]
    if match.model.startswith("ollama"):
        settings += [f"model.model_kwargs.num_ctx={match.context_tokens}"]
    return await _confined(
        match,
        MINI,
        [
            *("mini", f"--model={match.model}", f"--task={match.message}", "--yolo"),
            *("--exit-immediately", "--model-class=litellm_textbased"),
            *(f"--config={setting}" for setting in settings),
        ],
        {"MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors"},
    )


async def run_the_suite(match: Match) -> None:
    """As a peer does, for comparison."""
    await _confined(replace(match, home=match.repo / ".venv"), MINI, match.test_command.split())


async def _confined(
    match: Match, package: str, argv: list[str], env: Mapping[str, str] | None = None
) -> int:
    """The peers run what the model writes, and the releases' cache holds the answers."""
    folder = CACHE / "peers" / package
    log = shlex.quote(str(match.home / "output.txt"))
    command = Command(
        ("sh", "-c", f'exec "$@" >{log} 2>&1', "sh", *argv),
        Tree(match.repo, match.repo),
        Limits(_NEVER_SECONDS, memory_mb=8192),
        env={"HOME": str(match.home), **match.endpoints, **(env or {})},
        readable=(folder, Path(sys.base_prefix)),
        writable=(match.home,),
        programs=(match.repo / ".venv/bin", folder / "bin"),
        network=True,  # The benchmark's own, which is loopback alone.
    )
    return (await Bubblewrap().run(command)).status


# Each leaves its work in the checkout, and gives its exit status.
TOOLS: dict[str, Callable[[Match], Awaitable[int]]] = {
    "ratchet": _ratchet,
    "ratchet-quick": lambda match: _ratchet(match, "--quick"),
    "aider": _aider,
    "aider-told": partial(_aider, is_told_the_file=True),
    "mini": _mini,
}
