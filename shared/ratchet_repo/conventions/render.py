"""The brief as text, cut to a budget such that every topic keeps its best items."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, NamedTuple

from ratchet.models.backend import estimate_tokens
from ratchet.text import clip
from ratchet_repo.conventions.casing import PLURALS
from ratchet_repo.conventions.instructions import blocks_of
from ratchet_repo.syntax.base.style import Casings
from ratchet_repo.syntax.languages import syntax_named, title_of

if TYPE_CHECKING:
    from ratchet_repo.conventions.model import Brief

_LONGEST_ITEM = 200
_MOST_ITEMS = 100
_LESSER_LANGUAGE = 30  # How much later each further language's turn comes.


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
    for path, text in brief.instructions.items():
        yield _instructions(path, text)


def _listing(
    label: str, listed: Sequence[str], start: float, pace: float, separator: str = ", "
) -> _Topic:
    items = [_one_line(item) for item in listed[:_MOST_ITEMS]]
    return _Topic(
        items, lambda kept: f"{label} {separator.join(items[n] for n in kept)}", start, pace
    )


def _instructions(path: str, text: str) -> _Topic:
    """Rules are kept before descriptions, and written in the file's order, under its headings."""
    blocks = list(blocks_of(text))
    ranked = sorted(range(len(blocks)), key=lambda number: not blocks[number].is_rule)

    def write(kept: list[int]) -> str:
        chosen = (blocks[number] for number in sorted(ranked[n] for n in kept))
        lines = [f"{_one_line(path)} says:"]
        for heading, section in groupby(chosen, lambda block: block.heading):
            lines += [heading, *(block.text for block in section)]
        return "\n".join(filter(None, lines))

    start, pace = (60, 1) if "/" in path else (5, 0.3)
    return _Topic([blocks[number].text for number in ranked], write, start, pace)


def _casings(language: str, casings: Casings) -> list[str]:
    roles: dict[str, list[str]] = {}
    style = syntax_named(language).style
    for role in style.casings:
        roles.setdefault(" or ".join(casings[role]), []).append(PLURALS[role])
    items = [f"{casing} for {', '.join(plurals)}" for casing, plurals in roles.items()]
    return [*items, "a capital exports a name"] if style.capital_exports else items


def _one_line(text: str) -> str:
    return clip(" ".join(text.split()), _LONGEST_ITEM)
