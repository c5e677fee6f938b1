"""Where a repository's tests lie, and how they are written."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ratchet_repo.graph.index import Facts, Graph
from ratchet_repo.paths import folder_of, name_of
from ratchet_repo.projects.file_roles import is_test
from ratchet_repo.syntax.languages import family_of, language_of

_COMMON_SHARE = 0.1  # Of the files with tests.
_MARKERS = r"^test[_-]|[_.-](test|spec)(?=\.)|^tests?(?=\.)|Tests?(?=\.)|\.\w+$"
_FOLDERS = re.compile(r"(^|.*?/)((\w+[_-])?tests?|__tests__|spec)/")
# By family: each habit, and the identifiers or imported modules that all show in a file with it.
_HABITS = {
    "python": {
        "self.assertEqual": "assertEqual",
        "self.assertRaises": "assertRaises",
        "pytest.raises": "pytest raises",
        "pytest.mark.parametrize": "pytest parametrize",
        "pytest fixtures": "pytest fixture",
        "setUp": "setUp",
        "subTest": "subTest",
        "tmp_path": "tmp_path",
        "monkeypatch": "monkeypatch",
        "mock.patch": "mock patch",
        "hypothesis": "hypothesis given",
    },
    "javascript": {
        "describe": "describe",
        "it": "it",
        "expect": "expect",
        "assert": "assert",
        "beforeEach": "beforeEach",
        "snapshots": "toMatchSnapshot",
        "imports from vitest": "vitest",
        "imports from node:test": "node:test",
        "vi.mock": "vi mock",
        "jest.mock": "jest mock",
        "fast-check": "fast-check",
    },
    "go": {
        "t.Errorf": "testing Errorf",
        "t.Fatalf": "testing Fatalf",
        "t.Run subtests": "testing Run",
        "t.Parallel": "testing Parallel",
        "testify's assert": "github.com/stretchr/testify/assert",
        "testify's require": "github.com/stretchr/testify/require",
    },
    "rust": {
        "assert_eq!": "assert_eq",
        "assert!": "assert",
        "should_panic": "should_panic",
        "tokio::test": "tokio test",
        "rstest": "rstest",
        "proptest": "proptest",
    },
    "java": {
        "JUnit 5": "org.junit.jupiter.api.Test",
        "JUnit 4": "org.junit.Test",
        "assertEquals": "assertEquals",
        "assertThat": "assertThat",
        "@ParameterizedTest": "ParameterizedTest",
        "Mockito": "Mockito",
    },
}


def idioms_in(graph: Graph, paths: Sequence[str], language: str) -> list[str]:
    """The most telling first; none if the language has no tests."""
    files = {
        p: graph.files[p] for p in paths if language_of(p) == language and graph.files[p].tests
    }
    if not files:
        return []
    places = Counter(_place(graph, path) for path in files)
    habits = Counter(habit for path, facts in files.items() for habit in _habits(path, facts))
    enough = _COMMON_SHARE * len(files)
    return [
        " or ".join(_common(places, enough)[:2] or _common(places, 0)[:1]),
        *(_python_form(files) if language == "python" else ()),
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


def _python_form(files: Mapping[str, Facts]) -> Iterator[str]:
    are_methods = ["." in test for facts in files.values() for test in facts.tests]
    yield "methods of classes" if 2 * sum(are_methods) > len(are_methods) else "plain functions"
    if 2 * sum("assertEqual" in facts.references for facts in files.values()) < len(files):
        yield "plain assert"


def _habits(path: str, facts: Facts) -> Iterator[str]:
    seen = facts.references | {item.module for item in facts.imports}
    for habit, signs in _HABITS[family_of(path) or ""].items():
        if seen.issuperset(signs.split()):
            yield habit
