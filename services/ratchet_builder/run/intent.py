"""What a request asks for, read once."""

from dataclasses import dataclass

from ratchet.contracts.runs import RunRequest
from ratchet.git.patches import decode_patch
from ratchet_workspace.artifacts.write import Artifacts


@dataclass(frozen=True)
class Write:
    """A patch for the card, going on from an earlier one if there is any."""

    earlier: bytes


@dataclass(frozen=True)
class Rebase:
    """Another base's patch, carried to this one."""

    patch: bytes


@dataclass(frozen=True)
class Verify:
    """Someone's patch, passed to the judge as it is."""

    patch: bytes


Intent = Write | Rebase | Verify


def intent_of(request: RunRequest, artifacts: Artifacts) -> Intent:
    """A run that was resumed goes on from its own patch, and a replay from the recorded one."""
    if request.patch_base64 is not None:
        return (Rebase if request.rebases else Verify)(decode_patch(request.patch_base64))
    if request.replay:
        return Write(decode_patch(request.replay.start_base64))
    return Write(artifacts.patch() or artifacts.patch(request.continues))
