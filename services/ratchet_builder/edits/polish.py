"""Has the repository's own tools tidy the lines that a patch changed, and no others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from ratchet_ecosystems.base.checker import Call, Polisher, ToolFailed
from ratchet_ecosystems.base.executor import read_left_behind
from ratchet_gates.baseline.compare import new_diagnostics
from ratchet_gates.baseline.measure import Reading
from ratchet_gates.inspection import Gates
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import Source, hunks, join_lines
from ratchet_repo.syntax.structure import statements_in
from ratchet_sandbox.protocol import Tree

_MOST_RANGES = 40


async def polish(gates: Gates, state: Snapshot) -> Snapshot:
    for reading in gates.baseline.readings:
        environment, checker = reading.environment, reading.checker
        paths = list(filter(environment.owns, state.edited))
        if paths and checker.polisher:
            async with gates.executor.copy(state) as tree:
                polishing = _Polishing(gates, tree, reading, checker.polisher)
                state = await polishing.fix(state, paths)
                for path in paths if checker.polisher.formats(environment) else ():
                    state = await polishing.format(state, path)
        elif paths and checker.reformat:
            state = await _reformat(gates, reading, state, paths)
    return state


async def _reformat(gates: Gates, reading: Reading, state: Snapshot, paths: list[str]) -> Snapshot:
    """Whole files, and so only those that were formatted already."""
    untidy = {item.path for item in reading.diagnostics if item.gate == "format"}
    if reading.checker.reformat and (paths := [path for path in paths if path not in untidy]):
        return await _rewrite(gates, reading, reading.checker.reformat, state, paths)
    return state


async def fix_changed_lines(gates: Gates, state: Snapshot) -> Snapshot:
    """Each linter's safe fixes, less those that fall on lines which the patch has left alone."""
    for reading in gates.baseline.readings:
        paths = list(filter(reading.environment.owns, state.edited))
        if paths and reading.checker.fix:
            fixed = await _rewrite(gates, reading, reading.checker.fix, state, paths)
            for path in paths:
                state = _within_changes(state, fixed, path)
    return state


def _within_changes(state: Snapshot, fixed: Snapshot, path: str) -> Snapshot:
    source, lines, after = state.source(path), state.lines(path), fixed.lines(path)
    ours = {line - 1 for line in state.changed_lines(path)}
    for old, new in reversed(list(hunks(state.lines(path), after))):
        if len(old) == len(new):
            for number in ours.intersection(old):
                lines[number] = after[new.start + number - old.start]
        elif ours.issuperset(old) if old else ours & {old.start - 1, old.start}:
            lines[old.start : old.stop] = after[new.start : new.stop]
    return state.updated({path: source.encode(join_lines(lines))}) if source else state


async def _rewrite(
    gates: Gates,
    reading: Reading,
    command: Callable[[Call], Sequence[str]],
    state: Snapshot,
    paths: list[str],
) -> Snapshot:
    environment, executor = reading.environment, gates.executor
    call = Call(environment, state.base, executor.cache(environment, reading.checker.name))
    async with executor.copy(state, [environment], is_built=False) as tree:
        await executor.run(
            tree, environment, [*command(call), *(f"./{environment.inner(path)}" for path in paths)]
        )
        for path in paths:
            state = _take(tree, state, path)
    return state


def _take(tree: Tree, state: Snapshot, path: str) -> Snapshot:
    before, after = state.source(path), Source.decode(read_left_behind(tree.copy / path))
    if before is None or after is None or not after.lines:
        return state
    return state.updated({path: before.encode(after.text)})


@dataclass(frozen=True)
class _Polishing:
    """One linter at work on one copy."""

    gates: Gates
    tree: Tree
    lint: Reading
    polisher: Polisher

    async def fix(self, state: Snapshot, paths: Sequence[str]) -> Snapshot:
        """Apply safe fixes for the rules that a file breaks only since the patch."""
        lint = self.lint
        try:
            found = await lint.checker.check(
                self.gates.executor, self.tree, lint.environment, state.base
            )
        except ToolFailed:
            return state
        new = new_diagnostics(lint.diagnostics, found, state.changed_lines)
        for path in paths:
            rules = {item.rule for item in new if item.path == path}
            rules -= {item.rule for item in lint.diagnostics if item.path == path}
            if command := self.polisher.fix(self._call, rules):
                await self._run(command, path)
                state = _take(self.tree, state, path)
        return state

    async def format(self, state: Snapshot, path: str) -> Snapshot:
        readings = self.gates.baseline.readings
        formats = [r for r in readings if r.checker.gate == "format" and r.environment.owns(path)]
        command = partial(self.polisher.format, self._call, bool(formats))
        was_formatted = formats and all(item.path != path for item in formats[0].diagnostics)
        if was_formatted or not state.base.has(path):
            await self._run(command(None), path)
            return _take(self.tree, state, path)
        before = state.lines(path)
        changed = [new for _, new in hunks(state.base.lines(path), before) if new]
        for lines in reversed(changed[:_MOST_RANGES]):
            await self._run(command(lines), path)
        formatted = _take(self.tree, state, path)
        # A formatter may widen a range to a whole block where it dislikes the indentation.
        ours = state.changed_lines(path)
        ours.update(*(lines for lines in statements_in(state, path) if ours.intersection(lines)))
        touched = (n for old, _ in hunks(before, formatted.lines(path)) for n in old)
        return formatted if all(n + 1 in ours or not before[n].strip() for n in touched) else state

    @property
    def _call(self) -> Call:
        environment = self.lint.environment
        cache = self.gates.executor.cache(environment, self.lint.checker.name)
        return Call(environment, self.gates.baseline.base, cache)

    async def _run(self, command: Sequence[str], path: str) -> None:
        environment = self.lint.environment
        argv = [*command, f"./{environment.inner(path)}"]
        await self.gates.executor.run(self.tree, environment, argv)
