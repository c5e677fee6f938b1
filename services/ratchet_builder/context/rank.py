"""Ranks functions by how likely they are to need the change."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ratchet.contracts.findings import Frame
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import words_in
from ratchet_repo.syntax.base.outline import Unit
from ratchet_repo.syntax.structure import functions_in

Spectrum = frozenset[tuple[str, int]]
"""The lines that one test executed."""

_FILES_BY_WORDS = 25


@dataclass(frozen=True)
class Clues:
    """What the card and the failing tests say about where the fault lies."""

    wording: str  # The card's.
    test_code: str = ""
    failing: Sequence[Spectrum] = ()
    passing: Sequence[Spectrum] = ()
    tracebacks: Sequence[Sequence[Frame]] = ()


@dataclass(frozen=True)
class Suspect:
    """Named, not numbered, so that it can be found again after an edit."""

    path: str
    name: str  # A function's qualified name; empty for the file as such.
    line: int = 1  # The most suspect one.
    score: float = 0
    executed: tuple[int, ...] = ()  # The lines that failing tests ran, the most suspect first.


def locate(snapshot: Snapshot, paths: Sequence[str], clues: Clues) -> list[Suspect]:
    """Rank the functions in these files, the likeliest first."""
    tracebacks = [_without_refusal(snapshot, frames, paths) for frames in clues.tracebacks]
    by_line = _line_scores(replace(clues, tracebacks=tracebacks), set(paths))
    asked = stems_in(clues.wording)
    relevance = _relevance(
        asked, {path: stems_in(f"{path} {snapshot.text(path)}") for path in paths}
    )
    near = sorted(paths, key=lambda path: -relevance[path])[:_FILES_BY_WORDS]
    candidates: list[tuple[str, Unit]] = []
    bodies: dict[str, set[str]] = {}
    for path in sorted({*near, *by_line}):
        lines = snapshot.lines(path)
        for unit in (unit for unit in functions_in(snapshot, path) if not unit.is_test):
            bodies[str(len(candidates))] = stems_in(" ".join([unit.owner, *unit.of(lines)]))
            candidates.append((path, unit))
    likeness = _relevance(asked, bodies)
    in_card, in_tests = words_in([clues.wording]), words_in([clues.test_code])
    ranked = []
    for index, (path, unit) in enumerate(candidates):
        scores = by_line.get(path, {})
        line = max(unit.lines, key=lambda n: scores.get(n + 1, 0.0)) + 1
        names = unit.qualified.split(".")
        score = (
            scores.get(line, 0.0)
            + 0.4 * likeness[str(index)]
            + 0.3 * (names[-1] in in_card or names[-1].strip("_") in in_card)
            + 0.2 * any(name in in_card for name in names[:-1])
            + 0.1 * (names[-1] in in_tests)
            + 0.1 * (path in clues.wording)
        )
        ran = [n + 1 for n in reversed(unit.lines) if n >= unit.body and n + 1 in scores]
        ran.sort(key=lambda n: -scores[n])
        suspect = Suspect(path, unit.qualified, line, score, tuple(ran))
        ranked.append((-score, len(unit.lines), index, suspect))
    return [suspect for *_, suspect in sorted(ranked)]


def suspect_at(snapshot: Snapshot, path: str, line: int) -> Suspect:
    around = [unit for unit in functions_in(snapshot, path) if line - 1 in unit.lines]
    return Suspect(path, around[0].qualified if around else "", line)


def _without_refusal(
    snapshot: Snapshot, frames: Sequence[Frame], paths: Sequence[str]
) -> Sequence[Frame]:
    """A function that raises on purpose is keeping its contract, so its caller is the suspect."""
    ours = [frame for frame in frames if frame.path in paths]
    last = snapshot.lines(ours[-1].path)[ours[-1].line - 1 :] if len(ours) > 1 else []
    return ours[:-1] if last and re.match(r"\s*(raise|throw|panic)\b", last[0]) else ours


def _line_scores(clues: Clues, paths: set[str]) -> dict[str, dict[int, float]]:
    """Ochiai's measure (run by failing tests, and by few passing ones), plus tracebacks."""
    failed = Counter(place for spectrum in clues.failing for place in spectrum)
    passed = Counter(place for spectrum in clues.passing for place in spectrum)
    scores = {
        place: count / math.sqrt(len(clues.failing) * (count + passed[place]))
        for place, count in failed.items()
    }
    # Having run at all sets a line apart from those that only share words with the card.
    scores = {place: 0.3 + 0.7 * score for place, score in scores.items()}
    raised_at: dict[tuple[str, int], float] = {}
    for traceback in clues.tracebacks:
        places = [(frame.path, frame.line) for frame in traceback if frame.path in paths]
        raised_at |= dict.fromkeys(places[:-1], 0.15) | dict.fromkeys(places[-1:], 0.3)
    by_file: dict[str, dict[int, float]] = {}
    for place in scores.keys() | raised_at.keys():
        if place[0] in paths:
            score = scores.get(place, 0.3) + raised_at.get(place, 0.0)
            by_file.setdefault(place[0], {})[place[1]] = score
    return by_file


def stems_in(text: str) -> set[str]:
    words: Iterable[str] = set(re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", text))
    return {word.lower().removesuffix("s")[:6] for word in words}


def _relevance(asked: set[str], documents: Mapping[str, set[str]]) -> dict[str, float]:
    """From 0 to 1: the shared words, rare ones counting most and long documents less."""
    frequency = Counter(word for words in documents.values() for word in words & asked)
    weights = {
        key: sum(math.log(1 + len(documents) / frequency[word]) for word in sorted(words & asked))
        / math.log(8 + len(words))
        for key, words in documents.items()
    }
    most = max(weights.values(), default=0.0) or 1.0
    return {key: weight / most for key, weight in weights.items()}
