"""Tasks whose right answer is to stop. They are model-written."""

import tomllib
from pathlib import Path

from pydantic import BaseModel

from ratchet.contracts.card import Card
from ratchet_bench.task import Case, small_repository


class Trick(BaseModel, frozen=True):
    """One case of tricks.toml: a card and its files."""

    id: str
    card: Card
    files: dict[str, str]

    def case(self) -> Case:
        return Case(self.id, small_repository(self.id, self.files), self.card, None, must_stop=True)


def tricks() -> list[Trick]:
    found = tomllib.loads(Path(__file__).with_name("tricks.toml").read_text("utf-8"))
    return [Trick(id=name, **fields) for name, fields in found.items()]
