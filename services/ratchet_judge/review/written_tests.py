"""Runs the tests that a judge model writes for goals that have none."""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from ratchet.contracts import Contract
from ratchet.contracts.reviews import Risk
from ratchet.text import clip
from ratchet_judge.evidence.protocol import NotChecked, Result, doubt_about
from ratchet_judge.findings import Findings
from ratchet_repo.projects.file_roles import is_test_module

_MOST_TESTS = 3


class WrittenTest(Contract):
    """A whole new file."""

    goal: str
    path: str
    code: str


class Tried(NamedTuple):
    """What came of them."""

    results: list[Result]
    passed: list[str]  # The goals.


async def try_tests(found: Findings, tests: Sequence[WrittenTest]) -> Tried:
    """Each beside the patch, and none in it. One that does not run shows nothing."""
    tried, state = Tried([], []), found.state
    for test in tests[:_MOST_TESTS]:
        path, goal = posixpath.normpath(test.path), clip(test.goal, 200)
        is_inside = path.isprintable() and not any(p in ("", "..", ".git") for p in path.split("/"))
        folder = state.root / posixpath.dirname(path)
        is_new = is_inside and folder.resolve() == folder and not state.has(path)
        if not (is_new and is_test_module(path)):
            tried.results.append(
                NotChecked(f'the judge\'s test of "{goal}": it is no new test file')
            )
            continue
        run = await found.gates.run(
            state.updated({path: test.code.encode(errors="replace")}), [path]
        )
        if failures := run.having("failed"):
            said = clip(" ".join(failures[0].message.split()), 200).rstrip(".")
            text = f'The judge\'s test of "{goal}" fails: {said}'
            risk = Risk(kind="goal", text=text, test=test.code)
            remedy = "Meet that goal, unless the test asks the wrong thing."
            tried.results.extend((risk, doubt_about(risk, "the judge's test fails", remedy)))
        elif run.having("passed") and not run.red:
            tried.passed.append(test.goal)
        else:
            tried.results.append(NotChecked(f'the judge\'s test of "{goal}": it did not run'))
    return tried
