"""Turns a task in plain words into a card, and saves it."""

import re
import sys
from contextlib import suppress
from io import StringIO
from itertools import count
from pathlib import Path
from typing import Literal

from ruamel.yaml import YAML

from ratchet.cards import TASKS_DIR, find_card, load_card, slug_for
from ratchet.contracts.card import Card, Mantra
from ratchet.errors import EnvironmentFault, InputError
from ratchet.text import printable
from ratchet_repo.syntax.languages import LANGUAGES

_TEST_ID = re.compile("|".join(filter(None, (syntax.tests.id_pattern for syntax in LANGUAGES))))
_SLUG_WORDS = 6
_OPENING = r"(please,? +)?(\w+ly,? +)?"
_RESHAPES = re.compile(
    rf"{_OPENING}(refactor|extract|inline|simplify|deduplicate|tidy|clean up)\b", re.I
)
# Whether these alter what runs depends on what is renamed or replaced, so the judge works it out.
_EITHER = re.compile(
    rf"{_OPENING}(rename|move|split|merge|replace|switch|migrate|port|upgrade|bump|remove|delete)\b",
    re.I,
)


def draft_card(words: str, root: Path, mantra: Mantra | None) -> Card:
    """The words are the goal. Any test that they name and that exists must pass."""
    named = dict.fromkeys(_TEST_ID.findall(words))
    tests = [test for test in named if ".." not in test and (root / test.split("::")[0]).is_file()]
    goal = printable(words.strip())
    return Card(
        goals=(goal,),
        tests=tuple(tests),
        kind=_kind(goal),
        mantra=mantra,
        propose_test_changes=True,
    )


def _kind(goal: str) -> Literal["change", "refactor", "auto"]:
    if _RESHAPES.match(goal):
        return "auto" if re.search(r"\b(and|also) +(add|fix|make)\b", goal, re.I) else "refactor"
    return "auto" if _EITHER.match(goal) else "change"


def saved_card(card: Card, root: Path) -> tuple[Card, str]:
    """No card is overwritten. One with the same words is taken as the user has left it."""
    stem = slug_for(" ".join(re.findall(r"\w+", card.goals[0].lower())[:_SLUG_WORDS]))
    for slug in (f"{stem}-{n}" if n > 1 else stem for n in count(1)):
        if not any((root / TASKS_DIR).glob(f"{slug}.*")):
            break
        with suppress(InputError):
            if (earlier := load_card(path := find_card(slug, root))).goals[0] == card.goals[0]:
                print(f"Using the card {path.relative_to(root)}.", file=sys.stderr)
                return earlier, slug
    text, path = _as_yaml(card), root / TASKS_DIR / f"{slug}.yaml"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    except OSError as error:
        raise EnvironmentFault(f"Cannot write to {path.parent}: {error.strerror}.") from error
    print(f"Drafted the card {slug}, in {TASKS_DIR}:\n{text}", end="", file=sys.stderr)
    return card, slug


def _as_yaml(card: Card) -> str:
    yaml, text = YAML(), StringIO()
    yaml.indent(sequence=4, offset=2)
    yaml.dump(card.model_dump(mode="json", exclude_defaults=True) | {"kind": card.kind}, text)
    return text.getvalue()
