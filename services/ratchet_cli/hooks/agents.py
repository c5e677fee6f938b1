"""Each agent's contract: where its hooks and MCP servers are set, and how a hook answers it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Json = dict[str, Any]
PROMPT_SECONDS, STOP_SECONDS = 30, 600  # After these, the agent ends the hook.


class Answer(NamedTuple):
    """What a stop comes to. With neither part, the agent stops and nothing is said."""

    reason: str = ""  # For the agent, which then goes on.
    notice: str = ""  # For the person.


def _grouped(per_second: int = 1, **more: Any) -> Callable[[str, int], Json]:
    def entry(command: str, seconds: int) -> Json:
        handler = {"type": "command", "command": command, "timeout": seconds * per_second}
        return {"hooks": [handler], **more}

    return entry


def _block(reason: str) -> Json:
    return {"decision": "block", "reason": reason}


def _nested(reason: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": "Stop", **_block(reason)}}


@dataclass(frozen=True)
class Agent:
    """Paths are from the repository's root."""

    title: str
    signs: tuple[str, ...]  # Its program, and globs for its files in a repository or a home.
    hooks_file: str
    events: tuple[str, str]  # For the prompt, and for the stop.
    entry: Callable[[str, int], Json]  # For a command and its time limit.
    mcp_file: str
    sends_back: Callable[[str], Json]
    trust: str
    frame: Mapping[str, int] = field(default_factory=dict)  # What its hooks file must also hold.
    scripts: str = ""  # Their folder, if a hook must be a file.
    workspace: str = ""  # Its word for the project's folder, if it starts servers elsewhere.
    shows_notices: bool = True
    at_prompt: Json = field(default_factory=dict)

    @property
    def files(self) -> tuple[str, ...]:
        return self.hooks_file, self.mcp_file, *self.script_files

    @property
    def script_files(self) -> tuple[str, ...]:
        return tuple(f"{self.scripts}/ratchet-{m}.sh" for m in ("prompt", "stop") if self.scripts)

    def output(self, answer: Answer) -> Json:
        shown = {"systemMessage": answer.notice} if answer.notice and self.shows_notices else {}
        return (self.sends_back(answer.reason) if answer.reason else {}) | shown


AGENTS = {
    "claude": Agent(
        "Claude Code",
        ("claude", ".claude"),
        ".claude/settings.json",
        ("UserPromptSubmit", "Stop"),
        _grouped(),
        ".mcp.json",
        _block,
        "Start `claude` here, trust the folder if it asks, and approve the server `ratchet`.",
    ),
    "codex": Agent(
        "Codex",
        ("codex", ".codex"),
        ".codex/hooks.json",
        ("UserPromptSubmit", "Stop"),
        _grouped(),
        ".codex/config.toml",
        _block,
        "Codex skips a new hook in silence. Start `codex` here, trust the project, "
        "and then trust both hooks under /hooks.",
    ),
    "copilot": Agent(
        "Copilot",
        ("copilot", ".copilot", ".github/copilot-*", ".vscode/extensions/github.copilot*"),
        ".github/hooks/ratchet.json",
        ("userPromptSubmitted", "agentStop"),
        lambda command, seconds: {"type": "command", "bash": command, "timeoutSec": seconds},
        ".mcp.json",
        lambda reason: _block(reason) | _nested(reason),  # For its CLI, and for VS Code.
        "Copilot runs hooks only in a folder that you trust. Start a new chat, and trust it.",
        frame={"version": 1},
    ),
    "cursor": Agent(
        "Cursor",
        ("cursor", ".cursor"),
        ".cursor/hooks.json",
        ("beforeSubmitPrompt", "stop"),
        lambda command, seconds: {"command": command, "timeout": seconds},
        ".cursor/mcp.json",
        lambda reason: {"followup_message": reason},
        "Cursor runs hooks only in a workspace that you trust. "
        "Switch the server `ratchet` on in its settings.",
        frame={"version": 1},
        workspace="${workspaceFolder}",
        shows_notices=False,
        at_prompt={"continue": True},
    ),
    "gemini": Agent(
        "Gemini CLI",
        ("gemini", ".gemini"),
        ".gemini/settings.json",
        ("BeforeAgent", "AfterAgent"),
        _grouped(1000),
        ".gemini/settings.json",
        lambda reason: {"decision": "deny", "reason": reason},
        "Gemini runs hooks only in a folder that you trust. Start `gemini` here, and trust it.",
    ),
    "augment": Agent(
        "Augment",
        ("auggie", ".augment", ".vscode/extensions/augment.*"),
        ".augment/settings.json",
        ("PromptSubmit", "Stop"),
        _grouped(1000, metadata={"includeConversationData": True}),
        ".augment/settings.json",
        _nested,
        "Start Augment anew. From its version 1, a hook may only tell you, and not send it back.",
        scripts=".augment/hooks",
    ),
}
SETTINGS_FILES = (
    *dict.fromkeys(file for agent in AGENTS.values() for file in agent.files),
    ".claude/settings.local.json",  # Written in mid-turn, when the user grants a permission.
)
