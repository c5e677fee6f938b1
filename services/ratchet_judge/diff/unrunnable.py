"""The changed code that no test here could execute, and that so owes no coverage."""

import re
from collections.abc import Iterator

from ratchet_ecosystems.base.results import SuiteRun
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import hunks, indent_of
from ratchet_repo.syntax.languages import syntax_of
from ratchet_repo.syntax.statements import guards_of

AT_THE_TOP = r"^((packages|apps)/[^/]+/)?"  # Of the repository, or of one of its packages.
_ASIDE = re.compile(
    rf"{AT_THE_TOP}(docs?|website|examples?|samples?|demos?|playgrounds?|bench(marks?)?|fuzz(er)?"
    r"|profiler|\.github|scripts|tools)/"
)
_NEVER_HERE = re.compile(
    r"(^|/)(build\.rs|bench(mark)?\.\w+)$|(^|[/_.-])(win(32|dows|console)|darwin|macos)[_.]"
)
_RAISES = re.compile(r"^\s*(raise|throw)\b")


def is_aside(state: Snapshot, path: str) -> bool:
    """A build script, an example, or a module for another platform, going by its path."""
    syntax, folder = syntax_of(path), _ASIDE.match(path)
    is_package = folder and syntax.package_marker and state.has(folder[0] + syntax.package_marker)
    is_script = syntax.running.scripts and re.search(syntax.running.scripts, path)
    return bool((folder and not is_package) or is_script or _NEVER_HERE.search(path))


def deciding_lines(state: Snapshot, path: str, line: int) -> Iterator[int]:
    """Those that must be traced too, for `cannot_run` to tell."""
    return (number for guard in guards_of(path, state.text(path), line) for number in guard)


def cannot_run(state: Snapshot, path: str, line: int, traced: SuiteRun) -> bool:
    """Of a line that was not executed."""
    marks, lines = syntax_of(path).running.never_run, state.lines(path)
    old = state.base.lines(state.origin(path))
    replaced = (old[n] for gone, new in hunks(old, lines) if line - 1 in new for n in gone)
    # A mark that takes the place of working code is the change, and does not excuse itself.
    is_own = all(re.search(f"{marks}|^\\s*(pass|\\.\\.\\.)?$", text) for text in replaced)
    depth = len(indent_of(lines[line - 1])) + (is_own or not _RAISES.search(lines[line - 1]))
    for text in filter(str.strip, reversed(lines[:line])) if marks else ():
        if len(indent_of(text)) < depth:  # The line itself, and then each header around it.
            depth = len(indent_of(text))
            if re.search(marks, text):
                return True
    return any(
        (path, header) in traced.executed and (path, first) not in traced.executed
        for header, first in guards_of(path, state.text(path), line)
    )
