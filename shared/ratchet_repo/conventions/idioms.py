"""Where a repository's tests lie, and how they are written."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ratchet_repo.graph.facts import Facts
from ratchet_repo.graph.index import Graph
from ratchet_repo.paths import folder_of, name_of
from ratchet_repo.projects.file_roles import is_test
from ratchet_repo.syntax.languages import language_of, syntax_named, syntax_of

_COMMON_SHARE = 0.1  # Of the files with tests.
_MARKERS = r"^test[_-]|[_.-](test|spec)(?=\.)|^tests?(?=\.)|Tests?(?=\.)|\.\w+$"
_FOLDERS = re.compile(r"(^|.*?/)((\w+[_-])?tests?|__tests__|spec)/")


def idioms_in(graph: Graph, paths: Sequence[str], language: str) -> list[str]:
    """The most telling first; none if the language has no tests."""
    files = {
        p: graph.files[p] for p in paths if language_of(p) == language and graph.files[p].tests
    }
    if not files:
        return []
    places = Counter(_place(graph, path) for path in files)
    habits = Counter(habit for path, facts in files.items() for habit in _habits(path, facts))
    tests = [test for facts in files.values() for test in facts.tests]
    identifiers = [facts.references for facts in files.values()]
    enough = _COMMON_SHARE * len(files)
    return [
        " or ".join(_common(places, enough)[:2] or _common(places, 0)[:1]),
        *syntax_named(language).style.test_forms(tests, identifiers),
        *_common(habits, enough),
    ]


def _common(counts: Counter[str], enough: float) -> list[str]:
    return [item for item, count in counts.most_common() if count >= enough]


def _place(graph: Graph, path: str) -> str:
    if not is_test(graph.snapshot, path) and not _FOLDERS.match(path):
        return "inside the file that they test"
    name = name_of(path)
    marks = list(re.finditer(_MARKERS, name))
    starts = [0, *(mark.end() for mark in marks)]
    glob = "".join("*" * (m.start() > at) + m[0] for at, m in zip(starts, marks, strict=False))
    if folder := _FOLDERS.match(path):
        is_nested = folder[0] != f"{folder_of(path)}/"
        return f"in {folder[0]}{'**/' * is_nested}{glob}"
    return f"in {glob} beside the code"


def _habits(path: str, facts: Facts) -> Iterator[str]:
    seen = facts.references | {item.module for item in facts.imports}
    for habit, signs in syntax_of(path).style.test_habits.items():
        if seen.issuperset(signs.split()):
            yield habit
