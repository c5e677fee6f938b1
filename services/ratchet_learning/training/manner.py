"""How Ollama serves a model, in the form that its create call takes."""

import json
import re
from contextlib import suppress
from typing import Any

_COMMAND = re.compile(
    r'^([A-Z]+) (?:(?:\w+ )?"""(.*?)"""|(?:\w+ )?"([^"]*)"|([^\n]*))$', re.M | re.S
)
_NO_TEMPLATE = "{{ .Prompt }}"


def manner_of(shown: dict[str, Any]) -> dict[str, Any]:
    """The chat template, system prompt, parameters, renderer and parser."""
    commands = {
        name: "".join(value) for name, *value in _COMMAND.findall(shown.get("modelfile", ""))
    }
    template = commands.get("TEMPLATE") if jinja_of(shown) else shown.get("template")
    manner = {
        "template": None if template == _NO_TEMPLATE else template,
        "system": shown.get("system"),
        "parameters": _parameters(shown.get("parameters", "")),
        "renderer": commands.get("RENDERER"),
        "parser": commands.get("PARSER"),
    }
    return {key: value for key, value in manner.items() if value}


def jinja_of(shown: dict[str, Any]) -> str:
    """Newer Ollama shows the GGUF's own template where it uses that. Only a GGUF can bring one."""
    template: str = shown.get("template") or ""
    return template if "{%" in template else ""


def _parameters(lines: str) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for line in lines.splitlines():  # Each a name, then a value as in JSON.
        name, _, value = line.partition(" ")
        with suppress(ValueError):
            given = json.loads(value)
            parameters[name] = [*parameters.get(name, ()), given] if name == "stop" else given
    return parameters
