"""Holds a request to the limits that its parts have in files.

It is no part of the contracts, which must also read what was stored before a limit was set.
"""

from pydantic import BaseModel

from ratchet.cards import require_as_in_a_file
from ratchet.contracts.card import Card
from ratchet.contracts.recordings import Recording
from ratchet.git.patches import decode_patch
from ratchet.settings.load import Settings
from ratchet.validation import validate


def require_within_limits(part: object) -> None:
    """Every card, patch and table of settings, wherever in the request it is."""
    if isinstance(part, Card):
        require_as_in_a_file(part)
    elif isinstance(part, Recording):  # Its settings are those of the release that made it.
        decode_patch(part.start_base64)
    elif isinstance(part, tuple):
        for item in part:
            require_within_limits(item)
    elif isinstance(part, BaseModel):
        for name, value in part:
            if name == "patch_base64" and value:
                decode_patch(value)
            elif name == "settings" and value:
                validate(Settings, value, lambda _: "settings", "setting")
            else:
                require_within_limits(value)
