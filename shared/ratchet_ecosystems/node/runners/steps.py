"""Runs each step of the test script that starts a runner, and joins their results."""

import re
import shutil
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ratchet.text import printable
from ratchet_ecosystems.base.results import Result, SuiteRun
from ratchet_ecosystems.base.runner import Runner, TestInvocation, records
from ratchet_ecosystems.base.services import MIGRATION_FAILED
from ratchet_ecosystems.node.coverage.traced import coverage_in
from ratchet_ecosystems.node.options import Options
from ratchet_repo.manifests import document
from ratchet_repo.paths import name_of
from ratchet_repo.syntax.javascript.purposes import runner_of
from ratchet_repo.syntax.javascript.scripts import runner_steps
from ratchet_repo.syntax.javascript.shell import Command, Word, line_of
from ratchet_sandbox.protocol import Outcome

_INJECTED = Path(__file__).parents[1] / "injected"
_ERROR = re.compile(
    r"^\W*(\w*Error|error)\b[^:\n]*: .*(\n(?!\s*(at |\u276f |\u2554)).*){0,3}", re.M
)


@dataclass(frozen=True)
class RunnerStep:
    """One start of a runner, as the project's script has it."""

    invocation: TestInvocation
    command: Command
    is_alone: bool  # Then any selected file is its to run.

    @property
    def is_traced(self) -> bool:
        return self.invocation.selection.trace is not None

    @property
    def files(self) -> list[str]:
        """Those that are selected. Empty: all."""
        return [] if "." in self.invocation.files else list(self.invocation.files)

    @property
    def home(self) -> Path:
        return self.invocation.tree.copy / self.invocation.environment.folder

    @property
    def report(self) -> Path:
        return self.invocation.box / "results.json"

    @property
    def coverage(self) -> Path:
        return self.invocation.box / "coverage"

    @property
    def v8_variables(self) -> dict[str, str]:
        return {"NODE_V8_COVERAGE": str(self.coverage)} if self.is_traced else {}

    def injected(self, name: str) -> str:
        return str(shutil.copy(_INJECTED / name, self.invocation.box))

    def injected_at_home(self, name: str) -> str:
        """For a tool that loads nothing from outside the project."""
        inner = f".{self.invocation.box.name}.{name}"
        if self.home.resolve().is_relative_to(self.invocation.tree.copy.resolve()):
            with (self.home / inner).open("xb") as file:
                file.write((_INJECTED / name).read_bytes())
        return str(self.invocation.root / self.invocation.environment.outer(inner))

    def preloading(self, name: str) -> list[str]:
        """The words that have each Node process of the command after them load this first."""
        return ["env", Word.of(f'NODE_OPTIONS="$NODE_OPTIONS -r {self.injected(name)}"')]

    def narrowed(self, options: Options, arguments: Sequence[str], own: list[str]) -> list[str]:
        """With `own`, which selects files, unless the script's choice tells its steps apart."""
        names_files = bool(options.files(arguments))
        is_built = any(map(self._is_built, options.files(arguments)))
        if not own or is_built or (names_files and not self.is_alone):
            return options.kept(arguments)
        return [*own, *options.without_files(arguments)]

    def _is_built(self, word: str) -> bool:
        top = word.removeprefix("./").partition("/")[0]
        place = self.invocation.environment.outer(top)
        is_tracked = any(f"{p}/".startswith(f"{place}/") for p in self.invocation.state.paths)
        return (self.home / top).exists() and not is_tracked and top != "."

    async def run(self, words: Sequence[str], env: Mapping[str, str] | None = None) -> Outcome:
        """Through a shell, which expands the script's globs and variables as it would for npm."""
        manifest = document(
            self.invocation.state, self.invocation.environment.outer("package.json")
        )
        of_npm = {f"npm_package_{key}": str(manifest.get(key, "")) for key in ("name", "version")}
        of_npm["npm_lifecycle_event"] = self.command.script or "test"
        line = f"exec {line_of([*self.command.lead, *words])}"
        return await self.invocation.run(["sh", "-c", line], {"CI": "1", **of_npm, **(env or {})})

    def source_of(self, reported: str) -> str:
        """A test file's path from the root. One that was compiled is named by its source."""
        path, state = self.invocation.path_of(reported) or reported, self.invocation.state
        if state.has(path):
            return path

        def ending(other: str) -> list[str]:
            return other.rpartition(".")[0].split("/")[::-1]

        def shared(other: str) -> int:
            pairs = zip(ending(path), ending(other), strict=False)
            return next((n for n, (a, b) in enumerate([*pairs, ("", "/")]) if a != b), 0)

        ours = filter(self.invocation.environment.owns, state.paths)
        stem = name_of(path).rpartition(".")[0]
        namesakes = (other for other in ours if name_of(other).rpartition(".")[0] == stem)
        return max(namesakes, key=shared, default=path)

    def recorded(self) -> Iterator[Result]:
        """What one of the injected reporters wrote."""
        for record in records(self.report):
            if "status" in record:
                file = record.get("file")
                start = self.source_of(file) if file else self.invocation.whole
                name = "::".join([start, *record["titles"]])
                seconds = record.get("seconds", 0)
                yield self.invocation.result(name, record["status"], record["text"], seconds)

    def crash(self, outcome: Outcome) -> list[Result]:
        """Node prints an error's stack and fields after it, so the last lines are not the cause."""
        cause = _ERROR.search(printable(outcome.stderr))
        if cause and outcome.status != MIGRATION_FAILED:
            outcome = replace(outcome, stderr=cause[0])
        return [self.invocation.early_end(outcome)]

    def ended(self, results: list[Result], outcome: Outcome) -> list[Result]:
        if outcome.status and not results:
            return self.crash(outcome)
        return list(self.invocation.suite(results, outcome).results.values())


Adapter = Callable[[RunnerStep], Awaitable[list[Result]]]


def scripted(name: str, package: str, adapter: Adapter) -> Runner:
    """A runner that is started as the project's scripts start it, or else by its name."""

    async def run(invocation: TestInvocation) -> SuiteRun:
        base = invocation.executor.configured(invocation.state.base)
        steps = runner_steps(base, invocation.environment.folder)
        ours = {(s.lead, s.words): s for s in steps if runner_of(s) == name}.values()
        commands = list(ours) or [Command(tuple(name.split()))]
        results, run, start = list[Result](), SuiteRun(), time.monotonic()
        for command in commands:
            async with invocation.executor.folder() as box:
                step = RunnerStep(replace(invocation, box=box), command, len(steps) < 2)
                found = await adapter(step)
                is_later = command in steps[1:] and command != steps[0]
                results += map(partial(_contained, step), found) if is_later else found
                run |= await coverage_in(step.invocation, step.coverage)
        return run | SuiteRun.of(results, time.monotonic() - start)

    return Runner(name, package, run, can_trace=lambda _: True)


def _contained(step: RunnerStep, result: Result) -> Result:
    """A later step that cannot start is a blind spot, and does not void the others' results."""
    if result.status != "crashed":
        return result
    return replace(result, id=f"{step.invocation.whole} ({step.command.line})", status="unimported")
