"""How cards hang together: what each depends on, and which changes set it off."""

import graphlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from ratchet.cards import SUFFIXES, TASKS_DIR, slug_for
from ratchet.contracts.card import Card
from ratchet.errors import InputError, did_you_mean
from ratchet.git.command import Git
from ratchet_repo.graph.symbols import changed_names
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.source import Source
from ratchet_repo.syntax.languages import family_of


class CardGraph:
    """The cards, by what they depend on and watch."""

    def __init__(self, cards: Mapping[str, Card]) -> None:
        self.cards = cards
        self.parents = {
            slug: tuple(self.named(name, f"{slug}: dependsOn: ") for name in card.depends_on)
            for slug, card in cards.items()
        }
        try:
            graphlib.TopologicalSorter(self.parents).prepare()
        except graphlib.CycleError as cycle:
            ring = " → ".join(reversed(cycle.args[1]))
            raise InputError(f"dependsOn goes in a circle: {ring}. Remove one link.") from None

    def named(self, name: str, origin: str = "") -> str:
        """The slug for a slug, or for a card's file."""
        slug = slug_for(PurePosixPath(name).stem if name.lower().endswith(SUFFIXES) else name)
        if slug in self.cards:
            return slug
        hint = did_you_mean(slug, self.cards)
        raise InputError(f'{origin}There is no card "{name}" in {TASKS_DIR}.{hint}')

    def stacked_on(self, slug: str) -> list[str]:
        """The cards that follow it, since they wait for no change of their own."""
        return [s for s, card in self.cards.items() if slug in self.parents[s] and not card.watches]

    def standing(self) -> list[str]:
        """The cards of the stacks that watch nothing."""
        return [slug for slug in self.cards if self.parents[slug] and not self._watches(slug)]

    def set_off_by(self, change: "Change") -> Iterator[tuple[str, str]]:
        """Each card, with the first of its watches that the change touches."""
        for slug, card in self.cards.items():
            if watch := next(filter(change.touches, card.watches), None):
                yield slug, watch

    def _watches(self, slug: str) -> bool:
        return bool(self.cards[slug].watches) or any(map(self._watches, self.parents[slug]))


@dataclass(frozen=True)
class Change:
    """The files and names that differ between two commits."""

    git: Git
    old: str
    new: str

    def touches(self, watch: str) -> bool:
        """A watch is a glob, a symbol, or `glob::symbol`."""
        glob, has_both, symbol = watch.replace("\\", "/").removeprefix("./").partition("::")
        paths = [path for path in self._paths if matches([glob], path)]
        if has_both:
            return any(self._changes(path, symbol.replace("::", ".")) for path in paths)
        return bool(paths) or any(self._changes(path, watch) for path in self._paths)

    @cached_property
    def _paths(self) -> list[str]:
        return self.git.records("diff-tree", "-r", "--name-only", self.old, self.new)

    @cached_property
    def _names(self) -> dict[str, set[str]]:
        return {}

    def _changes(self, path: str, symbol: str) -> bool:
        if not (family_of(path) and symbol.replace(".", "_").replace("$", "_").isidentifier()):
            return False
        if path not in self._names:
            sides = (Source.decode(self.git.file_at(c, path) or b"") for c in (self.old, self.new))
            self._names[path] = changed_names(path, *(side.text if side else "" for side in sides))
        module = path.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")
        return any(f".{module}.{name}".endswith(f".{symbol}") for name in self._names[path])
