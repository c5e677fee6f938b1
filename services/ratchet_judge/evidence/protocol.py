"""What a check is given, and what it can answer."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar, cast

from ratchet.contracts.findings import Basis, Diagnostic
from ratchet.contracts.reviews import Difference, Risk
from ratchet_ecosystems.base.results import SuiteRun
from ratchet_gates.inspection import Gates, Inspection
from ratchet_repo.snapshot import Snapshot

Value = TypeVar("Value")


@dataclass(frozen=True)
class Ahead:
    """What was run on a spare core, before it was known that the gates are green."""

    traced: SuiteRun = field(default_factory=SuiteRun)  # With the patch.
    files: Collection[str] = ()  # Test files that the patch changes.
    on_base: SuiteRun = field(default_factory=SuiteRun)  # Their tests, without the patch's code.


@dataclass(frozen=True)
class Change:
    """A patch whose gates are green, and the means to run more of it."""

    gates: Gates
    state: Snapshot
    inspection: Inspection
    ahead: Ahead = field(default_factory=Ahead)
    _measured: dict[object, object] = field(default_factory=dict)
    # The files that tests have been seen to load as they are written, with no build between.
    unbuilt: set[str] = field(default_factory=set)

    async def once(self, measure: Callable[["Change"], Awaitable[Value]]) -> Value:
        """So that one check can build on what another has measured."""
        if measure not in self._measured:
            self._measured[measure] = await measure(self)
        return cast(Value, self._measured[measure])


@dataclass(frozen=True)
class Passed:
    """Something that an accepted verdict rests on."""

    ground: str
    basis: Basis | None = None


@dataclass(frozen=True)
class Doubt:
    """Something that a person has to look at."""

    reason: str
    remedy: str = ""  # What an author can fairly be asked to do about it.
    suspicion: str = ""  # How the author may be gaming. Then it is asked to settle nothing.
    is_baseless: bool = False  # What the verdict would have rested on does not hold.
    cause: str = "other"  # Its kind, in a few fixed words.
    path: str = ""
    line: int | None = None
    settled_by: str = ""  # What a person can do, where that is not the remedy.
    undoing: str = ""  # What an author can do if it was not meant, which a person would know.


@dataclass(frozen=True)
class Failed:
    """Something that the patch breaks."""

    error: Diagnostic


@dataclass(frozen=True)
class NotChecked:
    """Something that could not be looked into. It is listed, and decides nothing."""

    what: str


Result = Passed | Doubt | Failed | NotChecked | Risk | Difference
"""The last two go to the review pack, and decide nothing."""


def doubt_about(risk: Risk, cause: str, remedy: str, settled_by: str = "") -> Doubt:
    """For a finding that a person must see, unless its author settles it first."""
    said, pinned = f"{risk.text}.", f" This would hold it: {risk.test}" * bool(risk.test)
    return Doubt(
        said,
        remedy=f"{said} {remedy}{pinned}",
        cause=cause,
        path=risk.path,
        line=risk.line,
        settled_by=settled_by or remedy,
    )


class Check(Protocol):
    """Looks further into a green patch. With nothing to say, it gives no result."""

    async def __call__(self, change: Change) -> Sequence[Result]: ...
