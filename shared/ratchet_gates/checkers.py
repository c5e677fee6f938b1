"""The gates that hold a state to the project's build, formatters, linters and type checkers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ratchet.contracts.findings import Diagnostic
from ratchet.text import listed
from ratchet_ecosystems.base.checker import ToolFailed
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_gates.baseline.compare import compared
from ratchet_gates.baseline.measure import Baseline, Reading
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of
from ratchet_sandbox.protocol import Tree


class Checked(NamedTuple):
    """Against the base."""

    new: list[Diagnostic]
    mended: list[Diagnostic]
    waived: Sequence[str] = ()  # What is new and does not count, in words.


@dataclass(frozen=True)
class Checkers:
    """`environments` are the baseline's, in its order, with any dependencies of the patch's."""

    executor: Executor
    baseline: Baseline
    environments: Sequence[Environment]

    async def check(self, state: Snapshot) -> Checked:
        errors, mended, waived = await self._build(state), list[Diagnostic](), list[str]()
        if self.baseline.readings:
            async with self.executor.copy(state, self.environments) as tree:
                for reading in self.baseline.readings:
                    new, gone, let_off = await self._recheck(reading, tree, state)
                    errors += [error for error in new if error not in errors] if errors else new
                    mended += gone
                    waived += let_off
        return Checked(errors, mended, waived)

    async def _build(self, state: Snapshot) -> list[Diagnostic]:
        steps = await self.executor.build(state, self.environments)
        tried = {str(step) for before in self.baseline.environments for step in before.build}
        working = tried.difference(self.baseline.broken_steps)
        return [
            Diagnostic(
                gate="types",
                rule="compile",
                message=f"{step} works on the base, but now fails: {built.failure}",
            )
            for step, built in steps.items()
            if built.failure and str(step) in working
        ]

    async def _recheck(self, reading: Reading, tree: Tree, state: Snapshot) -> Checked:
        checker = reading.checker
        environment = self.environments[self.baseline.environments.index(reading.environment)]
        try:
            found = await checker.check(self.executor, tree, environment, state.base)
        except ToolFailed as failure:
            message = f"{checker.name} works on the base, but now fails: {failure}"
            return Checked([Diagnostic(gate=checker.gate, rule="tool", message=message)], [])
        # What a build has made is not held to a style.
        found = [d for d in found if d.gate == "types" or not d.path or state.has(d.path)]
        new, mended = compared(reading.diagnostics, found, state, cache(state.changed_lines))
        lax = _unkept_layouts(reading, state.base)
        loose = [error for error in new if error.gate == "format" and family_of(error.path) in lax]
        waiver = (
            f"{environment.label(checker.name)}: it would change "
            f"{listed([error.path for error in loose])}, but the base does not keep to it either"
        )
        return Checked([e for e in new if e not in loose], mended, [waiver] * bool(loose))


def _unkept_layouts(reading: Reading, base: Snapshot) -> set[str | None]:
    """The languages in which the project lets unformatted files in. One file may be a slip."""
    paths = {d.path for d in reading.diagnostics if d.gate == "format" and base.has(d.path)}
    return {family for family, count in Counter(map(family_of, paths)).items() if count > 1}
