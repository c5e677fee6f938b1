"""What a request asks for, read once."""

from dataclasses import dataclass

from ratchet.contracts.card import Card
from ratchet.contracts.runs import RunRequest
from ratchet.git.patches import decode_patch
from ratchet_builder.run.follow_up import asked_since
from ratchet_workspace.artifacts.read import PastRun
from ratchet_workspace.artifacts.write import Artifacts


@dataclass(frozen=True)
class Write:
    """A patch for the card, going on from an earlier one if there is any."""

    earlier: bytes
    asked_since: tuple[str, ...] = ()  # What the card has gained since that was written.
    message: str = ""  # What was said of it.


@dataclass(frozen=True)
class Rebase:
    """Another base's patch, carried to this one."""

    patch: bytes


@dataclass(frozen=True)
class Verify:
    """Someone's patch, passed to the judge as it is."""

    patch: bytes


Intent = Write | Rebase | Verify


def intent_of(request: RunRequest, card: Card, artifacts: Artifacts) -> Intent:
    """A run that was resumed goes on from its own patch, and a replay from the recorded one."""
    if request.patch_base64 is not None:
        return (Rebase if request.rebases else Verify)(decode_patch(request.patch_base64))
    if request.replay:
        return Write(decode_patch(request.replay.start_base64), request.replay.asked_since)
    if not (patch := artifacts.patch() or artifacts.patch(request.continues)):
        return Write(b"")
    runs = artifacts.folder.parent
    report = PastRun(runs / request.continues).report if request.continues else None
    return Write(patch, asked_since(card, patch, runs), report.commit_message if report else "")
