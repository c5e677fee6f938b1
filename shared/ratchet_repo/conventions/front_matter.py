"""When a rule file applies, as its front matter says. Cursor's is often not YAML: `globs: *.ts`."""

import re
from typing import NamedTuple

_FRONT = re.compile(
    r"\A\s*---[ \t]*\n((?:\s*(?:#.*\n\s*)*[\w-]+[ \t]*:(?s:.*?))??\s*)^---[ \t]*$", re.M
)
_FIELD = re.compile(r"^([\w-]+)[ \t]*:(.*(?:\n(?![\w-]+[ \t]*:).*)*)", re.M)
_COMMENT = re.compile(r"(^|\s)#(\s.*)?$", re.M)
_BETWEEN_GLOBS = re.compile(r"\n|,(?![^{}]*\})")
_EVERYTHING = {"**", "**/*", "*", "**/**", "**/*.*"}


class Applies(NamedTuple):
    """With nothing set, always."""

    globs: tuple[str, ...] = ()
    occasion: str = ""  # The agent is to judge from these words whether it applies.
    only_by_name: bool = False


def split_front_matter(text: str) -> tuple[Applies, str]:
    if not (front := _FRONT.match(text)):
        return Applies(), text
    fields = {key.lower(): _COMMENT.sub("", value) for key, value in _FIELD.findall(front[1])}
    return _applies(fields), text[front.end() :]


def _applies(fields: dict[str, str]) -> Applies:
    always, kind = (_scalar(fields.get(key, "")).lower() for key in ("alwaysapply", "type"))
    globs = [glob for key in ("globs", "applyto", "paths") for glob in _globs(fields.get(key, ""))]
    if always == "true" or kind in ("always", "always_apply") or _EVERYTHING.intersection(globs):
        return Applies()
    if globs or kind == "manual":
        return Applies(tuple(globs), only_by_name=kind == "manual")
    is_optional = always == "false" or "globs" in fields or kind in ("auto", "agent_requested")
    occasion = _scalar(fields.get("description", "")) if is_optional else ""
    return Applies(occasion=occasion, only_by_name=always == "false" and not occasion)


def _globs(value: str) -> list[str]:
    listed = re.fullmatch(r"\s*\[(.*)\]\s*", value, re.S)
    parts = _BETWEEN_GLOBS.split(listed[1] if listed else value)
    return list(filter(None, (_scalar(part.strip().removeprefix("- ")) for part in parts)))


def _scalar(value: str) -> str:
    text = re.sub(r"^[>|][+-]?( |$)", "", " ".join(value.split())).strip("\"' ")
    return "" if text in ("null", "~") else text
