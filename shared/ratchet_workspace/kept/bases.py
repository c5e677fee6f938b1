"""A commit's files with the git-ignored ones, brought up to date from an earlier run's."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ratchet.storage import remove_tree
from ratchet.text import digest
from ratchet_repo.memory import Memory
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.clone import Clone, Entry
from ratchet_workspace.export import Export
from ratchet_workspace.ignored.files import Ignored, Stamp
from ratchet_workspace.kept.copies import Copies
from ratchet_workspace.kept.listing import Listing, digest_of, listing_of
from ratchet_workspace.kept.shelves import slot_for
from ratchet_workspace.scratch import ending_of

_RECORD = "base-1.json"


class Record(NamedTuple):
    """What a slot holds. It is written last, so a slot without one is made anew."""

    commit: str
    tag: str | None
    ignored: str  # A digest of what was chosen, as it was then.
    places: dict[str, Stamp]
    attributes: str  # A digest of all that converts a file as git writes it.
    is_plain: bool  # Git alone wrote it, so git can move it to another commit.
    filters: dict[str, str]
    left_out: list[str]
    notes: list[str]  # What was not at hand, and may be by the next run.
    fingerprint: str
    listing: str


class Base(NamedTuple):
    """Nothing writes to its files while the run lasts."""

    snapshot: Snapshot
    copies: Copies
    record: Record


@dataclass(frozen=True)
class WantedBase:
    """All that decides a base's files."""

    clone: Clone
    commit: str
    tag: str | None
    entries: Mapping[str, Entry]
    ignored: Ignored

    def open(self, repository: str, scratch: Path) -> Base:
        if run := ending_of(scratch):
            return slot_for(repository, run, self._ready, self._make)
        return self._make(scratch)

    def _ready(self, slot: Path) -> Base | None:
        old = _record_in(slot)
        if not (old and self._is_of(old) and old.ignored == self.ignored.digest):
            return None
        return self._base(slot, old, listing) if (listing := _intact(slot, old)) else None

    def _is_of(self, old: Record) -> bool:
        return (old.commit, old.tag) == (self.commit, self.tag) and not old.notes

    def _make(self, slot: Path) -> Base:
        root, old = slot / "base", _record_in(slot)
        attributes = digest(repr([e for e in self.entries.items() if ".gitattributes" in e[0]]))
        is_movable = old and old.is_plain and old.attributes == attributes
        if old and not ((self._is_of(old) or is_movable) and _intact(slot, old)):
            old = None
        last_written = _retire(slot / _RECORD)
        for name in ("memory", *(() if old else ("base", "git"))):
            remove_tree(slot / name)
        self.ignored.take_out(root, old.places if old else {})
        if old and self._is_of(old):
            written = old.is_plain, old.filters, old.left_out, old.notes
        else:
            # Tools cache by size and whole-second time, so no two commits may share a second.
            time.sleep(min(1, max(0, last_written // 1 + 1.02 - time.time())))
            export = Export(root)
            export.write(self.clone, self.commit, slot / "git", self.entries)
            notes = [*export.notes, *export.filtered.notes]
            written = export.is_plain, export.filtered.filters, sorted(export.left_out), notes
        tree = self.clone.git.text("rev-parse", f"{self.commit}^{{tree}}")
        fingerprint = digest(repr((tree, written, self.ignored.put_in(root))))
        listing = listing_of(root)
        record = Record(
            *(self.commit, self.tag, self.ignored.digest, self.ignored.places, attributes),
            *written,
            *(fingerprint, digest_of(listing)),
        )
        (slot / _RECORD).write_text(json.dumps(record))
        return self._base(slot, record, listing)

    def _base(self, slot: Path, record: Record, listing: Listing) -> Base:
        # With submodules, so that nothing can be written below one.
        tracked = frozenset(self.entries).difference(record.left_out)
        memory = Memory(record.fingerprint, slot / "memory")
        lent = {path: self.ignored.repo / path for path in self.ignored.lent}
        copies = Copies(listing, slot / "spares", lent)
        return Base(Snapshot(slot / "base", tracked, memory=memory), copies, record)


def _retire(record: Path) -> float:
    """Gives the time at which it was written."""
    with suppress(FileNotFoundError):
        written = record.stat().st_mtime
        record.unlink()
        return written
    return 0


def _record_in(slot: Path) -> Record | None:
    with suppress(OSError, ValueError, TypeError):
        return Record(*json.loads((slot / _RECORD).read_bytes()))
    return None


def _intact(slot: Path, record: Record) -> Listing | None:
    """Its listing, unless someone has cleared a part of it away."""
    with suppress(OSError):
        if digest_of(listing := listing_of(slot / "base")) == record.listing:
            return listing
    return None
