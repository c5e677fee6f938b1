"""What a commit set out to do, without how: its message, its docs and its public interface."""

import re
from collections.abc import Callable, Iterator

from ratchet.cards import card_for
from ratchet.contracts.card import ALL_TESTS, Card
from ratchet.text import clip, fenced
from ratchet_repo.file_names import is_prose
from ratchet_repo.projects.requirements import dependency_names
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.outline import Unit
from ratchet_repo.syntax.base.trees import descendants, text_of
from ratchet_repo.syntax.languages import family_of, parse, syntax_of
from ratchet_repo.syntax.structure import units_in

_LONGEST_PART = 3000
_TRAILER = re.compile(r"(?im)^(co-authored-by|signed-off-by):.*\n?")
_A_TYPE = re.compile(r"^\s*(export +|pub +|declare +)*(interface|type|enum|struct) ", re.M)
_PRIVATE = re.compile(r"^\s*([_#]\w|private |protected )", re.M)
_A_STRING = re.compile(r"(\w+_)?string(_literal)?")
_A_SENTENCE = re.compile(r"""(?!\w*("{3}|'{3})).*\w \w+ \w.*""")  # One line, and no docstring.
_PASSED_ON = re.compile(r"^export (type )?[{*]|^__all__", re.M)


def card_of(message: str, state: Snapshot, is_test: Callable[[str], bool]) -> Card:
    paths = [path for path in state.edited if not is_test(path)]
    prose = {path: sorted(state.changed_lines(path)) for path in filter(is_prose, paths)}
    public = {path: sorted(set(_interface(state, path))) for path in filter(family_of, paths)}
    added = (dependency_names(state, p) - dependency_names(state.base, p) for p in paths)
    packages = sorted(set[str]().union(*added))
    card = card_for(_TRAILER.sub("", message))
    parts = (
        card.context,
        _quoted("The docs will say", state, prose),
        _quoted("The public interface will have", state, public),
        _messages(state, list(filter(family_of, paths))),
        f"It is to depend on {', '.join(packages)}." * bool(packages),
    )
    return Card(
        goals=card.goals,
        context="\n\n".join(filter(None, parts)),
        allow_test_changes=(ALL_TESTS,),
        allow_dependencies=tuple(packages),
    )


def _quoted(title: str, state: Snapshot, lines: dict[str, list[int]]) -> str:
    texts = {path: state.lines(path) for path, numbers in lines.items() if numbers}
    blocks = (
        f"{path}\n" + fenced(clip("\n".join(text[n - 1] for n in lines[path]), _LONGEST_PART))
        for path, text in texts.items()
    )
    return "\n".join([f"{title}:", *blocks]) if texts else ""


def _messages(state: Snapshot, paths: list[str]) -> str:
    """Users see their exact words, and tests often ask for them."""
    new = (_sentences(state, path) - _sentences(state.base, path) for path in paths)
    listed = clip("\n".join(sorted(set[str]().union(*new))), _LONGEST_PART)
    return f"Its new messages will be:\n{fenced(listed)}" if listed else ""


def _sentences(state: Snapshot, path: str) -> set[str]:
    nodes = descendants(parse(path, state.text(path)))
    texts = (text_of(node) for node in nodes if _A_STRING.fullmatch(node.type))
    return set(filter(_A_SENTENCE.fullmatch, texts))


def _interface(state: Snapshot, path: str) -> Iterator[int]:
    """Lines, from 1: the heads, docs and fields of what is public and has changed."""
    lines, changed, syntax = state.lines(path), state.changed_lines(path), syntax_of(path)
    pending = list(units_in(path, state.text(path)))
    for unit in pending if "migrations/" not in path else ():
        head = range(unit.lines.start, max(unit.body, unit.lines.start + 1))
        text = "\n".join(unit.of(lines))
        is_passed_on = _PASSED_ON.match(text) or (
            unit.kind == "import" and syntax.marks_package(path)
        )
        if is_passed_on or _A_TYPE.match(_without_comments(text)):
            yield from _with_head(head, unit.lines, changed)
        elif unit.is_definition and syntax.is_public(unit, "\n".join(lines[n] for n in head)):
            pending += unit.members if unit.kind == "class" else ()
            yield from _with_head(head, [*head, *_told(unit, lines)], changed)


def _told(unit: Unit, lines: list[str]) -> Iterator[int]:
    """A function's docstring, or a class's with its fields."""
    yield from unit.docstring.lines if unit.docstring else ()
    for one in unit.members if unit.kind == "class" else ():
        if one.names and not (one.is_definition or _PRIVATE.search("\n".join(one.of(lines)))):
            yield from one.lines


def _with_head(head: range, lines: range | list[int], changed: set[int]) -> set[int]:
    new = {number + 1 for number in lines} & changed
    return new | {number + 1 for number in head} if new else new


def _without_comments(text: str) -> str:
    return re.sub(r"(?s)\A(\s*(/\*.*?\*/|//[^\n]*))+", "", text)
