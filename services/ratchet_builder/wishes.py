"""What a card asks for without a field to say so."""

import re
from pathlib import Path

from ratchet.contracts.card import Card
from ratchet.git.command import Git
from ratchet_ecosystems.base.results import file_of

_MEND = r"\b(fix|mend|resolve|clear|address|rid of|eliminate)\b[^.\n]{0,40}"
_CHECKS = {
    "types": r"type[- ]?check\w*|tsc|mypy|pyright|typescript|type|typing",
    "lint": r"lint\w*|eslint|ruff|flake8|biome",
}


def with_checks_to_mend(card: Card) -> Card:
    """As in "fix the type errors" or "make tsc pass". A test that the card names comes first."""
    goals = "\n".join(card.goals)
    asked = [
        gate
        for gate, tools in _CHECKS.items()
        if re.search(rf"(?i){_MEND}\b({tools})`? (error|warning|failure|finding)", goals)
        or re.search(rf"(?i)\b(make|get)\b[^.\n]{{0,20}}\b({tools})\b[^.\n]{{0,20}}\bpass", goals)
        or (gate == "types" and re.search(rf"{_MEND}\bTS\d{{4}}\b", goals, re.I))
    ]
    is_settled = card.mend or card.tests or not asked
    return card if is_settled else card.model_copy(update={"mend": tuple(asked)})


def names_uncommitted_tests(card: Card, root: Path) -> bool:
    files = [path for path in map(file_of, card.tests) if (root / path).is_file()]
    return bool(files and Git(root).text("status", "--porcelain", "--", *files))
