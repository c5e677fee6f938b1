"""One run of one project's tests, and what every runner's adapter needs for it."""

import json
import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ratchet.contracts.findings import Frame
from ratchet.text import clip, printable, tail
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor, read_left_behind
from ratchet_ecosystems.base.results import Result, Status, SuiteRun
from ratchet_ecosystems.base.warm import WarmProcess
from ratchet_repo.snapshot import Snapshot
from ratchet_sandbox.protocol import Outcome, Tree

HANGS = "it hangs: no result after"
_PLACE = re.compile(r"""([^\s"'(<]+\.\w{1,4}):(\d+)""")
_STACK_LINE = re.compile(r"\s*(at |note: run with `RUST_BACKTRACE|=== |--- FAIL)")


@dataclass(frozen=True)
class Selection:
    """Which tests to run, how long to wait for them, and what to trace."""

    test_seconds: float
    suite_seconds: float
    files: Collection[str] | None = None  # None: whatever the project's settings collect.
    only: Collection[str] | None = None
    trace: Mapping[str, Sequence[int] | None] | None = None  # Lines by path; None for all.
    stop_at_hang: bool = True
    explained: bool = True  # Whether anyone will read why a test fails.
    checks_types: bool = True  # Where the runner does that too.
    keeps_compiled: bool = False  # For every later copy, so only ever in a run of the base.


@dataclass(frozen=True)
class TestInvocation:
    """A runner may run more than was selected. What it need not have run is dropped afterwards."""

    runner: str
    executor: Executor
    environment: Environment
    state: Snapshot
    selection: Selection
    files: Sequence[str]  # Within the project. Empty: all.
    nested: Sequence[str]  # Folders whose tests another project runs.
    tree: Tree
    box: Path  # For what the runner is handed, and what it writes.
    warm: WarmProcess | None = None  # For a runner that can stay up. The box is in its folder.

    @property
    def root(self) -> Path:
        return self.executor.sandbox.root(self.tree)

    @property
    def cache(self) -> Path:
        return self.executor.cache(self.environment, self.runner)

    @property
    def only(self) -> list[str]:
        return [test for test in self.selection.only or () if self.environment.holds(test)]

    async def run(
        self, argv: Sequence[str], env: Mapping[str, str] | None = None, compiles: bool = False
    ) -> Outcome:
        """A compiler gets the whole gate timeout: its time says nothing about a hang."""
        seconds = None if compiles else self.selection.suite_seconds
        writable = [self.box, self.cache]
        return await self.executor.run(
            self.tree,
            self.environment,
            argv,
            seconds=seconds,
            env=env,
            writable=writable,
            is_test=True,
        )

    def path_of(self, reported: str, folder: str | None = None) -> str | None:
        home = self.environment.folder if folder is None else folder
        return self.executor.in_repository(self.tree, home, reported)

    def plain(self, text: str) -> str:
        own = f"{self.root / self.environment.folder}/"
        return printable(text).replace(f"file://{own}", "").replace(own, "")

    def frames(
        self, places: Iterable[tuple[str, int]], folder: str | None = None
    ) -> tuple[Frame, ...]:
        inside = ((self.path_of(path, folder), line) for path, line in places)
        frames = (Frame(path=path, line=n) for path, n in inside if path and self.state.has(path))
        return tuple(dict.fromkeys(frames))

    def result(
        self, test: str, status: Status, text: str, seconds: float = 0, folder: str | None = None
    ) -> Result:
        """From output whose stack, if it has one, names the innermost call first."""
        if status in ("passed", "skipped"):
            return Result(test, status, seconds=seconds)
        places = [(path, int(line)) for path, line in _PLACE.findall(printable(text))]
        lines = [line.strip() for line in self.plain(text).splitlines()]
        said = [line for line in lines if line and not _STACK_LINE.match(line)]
        frames = self.frames(places, folder)[::-1]
        return Result(test, status, clip("\n".join(said[:8]), 800), frames, seconds)

    def early_end(self, outcome: Outcome, test: str | None = None) -> Result:
        """For a runner that did not get as far as giving all of its results."""
        test = self.environment.folder if test is None else test
        if outcome.exceeded == "time":
            return Result(test, "hung", f"{HANGS} {outcome.seconds:.0f} s")
        if outcome.exceeded:
            message = f"the tests were stopped at their cap on {outcome.exceeded}"
            return Result(test, "crashed", message)
        words = self.plain(tail(outcome.stderr, 5) or tail(outcome.stdout, 3))
        message = f"{self.runner} ended early, with status {outcome.status}\n{words}"
        return Result(test, "crashed", clip(message.strip(), 800))

    def suite(self, results: list[Result], outcome: Outcome) -> SuiteRun:
        """A runner's failure counts even where it blames no test, as for a stray exception."""
        if outcome.exceeded:
            results = [*results, self.early_end(outcome)]
        elif outcome.status and self.selection.trace is None and not any(r.is_red for r in results):
            words = tail(outcome.stderr, 8) or tail(outcome.stdout, 8)
            text = f"{self.runner} fails, with status {outcome.status}\n{words}"
            results = [*results, self.result(self.whole, "failed", text)]
        return SuiteRun.of(results, outcome.seconds)

    @property
    def whole(self) -> str:
        """The id of a result that is about no one test."""
        return f"{self.environment.folder or '.'}::{self.runner}"


@dataclass(frozen=True)
class Runner:
    """The adapter of one test runner."""

    name: str  # As the probe calls it.
    package: str  # What must be installed. Empty: it is tried regardless.
    run: Callable[[TestInvocation], Awaitable[SuiteRun]]
    can_trace: Callable[[Environment], bool] = lambda _: False
    migrates: Callable[[Environment], bool] = lambda _: False  # Before the tests, by itself.
    reads_cache: bool = False  # Which a patch's tests may have written to, earlier in the run.

    def is_installed(self, environment: Environment) -> bool:
        return not self.package or self.package in environment.versions


def records(file: Path) -> Iterator[dict[str, Any]]:
    for line in read_left_behind(file).splitlines():
        with suppress(ValueError):  # A killed runner leaves half a line.
            yield json.loads(line)
