"""Has the repository's own tools tidy the lines that a patch changed, and no others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ratchet_ecosystems.base.checker import Call, ToolFailed
from ratchet_ecosystems.base.executor import read_left_behind
from ratchet_gates.baseline.compare import new_diagnostics
from ratchet_gates.baseline.measure import Reading
from ratchet_gates.inspection import Gates
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import Source, hunks, join_lines
from ratchet_repo.syntax.outline import statements
from ratchet_sandbox.protocol import Tree

_MOST_RANGES = 40


async def polish(gates: Gates, state: Snapshot) -> Snapshot:
    for reading in gates.baseline.readings:
        environment, checker = reading.environment, reading.checker
        paths = list(filter(environment.owns, state.edited))
        if paths and checker.name == "ruff":
            async with gates.executor.copy(state) as tree:
                ruff = _Ruff(gates, tree, reading)
                state = await ruff.fix(state, paths)
                for path in paths if "black" not in environment.tools else ():
                    state = await ruff.format(state, path)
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
    async with executor.copy(state, [environment]) as tree:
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
class _Ruff:
    gates: Gates
    tree: Tree
    lint: Reading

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
            rules = {item.rule for item in new if item.path == path and item.rule.isupper()}
            if rules := rules - {item.rule for item in lint.diagnostics if item.path == path}:
                only = ("--no-unsafe-fixes", "--fixable", ",".join(sorted(rules)))
                await self._run(path, "check", "--fix-only", *only)
                state = _take(self.tree, state, path)
        return state

    async def format(self, state: Snapshot, path: str) -> Snapshot:
        readings = self.gates.baseline.readings
        formats = [r for r in readings if r.checker.gate == "format" and r.environment.owns(path)]
        # A project that only lints with ruff has not chosen its quotes.
        command = ("format",) if formats else ("format", "--config=format.quote-style='preserve'")
        was_formatted = formats and all(item.path != path for item in formats[0].diagnostics)
        if was_formatted or not state.base.has(path):
            await self._run(path, *command)
            return _take(self.tree, state, path)
        before = state.lines(path)
        changed = [new for _, new in hunks(state.base.lines(path), before) if new]
        for lines in reversed(changed[:_MOST_RANGES]):
            await self._run(path, *command, f"--range={lines.start + 1}-{lines.stop + 1}")
        formatted = _take(self.tree, state, path)
        # ruff widens a range to a whole block where it dislikes the indentation.
        ours = state.changed_lines(path)
        ours.update(*(lines for lines in statements(state.text(path)) if ours.intersection(lines)))
        touched = (n for old, _ in hunks(before, formatted.lines(path)) for n in old)
        return formatted if all(n + 1 in ours or not before[n].strip() for n in touched) else state

    async def _run(self, path: str, *args: str) -> None:
        environment, executor = self.lint.environment, self.gates.executor
        call = Call(environment, self.gates.baseline.base, executor.cache(environment, "ruff"))
        file = ("--no-cache", "--force-exclude", f"./{environment.inner(path)}")
        await executor.run(self.tree, environment, call.python("ruff", *args, *file))
