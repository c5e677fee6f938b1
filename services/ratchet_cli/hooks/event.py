"""What an agent gives a hook on standard input, in whichever agent's words."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from ratchet.errors import InputError
from ratchet.redaction import redact
from ratchet.text import clip, printable

_LONGEST_PROMPT = 4000


class Event(NamedTuple):
    """A prompt, or a stop."""

    agent: str
    session: str
    folder: Path
    prompt: str
    follows_a_return: bool
    is_interrupted: bool
    is_copilots_cli: bool


def read_event(data: bytes, agent: str) -> Event:
    try:
        given = json.loads(data)
    except ValueError:
        given = None
    if not isinstance(given, dict):
        raise InputError("The hook's input is not a JSON object.")
    said = {**(given.get("conversation") or {}), **given}

    def first(*keys: str) -> Any:
        return next((said[key] for key in keys if said.get(key)), "")

    agent = _caller(said) if agent == "claude" else agent
    roots, here = first("workspace_roots") or (), str(Path.cwd())
    prompt = str(first("prompt", "user_prompt", "userPrompt"))[: 2 * _LONGEST_PROMPT]
    return Event(
        agent=agent,
        session=str(first("conversation_id", "session_id", "sessionId")),
        folder=Path(first("cwd") or (roots[0] if roots and here not in roots else here)),
        prompt=clip(redact(printable(prompt)).strip(), _LONGEST_PROMPT),
        follows_a_return=bool(first("stop_hook_active", "loop_count")),
        is_interrupted=first("status", "agent_stop_cause") in ("aborted", "error", "interrupted"),
        is_copilots_cli="stopReason" in said or ("stop_reason" in said and agent == "copilot"),
    )


def _caller(said: dict[str, Any]) -> str:
    """Cursor and Copilot run Claude Code's hooks too."""
    is_copilot = "COPILOT_CLI" in os.environ and "CLAUDECODE" not in os.environ
    return "cursor" if "cursor_version" in said else "copilot" if is_copilot else "claude"
