"""Decides whether a reply is the whole of a Python file or a part, and loses no code either way."""

import ast
import re
from collections.abc import Callable, Collection

from ratchet_builder.edits.forms import BadReply
from ratchet_builder.edits.placeholders import is_placeholder, unresolved
from ratchet_builder.edits.python_merge import Graft
from ratchet_builder.edits.python_omissions import Omissions, repeats_most_lines
from ratchet_repo.source import indent_of, join_lines, split_lines, words_in
from ratchet_repo.syntax.base.outline import Unit, walk
from ratchet_repo.syntax.python.outline import (
    defined_names,
    is_well_formed,
    lines_inside_strings,
    outline,
)


def rewrite(
    old: str, reply: str, shown: Collection[str], used_elsewhere: Callable[[str], bool]
) -> str:
    reply = _flush_left(reply)
    could_be_whole = _opens_alike(old, reply) and not _elides(reply, old)
    if not is_well_formed(reply):
        has_all = defined_names(old) <= defined_names(reply) and repeats_most_lines(old, reply)
        if not (could_be_whole and has_all):
            raise BadReply(f"The code does not parse: {_syntax_error(reply)}")
        return reply  # The gates will say what is wrong with it.
    omissions, examples = Omissions(old, reply, used_elsewhere), _examples(reply, old)
    if could_be_whole and (
        omissions.are_from_a_whole_file or (omissions.are_none and not examples)
    ):
        return omissions.restored()
    units = [unit for unit in outline(reply) if unit not in examples]
    if all(unit.kind == "other" for unit in units):
        raise BadReply("The block holds no whole function. Send it from its def line to its end.")
    graft = Graft(old, reply, shown)
    graft.merge(units)
    merged, old_lines = graft.text(), split_lines(old)
    if any(is_placeholder(line, old_lines) for line in split_lines(merged)):
        raise unresolved()
    return merged


def _flush_left(reply: str) -> str:
    lines = split_lines(reply)
    code = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    margin = indent_of(code[0]) if code else ""
    verbatim = lines_inside_strings(reply) if margin else ()
    return join_lines([x if n in verbatim else x.removeprefix(margin) for n, x in enumerate(lines)])


def _syntax_error(code: str) -> str:
    try:
        ast.parse(code)
    except (SyntaxError, ValueError) as error:
        return f"{getattr(error, 'msg', error)}: {(getattr(error, 'text', '') or '').strip()}"
    return "send whole functions."


def _opens_alike(old: str, reply: str) -> bool:
    """A whole file does not leave off its licence comment or its docstring."""

    def opening(text: str) -> set[str]:
        kinds = {unit.kind for unit in outline(text)[:1] if unit.kind == "docstring"}
        return kinds | ({"comment"} if text.lstrip().startswith("#") else set())

    return opening(old) <= opening(reply)


def _elides(reply: str, old: str) -> bool:
    old_lines, lines = split_lines(old), split_lines(reply)
    if any(is_placeholder(line, old_lines) for line in lines):
        return True
    # A bare `...` is a real stub in a new definition, or where the old one was a stub too.
    before = {(u.qualified, u.variant): u for u in walk(outline(old)) if u.is_definition}

    def has_dots(unit: Unit, text: list[str]) -> bool:
        own = [member for member in unit.members if not member.is_definition]
        return any(re.search(r"(^|:)\s*\.\.\.$", member.of(text)[-1].strip()) for member in own)

    return any(unit.of(lines) == ["..."] for unit in outline(reply)) or any(
        has_dots(unit, lines) and not has_dots(before[key], old_lines)
        for unit in walk(outline(reply))
        if unit.is_definition and (key := (unit.qualified, unit.variant)) in before
    )


def _examples(reply: str, old: str) -> list[Unit]:
    """Small models like to follow a function with a demonstration of it."""
    units, lines = outline(reply), split_lines(reply)
    calls = "|".join(["print", *defined_names(reply)])
    shows_off = re.compile(rf"assert\b|\.\.\.$|({calls})\(|if __name__.*\b(print|assert)\b", re.S)
    examples = [
        unit
        for unit in units
        if unit.kind == "other" and shows_off.match("\n".join(unit.of(lines)))
        if lines[unit.lines.start] not in split_lines(old)
    ]
    for unit in reversed([unit for unit in units if unit.kind == "assignment"]):
        rest = [other for other in units if other not in (*examples, unit)]
        shown, used = (
            words_in(x for u in group for x in u.of(lines)) for group in (examples, rest)
        )
        is_old = any(unit.names == other.names for other in outline(old))
        if set(unit.names) <= shown - used and not is_old:
            examples.append(unit)
    return examples
