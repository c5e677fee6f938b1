"""What a rule should prevent: lines that a person corrected, or a lint error that keeps coming."""

from collections.abc import Callable

from ratchet.contracts import Contract
from ratchet.contracts.runs import RunResult
from ratchet.text import clip
from ratchet_learning.experience.lines import added_lines, meaningful
from ratchet_learning.store import digest

_MOST_LINES = 30


class Mistake(Contract):
    """One fault, and how to tell that a patch repeats it."""

    key: str
    title: str
    unwanted: tuple[str, ...] = ()  # The model's lines that the person took out.
    wanted: tuple[str, ...] = ()  # The lines that the person put in.
    lint_rule: str = ""
    lint_text: str = ""

    def shows_in(self, result: RunResult) -> bool:
        if self.lint_rule:
            return any(self.lint_rule in attempt.lint_rules for attempt in result.report.attempts)
        written = {line for lines in added_lines(result.diff).values() for line in lines}
        if self.unwanted:
            return not written.isdisjoint(self.unwanted)
        return written.isdisjoint(self.wanted)


def correction(
    title: str, patch: str, base: Callable[[str], str], corrected: Callable[[str], str]
) -> Mistake | None:
    """None if the files are as the patch left them, or as they were before it."""
    unwanted, wanted, kept = list[str](), list[str](), 0
    for path, written in added_lines(patch).items():
        before, after = (meaningful(read(path).split("\n")) for read in (base, corrected))
        known, left = {*before, *written}, set(after)
        unwanted += [line for line in written if line not in left]
        wanted += [line for line in after if line not in known]
        kept += len(left.intersection(written).difference(before))
    if not (wanted or (unwanted and kept)):
        return None
    return Mistake(
        key=digest(patch, unwanted, wanted),
        title=f'the correction of "{clip(title, 60)}"',
        unwanted=tuple(unwanted[:_MOST_LINES]),
        wanted=tuple(wanted[:_MOST_LINES]),
    )
