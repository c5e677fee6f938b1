"""Ends the author's turn, with its word on what the patch does."""

from ratchet_builder.tools.desk import Desk
from ratchet_builder.tools.protocol import Tool, ToolFailed
from ratchet_gates.limits.card import breaches


class Submit(Tool, frozen=True):
    """Hand in the patch, with a commit message for all of it. Put it last among your final
    calls: it is held back if one of them fails.
    """

    name = "submit"
    message: str

    async def use(self, desk: Desk) -> str:
        gates = desk.bare_gates
        if problems := breaches(gates.card, gates.baseline, desk.state):
            raise ToolFailed(f"Not handed in. Undo this first: {'; '.join(problems)}")
        return "Handed in."
