"""Reads manifests and tools' settings. One that is absent or broken reads as empty."""

import configparser
import json
import re
import tomllib
from typing import Any

from ratchet_repo.snapshot import Snapshot

_STRING_OR_EXTRA = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])', re.S)


def document(snapshot: Snapshot, path: str) -> dict[str, Any]:
    """TOML, YAML, JSON with comments, or else INI, going by the name."""
    text = snapshot.text(path)
    if path.endswith("Pipfile.lock"):
        path = ".json"
    if path.endswith((".yaml", ".yml")):
        return yaml_document(text)
    try:
        if path.endswith((".toml", ".lock", "Pipfile")):
            return tomllib.loads(text)
        if path.endswith((".json", ".jsonc")):
            loaded = json.loads(without_comments(text))
            return loaded if isinstance(loaded, dict) else {}
        parser = configparser.RawConfigParser()
        parser.read_string(text)
        return {section: dict(parser[section]) for section in parser.sections()}
    except (ValueError, RecursionError, configparser.Error):
        return {}


def without_comments(text: str) -> str:
    """JSON as editors allow it, made strict."""
    return _STRING_OR_EXTRA.sub(lambda found: found[1] or "", text)


def yaml_document(text: str) -> dict[str, Any]:
    """Every value stays text, so that Python 3.10 is not 3.1."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    loader = YAML(typ="base")
    loader.allow_duplicate_keys = True
    try:
        return table(loader.load(text))
    except (YAMLError, RecursionError):
        return {}


def table(source: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        source = source.get(key) if isinstance(source, dict) else None
    return source if isinstance(source, dict) else {}


def strings(value: Any) -> list[str]:
    """A list's strings, or the lines of an INI value."""
    items = value.splitlines() if isinstance(value, str) else value
    is_list = isinstance(items, list)
    return [i.strip() for i in items if isinstance(i, str) and i.strip()] if is_list else []


def tables(value: Any) -> list[dict[str, Any]]:
    return list(map(table, value)) if isinstance(value, list) else []


def changed_keys(old: Any, new: Any, above: str = "") -> list[str]:
    """Dotted, down to the values that differ. A list of tables is numbered."""
    if old == new:
        return []
    sides = [dict(enumerate(s)) if any(tables(s)) else {} if s is None else s for s in (old, new)]
    if not all(isinstance(side, dict) for side in sides):
        return [above]
    return [
        name
        for key in {**sides[1], **sides[0]}
        for name in changed_keys(sides[0].get(key), sides[1].get(key), f"{above}.{key}".lstrip("."))
    ]
