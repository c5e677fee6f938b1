"""What is new against the baseline. Pure functions."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ratchet.contracts.findings import Diagnostic
from ratchet_ecosystems.base.results import Result, SuiteRun, concerns, selects
from ratchet_repo.snapshot import Snapshot

_HIDING = ("compile", "syntax")


def new_diagnostics(
    before: Sequence[Diagnostic], after: Sequence[Diagnostic], changed: Callable[[str], set[int]]
) -> list[Diagnostic]:
    """Compare counts per file, rule and message, so that an old error may move."""

    def key(item: Diagnostic) -> tuple[str, str, str]:
        return item.path, item.rule, re.sub(r"\bline \d+", "line", item.message)

    surplus = Counter(map(key, after)) - Counter(map(key, before))
    mended, new = Counter(map(key, before)) - Counter(map(key, after)), []
    if any(key(item) in mended for item in before if item.rule in _HIDING):
        # The tool never got as far as the rest on the base, so only changed lines can be blamed.
        after = [item for item in after if item.rule in _HIDING or item.line in changed(item.path)]
    # Among identical errors, the new ones are likeliest to be on changed lines.
    suspects = [item for item in after if key(item) in surplus]
    for item in sorted(suspects, key=lambda item: item.line not in changed(item.path)):
        if surplus[key(item)] > 0:
            surplus[key(item)] -= 1
            new.append(item)
    return new


def compared(
    before: Sequence[Diagnostic],
    after: Sequence[Diagnostic],
    state: Snapshot,
    changed: Callable[[str], set[int]],
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """What is new and what is mended. A finding that moves with its file or its line is neither."""

    def place(side: Snapshot, item: Diagnostic) -> tuple[str, str]:
        is_changed = item.line and item.path in state.changes
        line = side.lines(item.path)[item.line - 1 : item.line] if item.line and is_changed else []
        return item.rule, "".join(line).strip()

    homes = {old: new for new, old in state.moves.items()}
    now = [item.model_copy(update={"path": homes.get(item.path, item.path)}) for item in before]
    new, gone = new_diagnostics(now, after, changed), new_diagnostics(after, now, lambda _: set())
    old = {id(moved): item for moved, item in zip(now, before, strict=True)}
    mended = [old[id(item)] for item in gone]
    for item in list(new) if mended else ():
        ours = place(state, item)
        if ours[1] and (twin := next((m for m in mended if place(state.base, m) == ours), None)):
            new.remove(item)
            mended.remove(twin)
    return new, mended


@dataclass(frozen=True)
class Expectations:
    """What a run of the tests must show, given the base's results and the card."""

    before: SuiteRun
    required: Sequence[str]  # The card's tests.

    def regressions(self, now: SuiteRun, ran: Callable[[Result], bool]) -> list[Result]:
        """With the tests that no longer run. `ran` tells which should have."""
        red = [
            result
            for result in now.red
            if result.status == "crashed"
            or concerns(self.required, result)
            or not self.before.failed(result.id)
        ]
        if any(result.status in ("hung", "crashed") for result in red):
            return red
        lost = [
            _not_run(result, now)
            for result in self.before.having("passed")
            if ran(result)
            if not (now.passed(result.id) or now.failed(result.id))
        ]
        return red + lost

    def of_the_patchs_tests(self, now: SuiteRun) -> list[Result]:
        """Failures in the test files that the patch adds or changes."""
        return [
            result
            for result in now.red
            if concerns(self.required, result)
            or not (result.id in self.before.results and self.before.failed(result.id))
        ]

    def unmet(self, now: SuiteRun) -> Iterator[Result]:
        """The card's tests that are not red, and yet do not pass."""
        for selector in self.required:
            found = [result for result in now.results.values() if concerns([selector], result)]
            skipped = [result for result in found if result.status == "skipped"]
            if not found:
                yield Result(selector, "failed", "the card names this test, but it does not exist")
            elif len(skipped) == len(found):
                yield Result(selector, "failed", "the card names this test, but it is skipped")
            else:
                yield from (_not_run(r, now) for r in skipped if self.before.failed(r.id))
            yield from (
                _not_run(result, now)
                for result in self.before.having("failed", "hung")
                if found and selects(selector, result.id)
                if not (result.id in now.results or now.failed(result.id))
            )


def _not_run(result: Result, now: SuiteRun) -> Result:
    fate = "is now skipped" if result.id in now.results else "no longer runs"
    message = f"it is in the base's tests, and {fate}"
    return replace(result, status="failed", message=message, is_absent=True)
