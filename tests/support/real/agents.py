"""Real coding agents, with no account, that talk to the scripted server of agent_models.py."""

import json
import os
import shlex
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.places import CACHE
from tests.support.real.agent_models import AgentModels
from tests.support.real.offline import is_offline

PROGRAMS = CACHE / "agents/node_modules/.bin"
# Each takes its prompt on standard input, and edits without asking.
HEADLESS = {
    "claude": "-p --output-format stream-json --verbose --permission-mode acceptEdits",
    "codex": "exec --json -s workspace-write --dangerously-bypass-hook-trust",
    "gemini": "--output-format stream-json --approval-mode yolo",
    "copilot": "--output-format json --allow-all-tools --trust-folder",
}
# Gemini's --skip-trust leaves the project's settings unread.
_TRUST = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
_APPROVALS = {
    "claude": " --allowedTools mcp__{}",
    "codex": " -c mcp_servers.{}.default_tools_approval_mode=approve",
}
ACP = {"gemini": ("gemini", "--acp"), "copilot": ("copilot", "--acp", "--stdio")}
_CODEX_SETTINGS = """model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
[model_providers.scripted]
name = "Scripted"
base_url = "{url}/codex/v1"
wire_api = "responses"
stream_max_retries = 0
"""
_GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-pro"},
}


class Agents:
    """With `env` as the environment, the plain programs use `model`, and trust no project."""

    def __init__(self, model, home):
        assert is_offline(), (
            "Agents call home: run this under `python -m tests.support.real.offline`."
        )
        assert PROGRAMS.is_dir(), "Run `scripts/components agents`."
        self.model, self.home = model, home
        for name, text in {
            ".codex/config.toml": _CODEX_SETTINGS.format(url=model.url),
            ".gemini/settings.json": json.dumps(_GEMINI_SETTINGS),
        }.items():
            (home / name).parent.mkdir()
            (home / name).write_text(text)
        self.env = {
            "HOME": str(home),
            "PATH": os.pathsep.join(map(str, (PROGRAMS, CACHE / "nodejs/bin", os.environ["PATH"]))),
            "ANTHROPIC_BASE_URL": f"{model.url}/claude",
            "ANTHROPIC_API_KEY": "only-for-tests",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "GOOGLE_GEMINI_BASE_URL": f"{model.url}/gemini",
            "GEMINI_API_KEY": "only-for-tests",
            "COPILOT_PROVIDER_BASE_URL": f"{model.url}/copilot/v1",
            "COPILOT_MODEL": "scripted",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PKG_CACHE_HOME": str(CACHE / "agents/unpacked"),
        }

    def _trust_in_codex(self, folder):
        """What `--trust` saves, but too late for a `-c` about one of the project's servers."""
        root = next((p for p in (folder, *folder.parents) if (p / ".git").exists()), folder)
        settings = self.home / ".codex/config.toml"
        entry = f'[projects.{json.dumps(str(root))}]\ntrust_level = "trusted"\n'
        if entry not in (text := settings.read_text()):
            settings.write_text(text + entry)

    def run(self, agent, prompt, folder, *options, mcp=None, env=None, timeout=300):
        """Runs it headless, with the project's hooks and MCP servers.

        `mcp` names a server whose tools need no approval, and `env` adds variables.
        """
        if agent == "codex":
            self._trust_in_codex(Path(folder).resolve())
        command = shlex.split(HEADLESS[agent] + _APPROVALS.get(agent, "").format(mcp) * bool(mcp))
        return subprocess.run(
            [agent, *command, *options],
            input=prompt,
            cwd=folder,
            env=self.env | _TRUST | (env or {}),
            capture_output=True,
            text=True,
            timeout=timeout,
        )


@contextmanager
def agents():
    # Codex will not set up its helper programs in a home under the system's temporary folder.
    with (
        AgentModels() as model,
        tempfile.TemporaryDirectory(
            prefix="home-", dir=CACHE / "agents", ignore_cleanup_errors=True
        ) as home,
    ):
        yield Agents(model, Path(home))
