"""Reads edits that are sent as JSON."""

import json
from typing import Any

from ratchet_builder.edits.forms import BadReply, Codemod, Edit, Remove, Replace, Splice, Write
from ratchet_repo.source import split_lines

_LISTS = ("files", "tests", "operations", "ops", "edits")


def read_operations(text: str) -> list[Edit]:
    """The edits in a JSON document; none if the text is anything else."""
    text = text.strip()
    if not text.startswith(("{", "[")):
        return []
    try:
        document, _ = json.JSONDecoder(strict=False).raw_decode(text)
    except (ValueError, RecursionError) as error:
        if '"path"' in text and "```" not in text:
            raise BadReply(f"The JSON does not parse: {error}") from None
        return []
    if isinstance(document, dict):
        lists = [document[key] for key in _LISTS if isinstance(document.get(key), list)]
        is_one = "path" in document
        document = [document] if is_one else [item for items in lists for item in items]
    return [_operation(item) for item in document if isinstance(item, dict)]


def _field(item: dict[str, Any], kind: type, *names: str) -> Any:
    for name in names:
        if type(item.get(name)) is kind:
            return item[name]
    raise BadReply(f'A JSON operation lacks "{names[0]}" ({kind.__name__}).')


def _operation(item: dict[str, Any]) -> Edit:
    path = _field(item, str, "path", "file")
    kind = item.get("op") or item.get("type") or item.get("action")
    if kind in ("remove", "delete"):
        return Remove(path)
    if kind == "codemod":
        return Codemod(path, _field(item, str, "pattern"), _field(item, str, "rewrite"))
    if kind == "splice":
        start = _field(item, int, "start", "line") - 1
        by_count = "deleteCount" in item
        stop = start + _field(item, int, "deleteCount") if by_count else _field(item, int, "end")
        return Splice(path, range(start, stop), _field(item, str, "content", "insert", "text"))
    if kind == "edit" and "content" not in item:
        search = split_lines(_field(item, str, "search", "old", "find"))
        return Replace(path, tuple(search), tuple(split_lines(_field(item, str, "replace", "new"))))
    if kind not in (None, "add", "edit"):
        raise BadReply(f'Unknown JSON operation "{kind}". Use add, remove, edit or splice.')
    return Write(path, _field(item, str, "content"), is_new=kind == "add")
