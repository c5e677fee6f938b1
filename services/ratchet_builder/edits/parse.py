"""Finds the edits in a reply."""

import re
import textwrap
from collections.abc import Callable, Iterator

from ratchet.models.backend import Stop
from ratchet_builder.edits.begin_patch import is_patch_start, read_patch
from ratchet_builder.edits.diffs import is_diff_start, read_diff
from ratchet_builder.edits.forms import (
    BadReply,
    Codemod,
    Conflict,
    Edit,
    GaveUp,
    NoEdit,
    Replace,
    Write,
)
from ratchet_builder.edits.operations import read_operations
from ratchet_repo.file_names import is_prose
from ratchet_repo.source import indent_of, join_lines, split_lines
from ratchet_repo.syntax.languages import LANGUAGES, family_of, syntax_of

_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})[ \t]*([^`]*?)[ \t]*")
_SEARCH = re.compile(r"\s*(?:<{5,9}|-{5,9}) ?(?:SEARCH>?|(?P<codemod>CODEMOD)(?P<files> .*)?)\s*")
_DIVIDER = re.compile(r"\s*={5,9}\s*")
_REPLACE = re.compile(r"\s*(?:>{5,9}|\+{5,9}) ?(?:REPLACE|REWRITE|CODEMOD)\s*")
_GIVE_UP = re.compile(r"\W*(?:GIVE[ _]UP\b|(?P<conflict>CONFLICT):)\W*(?P<why>.*)")
_LABEL = re.compile(r"^(?:#+|//|[-*>]|\d+\.)? *\**(?:(?:file(?:name| ?path)?|path):)?\**", re.I)
_PATH = re.compile(r"[^\s`*<>|\"(),;]*[./\\][\w\]-]+|Makefile|Dockerfile|LICENSE")
_LANGUAGES = ("", *(label for syntax in LANGUAGES for label in syntax.fence_labels))
_DEFINITION = re.compile(
    r"^((export|default|async|public|private|static|pub\S*) +)*(def|class|function|func|fn|impl) "
    r"|^(export +)?const .*=>|^(public|private|protected) .*\{",
    re.M,
)
_UNUSABLE = {
    "length": "The reply was cut off, so nothing was applied. Send less: only what changes.",
    "loop": "The reply repeated itself and was cut off, so nothing was applied. Be brief.",
    "refusal": "The model refused to answer, or its provider's filter did.",
}


def read_reply(reply: str, exists: Callable[[str], bool]) -> list[Edit]:
    edits = read_operations(reply) or list(_Reader(split_lines(reply), exists).edits())
    if not edits:
        raise NoEdit("No edit found. Send the file's path on its own line, then a fenced block.")
    return edits


def unusable(stop: Stop) -> BadReply:
    return BadReply(_UNUSABLE[stop])


class _Reader:
    def __init__(self, lines: list[str], exists: Callable[[str], bool]) -> None:
        self._lines = lines
        self._exists = exists
        self._last_path: str | None = None  # Search blocks may follow one another.

    def edits(self) -> Iterator[Edit]:
        lines, at, path = self._lines, 0, None
        while at < len(lines):
            line, found = lines[at], []
            if fence := _FENCE.fullmatch(line):
                path = self._path_in_info(fence[2]) or path
                end = self._closing_fence(at, path)
                body = [text.removeprefix(indent_of(line)) for text in lines[at + 1 : end]]
                found, at = self._block(path, fence[2], body), end
            elif _SEARCH.fullmatch(line):
                found, at = self._search_block(path, at)
            elif is_patch_start(line):
                found, at = read_patch(lines, at)
            elif is_diff_start(lines, at):
                found, at = read_diff(lines, at, path)
            elif gave_up := _GIVE_UP.fullmatch(line):
                why = " ".join([gave_up["why"], *lines[at + 1 :]]).strip() or "no reason given"
                raise Conflict(why) if gave_up["conflict"] or "contradict" in why else GaveUp(why)
            yield from found
            if line.strip():
                path = None if fence or found else self._path_in(line) or self._keep(path, line)
            at += 1

    def _keep(self, path: str | None, line: str) -> str | None:
        """A path stays in force over a line that only introduces the code."""
        return path if line.rstrip().endswith(":") else None

    def _path_in(self, line: str) -> str | None:
        bare = _LABEL.sub("", line.strip()).strip(" :").strip("*`\"'").strip(" :")
        may_have_spaces = re.fullmatch(r"[\w.-]+/[^`]+\.\w{1,5}", bare)
        if self._exists(bare) or _PATH.fullmatch(bare) or may_have_spaces:
            return bare
        quoted = [word for word in re.findall(r"`([^`]+)`", line) if _PATH.fullmatch(word)]
        words = [word.strip("`*:,\"'").rstrip(".") for word in line.split()]
        named = set(filter(self._exists, words)) or {w for w in quoted if "/" in w or family_of(w)}
        return named.pop() if len(named) == 1 and line.rstrip(" *").endswith(":") else None

    def _path_in_info(self, info: str) -> str | None:
        words = re.split(r"[\s:=\"]+", info.strip('"'))
        return words[-1] if _PATH.fullmatch(words[-1]) else None

    def _closing_fence(self, start: int, path: str | None) -> int:
        lines = self._lines
        mark, margin = lines[start].strip()[:1], len(indent_of(lines[start]))
        length = len(lines[start].strip()) - len(lines[start].strip().lstrip(mark))
        fences = [
            (n, found[2])
            for n in range(start + 1, len(lines))
            if (found := _FENCE.fullmatch(lines[n])) and found[1].startswith(mark * length)
            if len(indent_of(lines[n])) <= margin
        ]
        nested = False
        for index, (n, info) in enumerate(fences):
            if _is_inside_edit(lines[start + 1 : n], path):
                continue
            if info or (not nested and self._opens_inner_block(path, fences[index:])):
                nested = True
            elif nested:
                nested = False
            else:
                return n
        raise unusable("length")

    def _opens_inner_block(self, path: str | None, fences: list[tuple[int, str]]) -> bool:
        """Whether a bare fence in a Markdown file is the file's own, and not its end."""
        if not (path and is_prose(path)) or len(fences) < 3 or fences[1][1]:
            return False
        between = [line for line in self._lines[fences[0][0] + 1 : fences[1][0]] if line.strip()]
        is_next_file = len(between) == 1 and self._exists(self._path_in(between[0]) or "")
        return bool(self._lines[fences[0][0] + 1].strip()) and not is_next_file

    def _block(self, path: str | None, info: str, body: list[str]) -> list[Edit]:
        first = next((n for n, line in enumerate(body) if line.strip()), 0)
        if any(map(_SEARCH.fullmatch, body[: first + 3])):
            inner = _Reader(body, self._exists)
            inner._last_path = path or self._last_path
            found = list(inner.edits())
            self._last_path = inner._last_path
            return found
        if start := next(
            (n + 1 for n, line in enumerate(body[: first + 2]) if is_patch_start(line)), 0
        ):
            return read_patch(body, start - 1)[0]
        is_patch_file = path and path.endswith((".diff", ".patch"))
        if body and is_diff_start(body, first) and not is_patch_file:
            return read_diff(body, first, path)[0]
        if path is None and (operations := read_operations(join_lines(body))):
            return operations
        if body and (inside := self._path_in(body[first])) and not body[first].endswith(":"):
            is_label = inside == path or (path is None and ("/" in inside or family_of(inside)))
            if is_label and not body[first].startswith("#!"):
                path, body = inside, body[first + 1 :]
        content = join_lines(body)
        is_code = info.lower() in _LANGUAGES and _DEFINITION.search(textwrap.dedent(content))
        return [Write(path, content)] if path or is_code else []

    def _search_block(self, path: str | None, start: int) -> tuple[list[Edit], int]:
        lines = self._lines
        end = next((n for n in range(start, len(lines)) if _REPLACE.fullmatch(lines[n])), None)
        if end is None:
            raise BadReply("A SEARCH block has no >>>>>>> REPLACE line, so nothing was applied.")
        dividers = [n for n in range(start, end) if _DIVIDER.fullmatch(lines[n])]
        # A line as long as the one above it may be a heading's underline.
        plain = [n for n in dividers if len(lines[n]) != len(lines[n - 1])]
        exact = [n for n in plain if lines[n].strip() == "======="]
        chosen = dividers if len(dividers) == 1 else exact or plain
        if len(chosen) != 1:
            raise BadReply("A SEARCH block needs exactly one ======= line before its replacement.")
        opening = _SEARCH.fullmatch(lines[start])
        files = ((opening and opening["files"]) or "").strip(" `\"'")
        path = self._last_path = files or path or self._last_path
        if path is None:
            raise BadReply("Put the file's path on its own line before <<<<<<< SEARCH.")
        search, replacement = lines[start + 1 : chosen[0]], lines[chosen[0] + 1 : end]
        if opening and opening["codemod"]:
            code = (textwrap.dedent("\n".join(part)).strip() for part in (search, replacement))
            return [Codemod(path, *code)], end
        return [Replace(path, tuple(search), tuple(replacement))], end


def _is_inside_edit(body: list[str], path: str | None) -> bool:
    """Whether a fence after these lines is only text in a search block, diff or docstring."""
    opened = sum(1 for line in body if _SEARCH.fullmatch(line))
    if opened and any(map(_SEARCH.fullmatch, body[:4])):
        return opened > sum(1 for line in body if _REPLACE.fullmatch(line))
    return syntax_of(path or "").ends_inside_string("\n".join(body))
