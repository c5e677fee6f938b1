"""Finds the files in which a repository instructs coding agents, and reads each text once."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ratchet.redaction import redact
from ratchet.text import clip
from ratchet_repo.conventions.exported_block import without_block
from ratchet_repo.conventions.front_matter import split_front_matter
from ratchet_repo.file_names import is_prose, may_hold_secrets
from ratchet_repo.paths import folder_of, joined
from ratchet_repo.projects.file_roles import is_named_as_generated
from ratchet_repo.snapshot import Snapshot

_PLACES = {
    "agents": r"agents\.md",
    "claude": r"(\.claude/)?claude\.md|\.claude/rules/.+\.md",
    "copilot": r"\.github/(copilot-instructions|instructions/.+\.instructions)\.md",
    "cursor": r"\.cursorrules|\.cursor/rules/.+\.mdc",
    "augment": r"\.augment-guidelines|\.augment/(guidelines|rules/.+)\.md",
    "gemini": r"gemini\.md",
}
_RULE_FILE = re.compile(
    rf"(?P<home>(?:[^/]+/)*?)(?:{'|'.join(f'(?P<{tool}>{p})' for tool, p in _PLACES.items())})",
    re.I,
)
# A manual's page about the model, such as docs/providers/gemini.md, instructs no agent.
_NAMESAKE = re.compile(r"(?<!\.claude)/([cC]laude|[gG]emini)\.md$")
_RULE_FOLDER = re.compile(r"(^|/)\.(claude|cursor|augment|github)(/(rules|instructions)(/.+)?)?$")
_CODE_OR_IMPORT = re.compile(r"```(?s:.*?)```|`[^`\n]*`|(?<!\S)@([\w./-]*\w)")
_MOST_FILES = 12  # Of each tool.
_MOST_CHARACTERS = 20_000
_MOST_HOPS = 5


class RuleFile(NamedTuple):
    """With no globs and no occasion, it holds everywhere."""

    path: str
    tool: str
    text: str
    globs: tuple[str, ...]
    occasion: str


def rule_files(snapshot: Snapshot, paths: list[str]) -> list[RuleFile]:
    """Those that hold everywhere come first, and then the outermost."""
    named = [
        (place, path)
        for path in _through_linked_folders(snapshot, paths)
        if (place := _RULE_FILE.fullmatch(path))
        and not (is_named_as_generated(place["home"]) or _NAMESAKE.search(path))
    ]
    tools = list(_PLACES)
    named.sort(key=lambda item: (item[1].count("/"), tools.index(str(item[0].lastgroup))))
    own = {path for _, path in named}
    found = [
        file
        for place, path in named
        for file in _with_imports(snapshot, path, str(place.lastgroup), place["home"])
    ]
    found.sort(key=lambda file: (bool(file.occasion), bool(file.globs), file.path not in own))
    by_text: dict[str, RuleFile] = {}
    counts = Counter[str]()
    for file in found:
        if first := by_text.get(key := " ".join(file.text.split())):
            globs = dict.fromkeys((*first.globs, *file.globs)) if first.globs else {}
            by_text[key] = first._replace(globs=tuple(globs))
        elif key and counts[file.tool] < _MOST_FILES:
            by_text[key] = file
            counts[file.tool] += 1
    return list(by_text.values())


def _with_imports(snapshot: Snapshot, path: str, tool: str, home: str) -> Iterator[RuleFile]:
    """What a file imports with `@path` holds where that file does."""
    applies, _ = split_front_matter(_text(snapshot, path))
    if applies.only_by_name:
        return
    globs = tuple(glob if glob.startswith(home) else home + glob for glob in applies.globs)
    globs = globs or ((f"{home}**",) if home else ())
    queue, seen = [(path, 0)], {_target(snapshot, path)}
    for file, hops in queue:
        text = re.sub(r"(?s)<!--.*?-->", "", split_front_matter(_text(snapshot, file))[1])
        for name in filter(None, _CODE_OR_IMPORT.findall(text)):
            target = _target(snapshot, joined(folder_of(_target(snapshot, file)), name))
            if name[0] == "/" or not _is_readable(snapshot, target) or hops == _MOST_HOPS:
                continue
            text = re.sub(rf"(?m)^[ \t]*([-*] +)?@{re.escape(name)}[ \t]*$\n?", "", text)
            if target not in seen:
                seen.add(target)
                queue.append((target, hops + 1))
        text = clip(redact(text).strip(), _MOST_CHARACTERS)
        yield RuleFile(file, tool, text, globs, redact(applies.occasion))


def _through_linked_folders(snapshot: Snapshot, paths: list[str]) -> Iterator[str]:
    """Git lists a link to a folder of rules, and not the files as they are reached through it."""
    yield from paths
    for link in filter(_RULE_FOLDER.search, paths):
        if (folder := _target(snapshot, link)) not in ("", link):
            yield from (link + p.removeprefix(folder) for p in paths if p.startswith(f"{folder}/"))


def _target(snapshot: Snapshot, path: str) -> str:
    """Where links lead, often to another agent's file. Empty if that is outside the repository."""
    if path in snapshot.changes:
        return path
    root, file = snapshot.root.resolve(), Path(os.path.realpath(snapshot.root / path))
    return file.relative_to(root).as_posix() if file.is_relative_to(root) else ""


def _is_readable(snapshot: Snapshot, path: str) -> bool:
    is_other_prose = is_prose(path) or (
        path.endswith((".mdc", ".txt")) and not may_hold_secrets(path)
    )
    return bool(is_other_prose or _RULE_FILE.fullmatch(path)) and snapshot.is_small(path)


def _text(snapshot: Snapshot, path: str) -> str:
    """Without what Ratchet exported: its prompts have those rules already."""
    target = _target(snapshot, path)
    text = snapshot.text(target) if _is_readable(snapshot, target) else ""
    return without_block(text)[: 2 * _MOST_CHARACTERS]
