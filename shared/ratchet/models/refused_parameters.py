"""The parameters that each server has refused, so that they are not sent again."""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ratchet.settings.load import agent_home
from ratchet.storage import replace_file
from ratchet.text import digest

_NEEDED = ("model", "messages", "stream", "api_base", "api_key", "timeout", "extra_body")
_OTHER_NAMES = {"max_tokens": "max_completion_tokens"}
_TOOLS = r"\b(tools|tool[ _]choice|tool use|(tool|function) calling)\b"
_LACK = "(support|allow|enable|requires|unknown|unrecogni|permit)"
_AS_SERVERS_SAY = {
    "tools": rf"(?i){_LACK}[^.]*{_TOOLS}|{_TOOLS}[^.]*{_LACK}",
    "cache_control_injection_points": "cache_control",
}


def named_in(complaint: str, sent: Mapping[str, Any]) -> str | None:
    """The parameter that an error is about: the first that it names."""
    places = {
        found.start(): name
        for name, value in sent.items()
        if value is not None and name not in _NEEDED
        if (found := re.search(_AS_SERVERS_SAY.get(name, rf"\b{re.escape(name)}\b"), complaint))
    }
    return places[min(places)] if places else None


def without(refused: Collection[str], parameters: Mapping[str, Any]) -> dict[str, Any]:
    """One that has another name is sent by that, until that is refused too."""
    renamed = {_OTHER_NAMES.get(k, k) if k in refused else k: v for k, v in parameters.items()}
    return {name: value for name, value in renamed.items() if name not in refused}


def remembered(server: str) -> set[str]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return set(json.loads(_file(server).read_bytes())["refused"])
    return set()


def remember(server: str, refused: Collection[str]) -> None:
    with suppress(OSError):  # It can be learned again.
        (file := _file(server)).parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, json.dumps({"schemaVersion": 1, "refused": sorted(refused)}).encode())


def _file(server: str) -> Path:
    return agent_home() / "cache/refused-parameters" / f"{digest(server)[:24]}.json"
