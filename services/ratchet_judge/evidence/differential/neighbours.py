"""Values near one that a test has used, and of its type."""

import re
from collections.abc import Iterator
from random import Random

from ratchet_judge.evidence.differential.values import Tree, as_map, items_of, kind_of, like
from ratchet_judge.evidence.differential.watched import Hints

_PIECES = [*" .,:;/\\-_?#&=%+@!*'\"()[]{}<>|$~\t\n01aAéß", "😀", "..", "//", "%20", "\r\n", "\x7f"]
_WORD = re.compile(r"[^\W\d_]+|\d+|.", re.S)
_LARGEST = 10**7  # A count that is larger could use up the memory.


def neighbours(value: Tree, hints: Hints, seen: list[Tree], rng: Random) -> Iterator[Tree]:
    """The plainest first. Texts and numbers have no end of them. `seen` stood in its place."""
    kind = kind_of(value)
    if kind == "text":
        yield from _texts(value, hints, [one for one in seen if isinstance(one, str)], rng)
    elif kind == "number":
        has_parts = any(isinstance(one, float) for one in (value, *seen))
        yield from _numbers(value, hints, has_parts, rng)
    elif kind == "boolean":
        yield not value
    elif kind in ("list", "tuple"):
        items = [*items_of(value).values()]
        others = (
            items[:0],
            items[:1],
            items[1:],
            items[::-1],
            items + items[:1],
            items[:-1],
            items * 2,
        )
        yield from (like(value, other) for other in others)
    elif kind == "map":
        pairs = items_of(value)
        yield from (as_map({k: v for k, v in pairs.items() if k != key}) for key in pairs)
        for key in pairs:
            for other in (key.upper(), key.title(), f"{key}.x", "", *hints.texts[:2]):
                yield as_map({other if k == key else k: v for k, v in pairs.items()})
    elif isinstance(value, dict) and "raw" in value:
        raws = [one["raw"] for one in seen if kind_of(one) == kind]
        yield from (
            {"kind": kind, "raw": raw} for raw in neighbours(value["raw"], hints, raws, rng)
        )


def _numbers(value: float, hints: Hints, has_parts: bool, rng: Random) -> Iterator[float]:
    def fitting(number: float) -> float:
        is_whole = isinstance(value, int) and (not has_parts or number == int(number))
        return int(number) if is_whole else float(f"{number:.12g}")

    if abs(value) > 1e300:
        return
    limit = max(_LARGEST, 10 * abs(value))
    marks = [mark for mark in hints.numbers if abs(mark) <= limit] or [10]
    edges = (mark + step for mark in marks[:6] for step in (0, 1, -1))
    yield from map(fitting, (0, value + 1, value - 1, -value, 1, -1, *edges, 2 * value, value / 2))
    while True:
        mark = rng.choice([value, rng.choice(marks), 10 ** rng.randint(1, 6), rng.randint(2, 120)])
        mark *= rng.choice([1, 1, 1, -1, 10, 0.1, 0.999, 1.5, rng.choice(marks), rng.random()])
        mark += rng.choice([0, 0, 1, -1, 0.5, -0.5, -0.001, value])
        yield fitting(max(-limit, min(limit, mark)))
        if isinstance(value, float):  # It counts nothing, so any size is safe.
            power = rng.choice([rng.randint(-12, 18), *(int(m) for m in marks[:6] if abs(m) < 99)])
            yield fitting(rng.choice([1, -1, 0.99999, value]) * 10.0**power)


def _texts(text: str, hints: Hints, seen: list[str], rng: Random) -> Iterator[str]:
    yield from ("", text.upper(), text.lower(), f" {text}", f"{text} ", text[1:], text[:-1])
    yield from (text.title(), text + text, text[:1], f"{text}\n")
    yield text[: len(text) // 2] + text[len(text) // 2 :].swapcase()
    yield from (other for piece in hints.texts[:8] for other in (text + piece, piece + text, piece))
    while True:
        words = _WORD.findall(text) or [""]
        for _ in range(rng.choice([1, 1, 1, 2])):
            words = _stirred(words, hints, seen, rng) or [""]
        yield "".join(words)


def _stirred(words: list[str], hints: Hints, seen: list[str], rng: Random) -> list[str]:
    at = rng.choice([0, len(words) - 1, *rng.choices(range(len(words)), k=4)])
    before, word, after = words[:at], words[at], words[at + 1 :]
    borrowed = _WORD.findall(rng.choice(seen or [""])) or [""]
    start = rng.randrange(len(borrowed))
    piece = rng.choice(
        rng.choice([hints.texts[:8], hints.texts, _PIECES, _PIECES, borrowed]) or _PIECES
    )
    if word.isdecimal() and len(word) < 16 and rng.random() < 0.6:
        marks = [int(word), 0, *(int(mark) for mark in hints.numbers), 10 ** len(word)]
        number = str(rng.choice(marks) + rng.choice([0, 1, -1]))
        return [*before, rng.choice([number, number.zfill(len(word)), word + word[-1]]), *after]
    return rng.choice(
        [
            [*before, piece, word, *after],
            [*before, word, piece, *after],
            [*before, word, piece, *after],
            [*before, piece, *after],
            [*before, *after],
            [*before, word, word, *after],
            [*before, rng.choice([word.swapcase(), word[:-1], word[:1]]), *after],
            rng.choice([[*before, word], [word, *after], [*before, *borrowed[start:]]]),
        ]
    )
