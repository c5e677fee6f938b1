"""The labels by which writers give orders."""

from typing import Literal

from ratchet.contracts import Contract

Action = Literal["run", "fix", "approve", "check", "review", "clear"]
_MEANINGS: dict[Action, str] = {
    "run": "Ratchet works on this issue or pull request",
    "fix": "Ratchet continues from its last attempt",
    "approve": "Ratchet pushes its newest patch",
    "check": "Ratchet runs the security check again",
    "review": "Ratchet reviews this commit, even if it comes from a fork",
    "clear": "A writer has looked at what Ratchet's review of this commit names",
}
LABELS: dict[str, Action] = {f"agent:{action}": action for action in _MEANINGS}
LABEL_MEANINGS = {label: _MEANINGS[action] for label, action in LABELS.items()}


class Label(Contract):
    """GitHub takes a label off by its name, and Gitea by its id."""

    name: str
    id: int | None = None
