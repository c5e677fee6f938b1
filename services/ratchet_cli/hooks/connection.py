"""Works out what an agent's files must hold, with Ratchet and without it."""

import json
import os
import re
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ratchet.errors import InputError
from ratchet_cli.hooks.agents import AGENTS, PROMPT_SECONDS, STOP_SECONDS, Agent, Json
from ratchet_cli.hooks.json_file import JsonFile
from ratchet_repo.source import Source

_PYTHON = (sys.executable, "-P", "-m")
_OURS = re.compile(r"\bratchet_cli\.hooks\b|/ratchet-(prompt|stop)\.sh")
_SERVER = "ratchet"


@dataclass
class Connection:
    """The new text of each file. Nothing is written, so a fault in one file changes none."""

    root: Path
    texts: dict[str, str] = field(default_factory=dict)  # Empty: the file is to go.

    def add(self, name: str) -> None:
        agent = AGENTS[name]
        commands = [
            shlex.join([*_PYTHON, "ratchet_cli.hooks", name, m]) for m in ("prompt", "stop")
        ]
        for number, script in enumerate(agent.script_files):
            self.texts[script] = f"#!/bin/sh\nexec {commands[number]}\n"
            commands[number] = shlex.quote(str(self.root / script))
        file = self._json(agent.hooks_file)
        for key, value in agent.frame.items():
            if file.text_at([key]) is None:
                file.put([key], value)
        limits = PROMPT_SECONDS, STOP_SECONDS
        for event, command, seconds in zip(agent.events, commands, limits, strict=True):
            if json.dumps(command) not in (file.text_at(["hooks", event]) or ""):
                _remove_hook(file, event)  # One of another machine, or of an install that moved.
                file.append(["hooks", event], agent.entry(command, seconds))
        self.texts[file.name] = file.text
        self._set_server(agent, _server_for(agent))

    def remove(self, name: str) -> None:
        agent = AGENTS[name]
        self.texts |= dict.fromkeys(agent.script_files, "")
        file = self._json(agent.hooks_file)
        for event in agent.events:
            _remove_hook(file, event)
        self._keep(file, dict(agent.frame))
        if not any(a.mcp_file == agent.mcp_file and self.has(a) for a in AGENTS.values()):
            self._set_server(agent, None)

    def has(self, agent: Agent) -> bool:
        return bool(_OURS.search(self._text(agent.hooks_file)))

    def source(self, name: str) -> Source | None:
        """None if there is no such file."""
        if not (file := self.root / name).resolve().is_relative_to(self.root):
            raise InputError(f"{name} leads out of the repository, to {file.resolve()}.")
        if not file.exists():
            return None
        if (source := Source.decode(file.read_bytes())) is None:
            raise InputError(f"{name}: this is not text. Save it as UTF-8.")
        return source

    def _text(self, name: str) -> str:
        if name in self.texts:
            return self.texts[name]
        return source.text if (source := self.source(name)) else ""

    def _json(self, name: str) -> JsonFile:
        return JsonFile(name, text if (text := self._text(name)).strip() else "{}\n")

    def _keep(self, file: JsonFile, frame: Json) -> None:
        if file.text != self._json(file.name).text:
            is_bare = "".join(file.text.split()) in ("{}", json.dumps(frame).replace(" ", ""))
            self.texts[file.name] = "" if is_bare else file.text

    def _set_server(self, agent: Agent, server: Json | None) -> None:
        """An entry that the user wrote stays as it is, and so does one of ours that works."""
        if agent.mcp_file.endswith(".toml"):
            self._set_in_toml(agent.mcp_file, server)
            return
        file, place = self._json(agent.mcp_file), ["mcpServers", _SERVER]
        if _is_outdated(file.text_at(place), server):
            file.remove(place[:1], lambda member: member.startswith(f'"{_SERVER}"'))
        if server and file.text_at(place) is None:
            file.put(place, server)
        self._keep(file, {})

    def _set_in_toml(self, name: str, server: Json | None) -> None:
        try:
            document = tomlkit.parse(before := self._text(name))
            servers = document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
            if _is_outdated(json.dumps(servers.unwrap().get(_SERVER)), server):
                del servers[_SERVER]
            elif not server or _SERVER in servers:
                return
            servers.update({_SERVER: {**server, "env_vars": _variables()}} if server else {})
        except (TOMLKitError, AttributeError) as error:
            raise InputError(
                f"{name}: not valid TOML for Codex ({error}). Mend it first."
            ) from None
        if not servers:
            del document["mcp_servers"]
        if (after := document.as_string().strip("\n")) != before.strip("\n"):
            self.texts[name] = after and f"{after}\n"


def _remove_hook(file: JsonFile, event: str) -> None:
    """A group in which the user has put a hook beside ours keeps that."""
    place: list[str | int] = ["hooks", event]
    for number in reversed(range(file.length(place))):
        if file.length(group := [*place, number, "hooks"]) > 1:
            file.remove(group, lambda handler: bool(_OURS.search(handler)))
    file.remove(place, lambda entry: bool(_OURS.search(entry)))


def _server_for(agent: Agent) -> Json:
    where = ["--repo", agent.workspace] if agent.workspace else []
    return {"command": _PYTHON[0], "args": [*_PYTHON[1:], "ratchet_cli", "mcp", *where]}


def _variables() -> list[str]:
    """The names of those that a server needs. Codex passes on no others."""
    ours = (name for name in os.environ if name.startswith("AGENT_"))
    return sorted({"AGENT_HOME", "XDG_DATA_HOME", *ours})


def _is_outdated(entry: str | None, wanted: Json | None) -> bool:
    if entry is None or '"ratchet_cli"' not in entry:
        return False
    return not (wanted and json.dumps(wanted["command"]) in entry)
