"""Splits a line of shell into commands, and finds the program behind each one's wrappers."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

_TOKEN = re.compile(
    r"""(?:\d*[<>]+&?\d*|&>+)|&&|\|\||[;|&\n()]"""
    r"""|(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|\$\((?:[^()]|\([^()]*\))*\)|[^\s;|&<>()])+"""
)
_COMPOUND = frozenset(["(", "{", "if", "for", "while", "case", "["])
_ENDS_THE_WORDS = re.compile(r"\|\|?|&|\d*[<>].*|&>+")
_ASSIGNMENT = re.compile(r"\w+=")
_PROGRAM_FILE = re.compile(
    r"node_modules/(?:\.bin/([\w-]+)|([\w-]+)/(?:.*/)?(?:_?\2|cli[\w-]*|bin|run|index|tsc)(?:\.[cm]?js)?)$"
    r"|^\$\((?:yarn bin|which) ([\w-]+)\)$"
)
# Those that change nothing that a test sees, with their options that take a value.
_DROPPED = {
    **dict.fromkeys(("npx", "pnpx", "bunx", "exec", "time", "command"), "-p|--package"),
    **dict.fromkeys(
        ("c8", "nyc"),
        "-[rxneo]|--(reporter|exclude|include|extension|src|config|nycrc-path|lines|branches"
        "|functions|statements|reports?-dir|temp-dir(ectory)?|require)",
    ),
}
_KEPT = {
    "dotenv": "-[evp]",
    "dotenvx": "-[fe]|--env(-file)?",
    "env-cmd": "-[fer]|--(file|environments|rc-file)",
}
_NODE_VALUES = re.compile(r"-[rC]|--(require|import|(experimental-)?loader|conditions|env-file.*)")


class Word(str):
    """A word without its quotes. It remembers them, since they decide what a shell expands."""

    written: str

    @classmethod
    def of(cls, written: str) -> Self:
        try:
            word = cls(" ".join(shlex.split(written)))
        except ValueError:
            word = cls(written)
        word.written = written
        return word


class Command(NamedTuple):
    """One simple command."""

    words: tuple[str, ...]  # The program and its arguments.
    lead: tuple[str, ...] = ()  # What must stay before them: `env TZ=UTC`, `dotenv --`.
    rest: str = ""  # Pipes, redirections and alternatives, as written.
    folder: str = ""  # Where a `cd` has led.
    script: str = ""  # The name of the script that it stands in.

    @property
    def program(self) -> str:
        return self.words[0]

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.words[1:]

    @property
    def line(self) -> str:
        """For a shell that has the project's programs on its PATH."""
        move = f"cd {shlex.quote(self.folder)} && " if self.folder else ""
        return f"{move}{line_of([*self.lead, *self.words])} {self.rest}".strip()


def line_of(words: Iterable[str]) -> str:
    return " ".join(w.written if isinstance(w, Word) else shlex.quote(w) for w in words)


def commands_in(line: str) -> Iterator[Command]:
    """A line with a condition, a loop or a subshell is one command of `sh`."""
    groups: list[list[str]] = [[]]
    for token in _TOKEN.findall(line):
        groups[-1] += [] if token in ("&&", ";", "\n") else [token]
        groups += [[]] if token in ("&&", ";", "\n", "&") else []
    if any(group[0] in _COMPOUND for group in groups if group):
        yield Command(("sh", "-c", line))
        return
    exported, folder = list[str](), ""
    for group in filter(None, groups):
        end = next((n for n, t in enumerate(group) if _ENDS_THE_WORDS.fullmatch(t)), len(group))
        words = [Word.of(token) for token in group[:end]]
        if words[:1] == ["cd"]:
            folder = "/".join(filter(None, [folder, *words[1:2]]))
        elif words[:1] == ["export"] or all(map(_ASSIGNMENT.match, words)):
            exported += filter(_ASSIGNMENT.match, words)
        elif (found := unwrapped([*exported, *words])).words:
            yield found._replace(rest=" ".join(group[end:]), folder=folder)


def unwrapped(words: Sequence[str]) -> Command:
    lead, left = list[str](), list(words)
    while left:
        first = left[0] = _program(left[0])
        if _ASSIGNMENT.match(first):
            lead += ["env", left.pop(0)]
        elif first in ("env", "cross-env", "--"):
            del left[0]
        elif first in _DROPPED and left[1:2] not in (["report"], ["check-coverage"], ["merge"]):
            left = left[_after_options(left, _DROPPED[first]) :]
        elif first in _KEPT:
            end = left.index("--") + 1 if "--" in left else _after_options(left, _KEPT[first])
            quiet = ["--silent"] if first == "env-cmd" else []  # Its file may not be committed.
            lead, left = [*lead, first, *quiet, *left[1:end]], left[end:]
        elif first == "node" and (start := _program_that_node_runs(left)):
            options = " ".join(left[1:start])
            lead += ["env", Word.of(f'NODE_OPTIONS="$NODE_OPTIONS {options}"')] if options else []
            left = left[start:]
        else:
            break
    return Command(tuple(left), tuple(lead))


def _program(word: str) -> str:
    found = _PROGRAM_FILE.search(word)
    name = next(filter(None, found.groups())) if found else word
    return {"typescript": "tsc", "_mocha": "mocha", "jest-cli": "jest"}.get(name, name)


def _program_that_node_runs(words: Sequence[str]) -> int | None:
    start = _after_options(words, _NODE_VALUES.pattern)
    return start if any(map(_PROGRAM_FILE.search, words[start : start + 1])) else None


def _after_options(words: Sequence[str], takes_a_value: str) -> int:
    at = 1
    while at < len(words) and words[at].startswith("-"):
        at += 2 if re.fullmatch(takes_a_value, words[at]) else 1
    return at
