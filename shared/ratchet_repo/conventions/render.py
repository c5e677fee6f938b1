"""The brief as text, cut to a budget such that every topic keeps its best items."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, NamedTuple

from ratchet.models.backend import estimate_tokens
from ratchet.text import clip
from ratchet_repo.conventions.casing import PLURALS
from ratchet_repo.conventions.instructions import Block, blocks_of
from ratchet_repo.paths import folder_of
from ratchet_repo.syntax.base.style import Casings
from ratchet_repo.syntax.languages import syntax_named, title_of

if TYPE_CHECKING:
    from ratchet_repo.conventions.model import Brief, InstructionScope

_LONGEST_ITEM = 200
_MOST_ITEMS = 100
_LESSER_LANGUAGE = 30  # How much later each further language's turn comes.
# A rule file's start and pace.
_FOR_ALL, _FOR_SOME, _ON_OCCASION = (5.0, 0.3), (60.0, 1.0), (120.0, 3.0)


class _Topic(NamedTuple):
    """An item's turn comes at `start`, plus `pace` for each token of the items before it."""

    items: Sequence[str]  # The best first.
    write: Callable[[list[int]], str]  # Takes the numbers of those that are kept.
    start: float
    pace: float


def worded(brief: "Brief", tokens: int) -> str:
    topics = [topic for topic in _topics(brief) if topic.items]
    turns = sorted(
        (topic.start + topic.pace * spent, place, number)
        for place, topic in enumerate(topics)
        for number, spent in enumerate(
            accumulate(map(estimate_tokens, topic.items[:-1]), initial=0)
        )
    )
    parts, kept = [""] * len(topics), [list[int]() for _ in topics]
    for _, place, number in turns:
        longer = [*parts[:place], topics[place].write([*kept[place], number]), *parts[place + 1 :]]
        if estimate_tokens("\n".join(filter(None, longer))) <= tokens:
            parts = longer
            kept[place].append(number)
    return "\n".join(filter(None, parts))


def _topics(brief: "Brief") -> Iterator[_Topic]:
    for rank, (language, casings) in enumerate(brief.casing.items()):
        label, start = f"{title_of(language)} names:", rank * _LESSER_LANGUAGE
        yield _listing(label, _casings(language, casings), start, 0.2, "; ")
    yield _listing("Domain words:", brief.glossary, 10, 1.5)
    spellings = [f"{term}, not {' or '.join(others)}" for term, others in brief.aliases.items()]
    yield _listing("Write", spellings, 15, 4, "; ")
    for rank, (language, idioms) in enumerate(brief.test_idioms.items()):
        yield _listing(f"{title_of(language)} tests:", idioms, 20 + rank * _LESSER_LANGUAGE, 1)
    tools = brief.capabilities
    yield _listing(
        "Tools:", tools.formatters + tools.linters + tools.typecheckers + tools.tests, 25, 1
    )
    layers = _listing("Layers, the highest first; imports point down:", brief.layers, 40, 0.5)
    yield layers._replace(write=lambda kept: layers.write(kept) if len(kept) > 1 else "")
    yield _listing("Follow the style of:", brief.exemplary, 30, 4)
    yield _listing("Generated or vendored, do not edit:", brief.generated, 45, 4)
    for kind, names in brief.schema_names.items():
        yield _listing(f"Schemas ({kind}):", names, 50, 3)
    yield from _instructions(brief)


def _listing(
    label: str, listed: Sequence[str], start: float, pace: float, separator: str = ", "
) -> _Topic:
    items = [_one_line(item) for item in listed[:_MOST_ITEMS]]
    return _Topic(
        items, lambda kept: f"{label} {separator.join(items[n] for n in kept)}", start, pace
    )


def _instructions(brief: "Brief") -> Iterator[_Topic]:
    """A tool's files share their turns, so that many files get no more room than one."""
    groups: dict[tuple[str, tuple[float, float]], dict[str, list[Block]]] = {}
    said: dict[str, set[str]] = {}  # By the words for a scope.
    for path, text in brief.instructions.items():
        scope = brief.instruction_scopes[path]
        where = _where(scope)
        known = said.get("", set()) | said.setdefault(where, set())
        blocks = [block for block in blocks_of(text) if block.wording not in known]
        said[where] |= {block.wording for block in blocks} - {""}
        is_plain = not scope.occasion and scope.globs == (f"{folder_of(path)}/**",)
        label = f"{_one_line(path)} says{'' if is_plain else where}:"
        if any(block.wording for block in blocks):
            turn = _ON_OCCASION if scope.occasion else _FOR_SOME if scope.globs else _FOR_ALL
            groups.setdefault((scope.tool, turn), {})[label] = blocks
    for (_, turn), files in groups.items():
        yield _rule_files(files, *turn)


def _where(scope: "InstructionScope") -> str:
    files = f", for {_one_line(', '.join(scope.globs))}" if scope.globs else ""
    return files + (f", where it applies ({_one_line(scope.occasion)})" if scope.occasion else "")


def _rule_files(files: dict[str, list[Block]], start: float, pace: float) -> _Topic:
    """Rules are kept before descriptions, and written in each file's order, under its headings."""
    labels, blocks = list(files), list(files.values())
    turns = sorted(
        (not own[number].is_rule, rank, file, number)
        for file, own in enumerate(blocks)
        for rank, number in enumerate(_rules_first(own))
    )

    def write(kept: list[int]) -> str:
        lines = []
        for file, chosen in groupby(sorted(turns[n][2:] for n in kept), lambda place: place[0]):
            lines.append(labels[file])
            for heading, section in groupby((blocks[f][n] for f, n in chosen), lambda b: b.heading):
                lines += [heading, *(block.text for block in section)]
        return "\n".join(filter(None, lines))

    items = [("" if rank else labels[file]) + blocks[file][n].text for _, rank, file, n in turns]
    return _Topic(items, write, start, pace)


def _rules_first(blocks: list[Block]) -> list[int]:
    return sorted(range(len(blocks)), key=lambda number: not blocks[number].is_rule)


def _casings(language: str, casings: Casings) -> list[str]:
    roles: dict[str, list[str]] = {}
    style = syntax_named(language).style
    for role in style.casings:
        roles.setdefault(" or ".join(casings[role]), []).append(PLURALS[role])
    items = [f"{casing} for {', '.join(plurals)}" for casing, plurals in roles.items()]
    return [*items, "a capital exports a name"] if style.capital_exports else items


def _one_line(text: str) -> str:
    return clip(" ".join(text.split()), _LONGEST_ITEM)
