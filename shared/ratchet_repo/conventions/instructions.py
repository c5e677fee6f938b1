"""What a repository's AGENTS.md files tell an agent."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from ratchet.redaction import redact
from ratchet.text import clip
from ratchet_repo.paths import folder_of, joined, name_of
from ratchet_repo.projects.file_roles import is_named_as_generated
from ratchet_repo.snapshot import Snapshot

_MOST_FILES = 8
_MOST_CHARACTERS = 20_000
_LONGEST_BLOCK = 600
# A heading, a code block, or a paragraph or list item with all that is indented below it.
_BLOCK = re.compile(
    r"""(?P<heading> ^\#+[ ].* )
      | (?P<code> ``` (?s:.*?) ``` )
      | \S.* (?: \n (?! [-*+][ ] | \d+[.)][ ] | \#+[ ] | [ \t]*(?:```|$) ) .* )*""",
    re.VERBOSE | re.MULTILINE,
)
_COMMANDING = re.compile(
    r"\b(must|never|always|avoid|prefer|should|do not|don't)\b|^\W*(use|keep|write|follow|put|no) ",
    re.IGNORECASE,
)
_OVER_RULES = re.compile(r"\b(rule|style|convention|guideline|standard|naming)s?\b", re.IGNORECASE)


class Block(NamedTuple):
    """What a brief keeps or drops as one."""

    heading: str
    text: str

    @property
    def is_rule(self) -> bool:
        """As against a description."""
        return bool(_OVER_RULES.search(self.heading) or _COMMANDING.search(self.text))


def instruction_files(snapshot: Snapshot, paths: list[str]) -> dict[str, str]:
    """The text of each, the outermost first."""
    named = (p for p in paths if name_of(p).lower() == "agents.md" and not is_named_as_generated(p))
    texts = {path: _text(snapshot, path) for path in sorted(named, key=lambda p: p.count("/"))}
    return dict([item for item in texts.items() if item[1]][:_MOST_FILES])


def blocks_of(text: str) -> Iterator[Block]:
    heading = ""
    for found in _BLOCK.finditer(text):
        if found["heading"]:
            heading = found[0].rstrip()
        elif found["code"] or len(found[0]) <= _LONGEST_BLOCK:
            yield Block(heading, found[0].rstrip())
        else:
            sentences = re.split(r"(?<=[^\d][.!?])\s+|\n(?=\s*[-*+|] )", found[0])
            yield from (Block(heading, clip(part, _LONGEST_BLOCK)) for part in sentences)


def _text(snapshot: Snapshot, path: str) -> str:
    file = snapshot.root / path
    if path not in snapshot.changes and file.is_symlink():  # Often to another agent's file.
        path = posixpath.normpath(joined(folder_of(path), str(file.readlink())))
    is_readable = path.lower().endswith(".md") and snapshot.has(path) and snapshot.is_small(path)
    text = snapshot.text(path)[: 2 * _MOST_CHARACTERS] if is_readable else ""
    return clip(redact(re.sub(r"(?s)<!--.*?-->", "", text)).strip(), _MOST_CHARACTERS)
