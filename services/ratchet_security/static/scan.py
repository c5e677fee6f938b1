"""Static analysis of the changed code, less what the code did before."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from ratchet.contracts.security import FileChange, Finding
from ratchet_repo.syntax.base.trees import suffix_of
from ratchet_repo.syntax.languages import family_of, syntax_of
from ratchet_security.findings import Gap, Outcome
from ratchet_security.scope import is_for_tests
from ratchet_security.static import bandit_scan, sinks

_WITHOUT_RULES = "c cc cpp cs kt php rb scala swift svelte vue".split()
_OWN_SCANNERS = {"python": bandit_scan.hits}  # The others describe their sinks.
_ALIKE = 0.85

Hit = tuple[Finding, str]
"""A finding, and the code that it is about."""


def static_outcomes(files: Sequence[FileChange]) -> Iterator[Outcome]:
    code = [file for file in files if file.before != file.after and not is_for_tests(file.path)]
    before: list[Hit] = []
    after: list[Hit] = []
    for file in code:
        if file.after and suffix_of(file.path) in _WITHOUT_RULES:
            yield Gap("static", file.path, "no rules for its language", file.path, is_needed=False)
        try:
            after += _hits(file.path, file.after, file.before)
        except (SyntaxError, ValueError, RecursionError):
            yield Gap("static", file.path, "it does not parse", file.path)
    for file in code if after else ():
        try:
            before += _hits(file.path, file.before, file.after)
        except (SyntaxError, ValueError, RecursionError):
            continue
    yield from _new(before, after, {file.path: file for file in code})


def _hits(path: str, text: str | None, other: str | None) -> list[Hit]:
    if not (text and family_of(path)):
        return []
    if scanner := _OWN_SCANNERS.get(syntax_of(path).family):
        return list(scanner(path, text, other or ""))
    return list(sinks.hits(path, text))


def _new(before: list[Hit], after: list[Hit], files: dict[str, FileChange]) -> list[Finding]:
    """An old finding may move to any file, or be touched up where it is."""

    def is_the_same(old: Hit, new: Hit) -> bool:
        return old[1].split() == new[1].split()

    def is_alike(old: Hit, new: Hit) -> bool:
        likeness = SequenceMatcher(None, old[1][:500], new[1][:500])
        return old[0].path == new[0].path and likeness.ratio() >= _ALIKE

    # Of two that are the same, the one in lines that the file already had is the old one.
    left = sorted(after, key=lambda hit: not _was_there(hit[0], files[hit[0].path]))
    for accounts_for in (is_the_same, is_alike):
        for new in list(left):
            olds = (old for old in before if old[0].rule == new[0].rule and accounts_for(old, new))
            if old := next(olds, None):
                before.remove(old)
                left.remove(new)
    return [finding for finding, _ in left]


def _was_there(finding: Finding, file: FileChange) -> bool:
    with_its_lead = (file.after or "").split("\n")[max(0, finding.line - 2) : finding.line]
    return "\n".join(with_its_lead) in (file.before or "")
