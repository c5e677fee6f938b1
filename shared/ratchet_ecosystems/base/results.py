"""The results of running tests, whatever ran them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

from ratchet.contracts.findings import Diagnostic, Frame
from ratchet_repo.projects.tool_signs import OPAQUE_SCRIPTS

Status = Literal["passed", "skipped", "failed", "hung", "crashed", "unimported"]


@dataclass(frozen=True)
class Result:
    """How one test ended."""

    id: str  # From the repository's root. What did not import is named by its file or folder.
    status: Status
    message: str = ""
    frames: tuple[Frame, ...] = ()
    seconds: float = 0
    is_absent: bool = False  # It should have run, and did not.
    blocks: tuple[str, ...] = ()  # What else did not run, because this did not compile.
    lines: frozenset[tuple[str, int]] = frozenset()  # What it executed, if it was traced.

    @property
    def path(self) -> str:
        return file_of(self.id)

    @property
    def is_red(self) -> bool:
        return self.status not in ("passed", "skipped")

    @property
    def stands_for(self) -> tuple[str, ...]:
        return (self.blocks or (self.id,)) if self.status == "unimported" else ()

    def as_diagnostic(self) -> Diagnostic:
        here = [frame for frame in self.frames if frame.path == self.path]
        place = next(iter(here or self.frames[-1:]), None)
        return Diagnostic(
            gate="tests",
            rule=self.status,
            message=self.message,
            path=place.path if place else self.path,
            line=place.line if place else None,
            test=self.id or None,
            frames=self.frames,
        )


@dataclass(frozen=True)
class SuiteRun:
    """The results of some tests by id, and the lines that they executed."""

    results: Mapping[str, Result] = field(default_factory=dict)
    seconds: float = 0
    executed: frozenset[tuple[str, int]] = frozenset()  # If traced: in tests, imports, children.
    entered: frozenset[str] = frozenset()
    executable: frozenset[tuple[str, int]] = frozenset()  # If the coverage tool says.
    untraced: frozenset[str] = frozenset()  # Files that may have run in a form with no source map.

    def __or__(self, other: Self) -> Self:
        return type(self)(
            {**self.results, **other.results},
            self.seconds + other.seconds,
            self.executed | other.executed,
            self.entered | other.entered,
            self.executable | other.executable,
            self.untraced | other.untraced,
        )

    @classmethod
    def of(cls, results: Iterable[Result], seconds: float) -> Self:
        """Tests that share a name are told apart by their order."""
        by_id: dict[str, Result] = {}
        seen: Counter[str] = Counter()
        for result in results:
            seen[result.id] += 1
            name = result.id if seen[result.id] == 1 else f"{result.id}[{seen[result.id]}]"
            by_id[name] = replace(result, id=name)
        return cls(by_id, seconds)

    def keeping(self, keep: Callable[[Result], bool]) -> Self:
        return replace(self, results={r.id: r for r in self.results.values() if keep(r)})

    def with_hits(self, hits: Iterable[tuple[str, int, bool]]) -> Self:
        """Add what a coverage tool says: path, line, and whether the line ran."""
        found = list(hits)
        executed = frozenset((path, line) for path, line, has_run in found if has_run)
        return replace(
            self,
            executed=executed,
            entered=frozenset(path for path, _ in executed),
            executable=frozenset((path, line) for path, line, _ in found),
        )

    def having(self, *statuses: Status) -> list[Result]:
        return [result for result in self.results.values() if result.status in statuses]

    def passed(self, test: str) -> bool:
        return test in self.results and self.results[test].status == "passed"

    def failed(self, test: str) -> bool:
        """Whether the test was red, or lies in something that did not import."""
        if test in self.results:
            return self.results[test].is_red
        return any(selects(selector, test) for selector in self._unimported)

    @cached_property
    def _unimported(self) -> list[str]:
        return [selector for result in self.results.values() for selector in result.stands_for]

    @property
    def red(self) -> list[Result]:
        return [result for result in self.results.values() if result.is_red]


def file_of(test: str) -> str:
    return test.partition("::")[0]


def is_about_one_test(test: str) -> bool:
    """As against a script's exit status, which printing or exiting can produce."""
    return not test.endswith(tuple(f"::{script}" for script in OPAQUE_SCRIPTS))


def selects(selector: str, test: str) -> bool:
    """Whether a folder, file, group or function stands for this test id."""
    selector = selector.rstrip("/")
    children = (f"{selector}/", f"{selector}::", f"{selector}[")
    if selector in ("", ".", test) or test.startswith(children):
        return True
    if " > " in selector:  # As vitest prints an id.
        return selects(selector.replace(" > ", "::"), test)
    return _is_bare(selector) and f"::{selector}::" in f"{test.partition('[')[0]}::"


def _is_bare(selector: str) -> bool:
    """A name with no file, as `go test -run` and `cargo test` take it."""
    return not any(mark in file_of(selector) for mark in "./")


def concerns(selectors: Iterable[str], result: Result) -> bool:
    """Whether a result is among those selected, or is why they did not run."""
    return any(
        selects(selector, result.id)
        or any(
            selects(blocked, selector) or (result.blocks and selects(selector, blocked))
            for blocked in result.stands_for
        )
        for selector in selectors
    )
