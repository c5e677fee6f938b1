"""Turns a task in plain words into a card."""

import re
import sys
from pathlib import Path

from ruamel.yaml import YAML

from ratchet.cards import slug_for
from ratchet.contracts.card import Card, Mantra
from ratchet.text import printable
from ratchet_repo.syntax.languages import LANGUAGES

_TEST_ID = re.compile("|".join(filter(None, (syntax.tests.id_pattern for syntax in LANGUAGES))))
_SLUG_WORDS = 6


def draft_card(words: str, root: Path, mantra: Mantra | None) -> tuple[Card, str]:
    """The words are the goal. Any test that they name and that exists must pass."""
    named = dict.fromkeys(_TEST_ID.findall(words))
    tests = [test for test in named if ".." not in test and (root / test.split("::")[0]).is_file()]
    card = Card(goals=(printable(words.strip()),), tests=tuple(tests), mantra=mantra)
    return card, slug_for(" ".join(re.findall(r"\w+", words.lower())[:_SLUG_WORDS]))


def show_card(card: Card, slug: str) -> None:
    print(f"Drafted the card {slug}:", file=sys.stderr)
    yaml = YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.dump(card.model_dump(mode="json", exclude_defaults=True), sys.stderr)
