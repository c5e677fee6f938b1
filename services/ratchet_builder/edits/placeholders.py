"""Comments such as "rest unchanged", which stand for code and must never be written."""

import re
from collections.abc import Sequence

from ratchet_builder.edits.forms import BadReply
from ratchet_repo.source import hunks

_CODE = r"(code|file|class|function|method|module|import|implementation|content|logic|test|line)s?"
_PHRASE = (
    rf"(the )?(rest|remainder)( of( the)? (\w+ )?{_CODE}\b.*)?"
    rf"|(keep |all |your )?(the )?(existing|other|previous|remaining|original) (\w+ )?{_CODE}"
    rf"|(\w+ )?{_CODE}(?= \(?(omitted|unchanged|remain|stay))|rest|everything else"
)
_SAME = r"(is |are |remains? |stays? )?(unchanged|omitted|the same|same|as before|as is|as above)"
_REMARK = re.compile(
    rf"\W*(({_PHRASE})\W*({_SAME}|goes here|here)?|{_SAME}( as before| as above)?)"
    r"( for brevity| code)?\W*",
    re.I,
)
_COMMENT = re.compile(r"\s*(?:(?:\.\.\.|…)\s*)?(#|//|/\*|<!--|\{/\*|\.\.\.|…|\[|\()(.*)")


def is_placeholder(line: str, old: Sequence[str]) -> bool:
    comment = _COMMENT.fullmatch(line)
    if not comment:
        return False
    words = comment[2].strip()
    is_remark = comment[1] not in ("[", "(") or " " in words
    is_dots = comment[1] in ("#", "//", "/*", "<!--") and words.startswith(("...", "…"))
    elides = is_dots or (is_remark and bool(_REMARK.fullmatch(words)))
    return elides and line.strip() not in map(str.strip, old)


def unresolved() -> BadReply:
    return BadReply("A placeholder stands for code that it does not show. Write it out.")


def fill_in(new: Sequence[str], old: Sequence[str], dots_too: bool = False) -> list[str]:
    """Put back the old lines that each placeholder stands for, where that is certain."""
    marks = {
        n
        for n, line in enumerate(new)
        if is_placeholder(line, old)
        or (dots_too and line.strip() == "..." and "..." not in map(str.strip, old))
    }
    filled = list(new)
    for gone, come in reversed(list(hunks(old, new))) if marks else ():
        if marks.intersection(come):
            if not all(n in marks or not new[n].strip() for n in come):
                raise unresolved()
            filled[come.start : come.stop] = old[gone.start : gone.stop]
    return filled
