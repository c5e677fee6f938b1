"""What an adapter says about its tool."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ratchet.contracts.findings import Diagnostic, Gate
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor, read_left_behind, reports_in
from ratchet_ecosystems.base.tool_output import cause_of_failure
from ratchet_repo.snapshot import Snapshot
from ratchet_sandbox.protocol import Outcome, Tree

Parser = Callable[[str], Iterable[Diagnostic]]


class ToolFailed(Exception):
    """The tool gave no usable result, so nothing was checked."""


@dataclass(frozen=True)
class Call:
    """What a command line may depend on."""

    environment: Environment
    base: Snapshot
    cache: Path


class Polisher(Protocol):
    """The commands of a linter that can tidy a part of a file. Each takes the file after it."""

    def fix(self, call: Call, rules: Collection[str]) -> Sequence[str] | None:
        """Applies the safe fixes of these rules only. None if it can fix none of them."""

    def formats(self, environment: Environment) -> bool:
        """False where another tool formats the project."""

    def format(self, call: Call, has_formatter: bool, lines: range | None) -> Sequence[str]:
        """`lines` are counted from 0. None stands for the whole file."""


@dataclass(frozen=True)
class Checker:
    """The adapter of one formatter, linter or type checker."""

    name: str  # As the probe calls it.
    gate: Gate
    package: str  # What must be installed. Empty: it is tried regardless.
    command: Callable[[Call], Sequence[str]]
    parse: Parser
    output: Callable[[Outcome], str] = lambda outcome: outcome.stdout
    report: str = ""  # A glob for the files that hold its findings, in place of its output.
    reformat: Callable[[Call], Sequence[str]] | None = None  # Takes files after it.
    fix: Callable[[Call], Sequence[str]] | None = None  # Likewise. Only the fixes that are safe.
    polisher: Polisher | None = None

    def is_installed(self, environment: Environment) -> bool:
        return not self.package or self.package in environment.versions

    async def check(
        self, executor: Executor, tree: Tree, environment: Environment, base: Snapshot
    ) -> list[Diagnostic]:
        call, home = (
            Call(environment, executor.configured(base), executor.cache(environment, self.name)),
            tree.copy / environment.folder,
        )
        for stale in reports_in(home, self.report):
            stale.unlink()
        outcome = await executor.run(tree, environment, self.command(call), writable=[call.cache])
        if outcome.exceeded:
            raise ToolFailed(f"it was stopped at its cap on {outcome.exceeded}")
        files = map(read_left_behind, reports_in(home, self.report))
        texts = (
            [f.decode(errors="replace") for f in files] if self.report else [self.output(outcome)]
        )
        try:
            found = [item for text in texts or [""] for item in self.parse(text)]
        except (ValueError, LookupError, TypeError, AttributeError):
            found = None
        if found is None or (outcome.status and not found):
            raise ToolFailed(cause_of_failure(outcome) if outcome.status else "it wrote no report")
        placed = (
            item.model_copy(
                update={"path": executor.in_repository(tree, environment.folder, item.path) or ""}
            )
            for item in found
        )
        return [item for item in placed if environment.is_in_scope(self.name, item.path)]


def both_streams(outcome: Outcome) -> str:
    return f"{outcome.stdout}\n{outcome.stderr}"


def unformatted(pattern: str) -> Parser:
    """For a formatter that names files: the pattern's one group is a path."""

    def parse(output: str) -> Iterator[Diagnostic]:
        for path in dict.fromkeys(re.findall(pattern, output, re.M)):
            yield Diagnostic(gate="format", rule="format", message="is not formatted", path=path)

    return parse
