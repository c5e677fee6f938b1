"""What a patcher is asked, and what it answers."""

import re
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from typing import Protocol

from ratchet.contracts.findings import Diagnostic
from ratchet_builder.repairs.scene import Scene, places_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of


@dataclass(frozen=True)
class Mend:
    """A repaired state, and the words that describe the repair."""

    state: Snapshot
    description: str
    needs_green: bool = False  # The likeliest reading, not the only one: fewer errors are no proof.


class Patcher(Protocol):
    """Notices one kind of error, and mends it with no model."""

    def notice(self, error: Diagnostic) -> Hashable | None:
        """None if the error is not for this patcher. Equal values stand for one fault.

        Every error of every attempt comes here, so this reads nothing but the error.
        """

    async def mend(self, scene: Scene, error: Diagnostic) -> Mend | None:
        """The one evident repair; None if there is none, or more than one."""


@dataclass(frozen=True)
class Complaint:
    """An error, and the parts of its message that a rule has picked out."""

    error: Diagnostic
    word: str = ""  # The name that was not found.
    owner: str = ""  # Where it was looked for.
    hint: str = ""  # What the tool offers in its place.


@dataclass(frozen=True)
class Rule:
    """A patcher that goes by the tools' wording. The groups are named as a complaint's fields."""

    families: tuple[str, ...]
    wordings: tuple[str, ...]
    repair: Callable[[Scene, Complaint], Awaitable[Mend | None]]

    def notice(self, error: Diagnostic) -> Hashable | None:
        places = places_of(error)
        is_ours = any(family_of(place.path) in self.families for place in places)
        complaint = self._read(error) if is_ours else None
        return complaint and (complaint.word, complaint.owner, places[0])

    async def mend(self, scene: Scene, error: Diagnostic) -> Mend | None:
        complaint = self._read(error)
        return await self.repair(scene, complaint) if complaint else None

    def _read(self, error: Diagnostic) -> Complaint | None:
        text = f"{error.rule}: {error.message}" if error.rule == "syntax" else error.message
        for wording in self.wordings:
            if found := re.search(wording, text, re.M):
                return Complaint(error, **found.groupdict(""))
        return None
