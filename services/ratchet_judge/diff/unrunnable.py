"""The changed code that no test here could execute, and that so owes no coverage."""

import re
from collections.abc import Iterator

from ratchet_ecosystems.base.results import SuiteRun
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import indent_of
from ratchet_repo.syntax.languages import syntax_of
from ratchet_repo.syntax.statements import guards_of

_ASIDE = re.compile(
    r"(^|/)(docs?|website|examples?|samples?|demos?|playgrounds?|bench(marks?)?|fuzz(er)?|profiler"
    r"|\.github)/|^((packages|apps)/[^/]+/)?(scripts|tools)/|(^|/)(build\.rs|bench(mark)?\.\w+)$"
    r"|(^|[/_.-])(win(32|dows|console)|darwin|macos)[_.]"
)


def is_aside(path: str) -> bool:
    """A build script, an example, or a module for another platform, going by its path."""
    scripts = syntax_of(path).running.scripts
    return bool(_ASIDE.search(path) or (scripts and re.search(scripts, path)))


def deciding_lines(state: Snapshot, path: str, line: int) -> Iterator[int]:
    """Those that must be traced too, for `cannot_run` to tell."""
    return (number for guard in guards_of(path, state.text(path), line) for number in guard)


def cannot_run(state: Snapshot, path: str, line: int, traced: SuiteRun) -> bool:
    """Of a line that was not executed."""
    marks, lines = syntax_of(path).running.never_run, state.lines(path)
    depth = len(indent_of(lines[line - 1])) + 1
    for text in filter(str.strip, reversed(lines[:line])) if marks else ():
        if len(indent_of(text)) < depth:  # The line itself, and then each header around it.
            depth = len(indent_of(text))
            if re.search(marks, text):
                return True
    return any(
        (path, header) in traced.executed and (path, first) not in traced.executed
        for header, first in guards_of(path, state.text(path), line)
    )
