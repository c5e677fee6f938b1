"""The kinds of slip that stop Python from parsing. Each offers readings of a broken text."""

import keyword
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ratchet_builder.repairs.spelling import is_one_off
from ratchet_repo.source import indent_of

Token = re.Match[str]
_TOKEN = re.compile(
    r"""(?P<comment>#[^\n]*)|(?P<string>[rRbBfFuU]{0,2}(?:("{3}|'{3})(?:\\.|[^\\])*?\3"""
    r"""|(["'])(?:\\.|(?!\4)[^\\\n])*\4))|(?P<word>\w+)|[-+*/%=!<>&|:]+|\S""",
    re.S,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_HEADERS = "async class def elif else except finally for if try while with match case".split()
_OPERATOR = re.compile(r"[-+*/%=!<>&|^]+|and|or|in|is|not|if|else|for|as")
_FOREIGN = {"&&": "and", "||": "or", "===": "==", "!==": "!=", "=<": "<=", "=>": ">="}
_PASTED = str.maketrans("\u201c\u201d\u2018\u2019\xa0", "\"\"'' ")
_LONGEST_STATEMENT = 400  # In lines.
_MARGINS = 40  # How many lines above an error show the indents in use.


@dataclass(frozen=True)
class Reading:
    """One guess at what the broken code was meant to be."""

    text: str
    what: str
    line: int  # Of the edit.
    cost: int = 0  # Among one slip's readings, the cheapest that parses is taken.
    is_doubtful: bool = False


@dataclass(frozen=True)
class Broken:
    """Python code that does not parse, with its error."""

    text: str
    error: SyntaxError

    @property
    def line(self) -> int:
        return self.error.lineno or 1

    @cached_property
    def tokens(self) -> dict[int, list[Token]]:
        """By the line on which they start, without comments."""
        found: dict[int, list[Token]] = {}
        line, at = 1, 0
        for token in _TOKEN.finditer(self.text):
            line, at = line + self.text.count("\n", at, token.start()), token.start()
            if not token["comment"]:
                found.setdefault(line, []).append(token)
        return found

    @cached_property
    def open_after(self) -> dict[int, list[Token]]:
        """The brackets that are open at the end of each line that has code."""
        found, stack = {}, list[Token]()
        for line, tokens in self.tokens.items():
            for token in tokens:
                if token[0] in _CLOSERS:
                    stack.append(token)
                elif stack and token[0] == _CLOSERS[stack[-1][0]]:
                    stack.pop()
            found[line] = list(stack)
        return found

    def on(self, line: int) -> list[Token]:
        return self.tokens.get(line, [])

    def line_of(self, at: int) -> int:
        return self.text.count("\n", 0, at) + 1

    def statement_before(self, line: int) -> int:
        """The line on which the statement that holds the code above this line begins."""
        lines = [number for number in self.tokens if number < line]
        while len(lines) > 1 and self.open_after[lines[-2]]:
            lines.pop()
        return lines[-1] if lines else line

    def edit(
        self, start: int, stop: int, new: str, what: str, cost: int = 0, is_doubtful: bool = False
    ) -> Reading:
        text = self.text[:start] + new + self.text[stop:]
        return Reading(text, what, self.line_of(start), cost, is_doubtful)

    def is_apart_from(self, other: SyntaxError, reading: Reading) -> bool:
        """Whether an error that remains after an edit is another slip's."""
        lines = (self.line, reading.line)
        return (other.lineno or 0) > max(lines) and other.msg != "unexpected indent"


def _colon(broken: Broken) -> Iterator[Reading]:
    first = broken.on(broken.statement_before(broken.line + 1))
    tokens = broken.on(broken.line)
    if tokens and first and first[0][0] in _HEADERS and not broken.open_after[broken.line]:
        last = tokens[-1]
        start = last.start() if last[0] == ";" else last.end()
        yield broken.edit(start, last.end(), ":", "added a colon")


def _unclosed_bracket(broken: Broken) -> Iterator[Reading]:
    """The layout says on which line it closes. There, it is at the end or before an operator."""
    first = broken.statement_before(broken.line + 1)
    lines = [n for n in broken.tokens if n >= first][:_LONGEST_STATEMENT]
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        if not (stack := broken.open_after[line]):
            return
        if not _goes_on(broken, stack[-1], line, following):
            yield from _closings(broken, stack[-1], line, following)
            return


def _goes_on(broken: Broken, opener: Token, line: int, following: int | None) -> bool:
    opened = broken.line_of(opener.start())
    is_header = broken.on(broken.statement_before(line + 1))[0][0] in _HEADERS
    if following is None or (is_header and broken.on(line)[-1][0] == ":"):
        return False
    deeper = len(_margin(broken, following)) - len(_margin(broken, opened))
    return deeper > 0 or (not deeper and broken.on(following)[0][0] == _CLOSERS[opener[0]])


def _closings(broken: Broken, opener: Token, line: int, following: int | None) -> Iterator[Reading]:
    closer, opened, own = _CLOSERS[opener[0]], broken.line_of(opener.start()), broken.on(line)
    what = f"closed a bracket with {closer}"
    if opened < line and broken.on(opened)[-1] is opener:  # It hangs, and so has its own line.
        end = broken.text.index("\n", own[-1].end())
        yield broken.edit(end, end, f"\n{_margin(broken, opened)}{closer}", what, cost=1)
        for token in broken.on(following or 0)[:1]:
            if token[0] in (":", "->", ",", ".", "as"):
                yield broken.edit(token.start(), token.start(), closer, what)
    inside = [token[0] for token in own if token.start() > opener.start()]
    has_choice = "," in inside and (opened < line or own[-1][0] in (",", *_CLOSERS.values()))
    for index, before in enumerate(own):
        rest, at = [token[0] for token in own[index + 1 :]], before.end()
        if before[0] != "," and re.fullmatch(r"[)\]}]*(?:,|:|->.*:)?", "".join(rest)):
            yield broken.edit(at, at, closer, what, cost=2, is_doubtful=has_choice)
        elif rest and _OPERATOR.fullmatch(rest[0]) and before[0] not in (*_CLOSERS, ","):
            is_argument = rest[0] == "=" and before[0].isidentifier() and closer == ")"
            if not is_argument:
                yield broken.edit(at, at, closer, what, cost=2, is_doubtful=True)


def _extra_bracket(broken: Broken) -> Iterator[Reading]:
    if re.match(r"unmatched|closing paren", broken.error.msg):
        for token in broken.on(broken.line):
            if token[0] in _CLOSERS.values():
                # Its opening bracket may be what was lost. A doubled one is likelier to be extra.
                is_doubled = broken.text[token.start() - 1] == token[0]
                what = f"removed an unmatched {token[0]}"
                yield broken.edit(*token.span(), "", what, cost=not is_doubled, is_doubtful=True)


def _quote(broken: Broken) -> Iterator[Reading]:
    if not broken.error.msg.startswith("unterminated string"):
        return
    lines = broken.text.split("\n")
    line, start = lines[broken.line - 1], sum(len(x) + 1 for x in lines[: broken.line - 1])
    # In a list of strings, a comma at the end of a line is the list's.
    ends = re.finditer(r"(?<! )(?=[ )\]},:]|\.\w+\()|(?<!,)$", line)
    for at in (start + end.start() for end in ends):
        for quote in {token[0] for token in broken.on(broken.line)} & set("'\""):
            yield broken.edit(at, at, quote, "closed a string", is_doubtful=True)


def _indentation(broken: Broken) -> Iterator[Reading]:
    if not (isinstance(broken.error, IndentationError) and broken.on(broken.line)):
        return
    nearby = [n for n in broken.tokens if n <= broken.line][-_MARGINS:]
    nearby += [n for n in broken.tokens if n > broken.line][:1]
    above = broken.statement_before(broken.line)
    step = "\t" if "\t" in _margin(broken, above) else "    "
    for line in {above, broken.line} & broken.tokens.keys():
        old, end = _margin(broken, line), broken.on(line)[0].start()
        others = {_margin(broken, n) for n in nearby if n != line}
        for margin in (others | {_margin(broken, above) + step, ""}) - {old}:
            shift = abs(len(margin.expandtabs(4)) - len(old.expandtabs(4)))
            # A whole level can move a statement into or out of a block.
            yield broken.edit(end - len(old), end, margin, "corrected an indent", shift, shift > 1)


def _operator(broken: Broken) -> Iterator[Reading]:
    tokens = broken.on(broken.line)
    is_condition = any(token[0] in ("if", "elif", "while", "assert") for token in tokens)
    for token in tokens:
        new = "==" if token[0] == "=" and is_condition else _FOREIGN.get(token[0])
        if new:
            yield broken.edit(*token.span(), new, f"changed {token[0]} to {new}")
    if [token[0] for token in tokens[:2]] == ["else", "if"]:
        yield broken.edit(tokens[0].start(), tokens[1].end(), "elif", "changed else if to elif")


def _keyword(broken: Broken) -> Iterator[Reading]:
    for line in range(broken.statement_before(broken.line), broken.line + 1):
        for token in broken.on(line):
            if token["word"] and len(token[0]) > 1 and not keyword.iskeyword(token[0]):
                for word in (word for word in keyword.kwlist if is_one_off(token[0], word)):
                    what = f"changed {token[0]} to {word}"
                    yield broken.edit(*token.span(), word, what, is_doubtful=len(word) < 4)


def _comma(broken: Broken) -> Iterator[Reading]:
    first = broken.statement_before(broken.line + 1)
    lines = range(max(first, broken.line - 1), (broken.error.end_lineno or broken.line) + 1)
    depth = 0
    for before, after in pairwise(t for n in range(first, lines.stop) for t in broken.on(n)):
        depth += (before[0] in _CLOSERS) - (before[0] in _CLOSERS.values())
        is_gap = before.end() < after.start() and broken.line_of(before.start()) in lines
        if is_gap and (depth or broken.on(first)[0][0] in ("from", "import")):
            yield broken.edit(before.end(), before.end(), ",", "added a comma", is_doubtful=True)


def _pasted(broken: Broken) -> Iterator[Reading]:
    lines = broken.text.split("\n")
    line = lines[broken.line - 1] if broken.line <= len(lines) else ""
    if re.fullmatch(r"\s*```\w*\s*", line):
        text = "\n".join(lines[: broken.line - 1] + lines[broken.line :])
        yield Reading(text, "removed a Markdown fence", broken.line - 1)
    elif broken.error.msg.startswith("invalid ") and line != line.translate(_PASTED):
        lines[broken.line - 1] = line.translate(_PASTED)
        yield Reading("\n".join(lines), "replaced typographic characters", broken.line)


def _margin(broken: Broken, line: int) -> str:
    start = broken.on(line)[0].start()
    return indent_of(broken.text[broken.text.rfind("\n", 0, start) + 1 : start])


SLIPS: tuple[Callable[[Broken], Iterator[Reading]], ...] = (
    *(_pasted, _quote, _unclosed_bracket, _extra_bracket),
    *(_colon, _indentation, _operator, _keyword, _comma),
)
