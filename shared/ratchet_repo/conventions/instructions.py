"""A rule file's text in blocks, which are rules or descriptions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ratchet.text import clip

_LONGEST_BLOCK = 600
# A heading, a code block, or a paragraph or list item with all that is indented below it.
_BLOCK = re.compile(
    r"""(?P<heading> ^\#+[ ].* )
      | (?P<code> (?P<fence>`{3,}) (?s:.*?) (?P=fence) )
      | (?P<line> ^-{3,}[ ]*$ )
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

    @property
    def wording(self) -> str:
        """The same for its copy in another file. Empty if it only leads in to the next block."""
        words = re.sub(r"^([-*+]|\d+[.)]) ", "", " ".join(self.text.split()))
        return "" if words.rstrip("*").endswith(":") else words


def blocks_of(text: str) -> Iterator[Block]:
    heading = ""
    for found in _BLOCK.finditer(text):
        if found["heading"]:
            heading = found[0].rstrip()
        elif found["line"]:
            continue
        elif found["code"] or len(found[0]) <= _LONGEST_BLOCK:
            yield Block(heading, found[0].rstrip())
        else:
            sentences = re.split(r"(?<=[^\d][.!?])\s+|\n(?=\s*[-*+|] )", found[0])
            yield from (Block(heading, clip(part, _LONGEST_BLOCK)) for part in sentences)
