"""Says what a patch does, in the way that the repository's own commits do."""

import re
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

from ratchet.contracts.card import Card
from ratchet.git.command import Git
from ratchet.text import listed, printable
from ratchet_repo.file_names import is_prose
from ratchet_repo.paths import name_of
from ratchet_repo.projects.file_roles import is_test
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.structure import functions_in

_WIDTH = 72
_SAMPLE = 30
_TYPE = re.compile(r"(feat|fix|docs|refactor|test|chore|perf|style|build|ci|revert)(\(.+?\))?!?: *")
_ADDS = "add allow create enable expose implement introduce let offer support write".split()
_VERBS = {
    *_ADDS,
    *"""accept avoid bump change convert correct deprecate document drop extract fix handle improve
    keep make mend merge move prevent raise refactor reject remove rename replace return show
    simplify skip sort split stop switch update upgrade use validate""".split(),
}


def recent_subjects(repo: Path, commit: str) -> list[str]:
    """People's, and not those of bots or of a release."""
    options = "--no-merges", "--no-show-signature", f"--max-count={_SAMPLE}", "--format=%an%x00%s"
    entries = (line.partition("\0") for line in Git(repo).text("log", *options, commit).split("\n"))
    return [
        printable(subject)
        for author, _, subject in entries
        if not re.search(r"\[bot\]|^Ratchet$", author) and not re.search(r"\d\.\d+\.\d", subject)
    ]


def message_for_patch(said: str, card: Card, state: Snapshot, subjects: Sequence[str]) -> str:
    """`said` is the author's own message, if it gave one."""
    first, _, body = printable(said).strip().partition("\n")
    subject = first.strip() or _asked(card) or _done(card, state)
    styled = _in_style(subject, _type_of(subject, card, state), subjects)
    rest = body.strip() or (subject if styled.endswith("…") else "")
    return f"{styled}\n\n{rest}".strip()


def as_subject(text: str) -> str:
    return textwrap.shorten(text, _WIDTH, placeholder="…").removeprefix("…") or text[:_WIDTH]


def is_imperative(text: str) -> bool:
    words = _TYPE.sub("", text, count=1).lower().split()
    return len(words) > 1 and words[0] in _VERBS


def _asked(card: Card) -> str:
    """A name, or a lone goal that reads as an order. A report of a bug does not."""
    goal = re.split(r"(?<=\w)[.:;](?:\s|$)", " ".join(card.goals[0].split()))[0]
    is_fit = len(card.goals) == 1 and is_imperative(goal) and len(goal) <= _WIDTH - 10
    return card.title if len(card.name.split()) > 1 else goal * is_fit


def _done(card: Card, state: Snapshot) -> str:
    paths = [p for p in state.changes if not is_test(state, p)] or list(state.changes)
    changed = [
        (unit.qualified, not any(old.qualified == unit.qualified for old in before))
        for path in paths
        for before, lines in [(functions_in(state.base, path), state.changed_lines(path))]
        for unit in functions_in(state, path)
        if not lines.isdisjoint(number + 1 for number in unit.lines)
    ]
    files = listed(list(map(name_of, paths)), 2)
    if added := [name for name, is_new in changed if is_new and not name.startswith("_")]:
        return f"Add {listed(added, 2)} to {files}"
    verb = "Refactor" if card.kind == "refactor" else "Fix" if _is_a_bug(card) else "Update"
    return (
        f"{verb} {listed([n for n, _ in changed], 2)} in {files}" if changed else f"{verb} {files}"
    )


def _is_a_bug(card: Card) -> bool:
    signs = r"\b(fix|bug|crash|fail|wrong|broke|instead of|should|must|raises|throws)|error"
    return bool(card.tests or re.search(signs, card.wording, re.I))


def _type_of(subject: str, card: Card, state: Snapshot) -> str:
    code = [path for path in state.changes if not is_prose(path)]
    if all(is_test(state, path) for path in code):
        return "test" if code else "docs"
    if card.kind == "refactor":
        return "refactor"
    return "fix" if subject.lower().split()[0] not in _ADDS and _is_a_bug(card) else "feat"


def _in_style(subject: str, kind: str, subjects: Sequence[str]) -> str:
    def usually(holds: Callable[[str], object]) -> bool:
        return 2 * sum(bool(holds(one)) for one in subjects) > len(subjects)

    def bare(text: str) -> str:
        return text[found.end() :] if (found := _TYPE.match(text)) else text

    given, words = _TYPE.match(subject), bare(subject).rstrip(".")
    if re.match(r"[A-Za-z][a-z]*( |$)", words) and (is_imperative(words) or given):
        is_lower = usually(lambda one: bare(one)[:1].islower())
        words = (str.lower if is_lower else str.upper)(words[0]) + words[1:]
    is_typed = usually(_TYPE.match) or (given and not subjects)
    prefix = (given[0] if given else f"{kind}: ") if is_typed else ""
    return as_subject(prefix + words + "." * usually(lambda one: one.endswith(".")))
