"""The disposable copies of one base, in which its tools run."""

import secrets
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ratchet.concurrency import off_loop
from ratchet_repo.paths import folders_above
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.kept.listing import Listing, beneath, listing_of
from ratchet_workspace.kept.replica import Replica


@dataclass(frozen=True)
class Copies:
    """Each starts as the base is, whatever was done in it before."""

    listing: Listing
    spares: Path
    lent: Mapping[str, Path] = field(default_factory=dict)  # Mounted read-only, by their places.

    @classmethod
    def of(cls, base: Snapshot, spares: Path) -> Self:
        return cls(listing_of(base.root), spares)

    @asynccontextmanager
    async def holding(self, state: Snapshot, scratch: Path, more: Listing) -> AsyncIterator[Path]:
        """With `more` wherever the base has nothing."""
        replica = Replica(scratch / secrets.token_hex(8), beneath(self.listing, more))
        try:
            await off_loop(replica.take, self.spares)
            await off_loop(state.write_changes, replica.files, state.changes)
            yield replica.files
        finally:
            await off_loop(replica.give_back, self.spares)

    def lent_to(self, state: Snapshot) -> dict[str, Path]:
        """No mount may hide a file of the patch's."""
        entered = {folder for path in state.changes for folder in folders_above(path)}
        places = (_around(*mount, state.changes, entered) for mount in self.lent.items())
        return {place: source for found in places for place, source in found}


def _around(
    place: str, source: Path, changed: Collection[str], entered: Collection[str]
) -> Iterator[tuple[str, Path]]:
    if source.is_symlink() or any(path in changed for path in (place, *folders_above(place))):
        return
    if place not in entered:
        yield place, source
    elif source.is_dir():
        for child in source.iterdir():
            yield from _around(f"{place}/{child.name}", child, changed, entered)
