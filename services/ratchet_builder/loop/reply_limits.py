"""What any author's patch must keep to, before it is worth the judge's time."""

from dataclasses import dataclass
from functools import partial

from ratchet_builder.edits.forms import BadReply
from ratchet_gates.inspection import Gates
from ratchet_gates.limits.card import breaches
from ratchet_gates.schemas.conformity import is_contract
from ratchet_gates.testing.split import is_only_tests
from ratchet_repo.projects.changes import is_lock
from ratchet_repo.snapshot import Snapshot


@dataclass(frozen=True)
class ReplyLimits:
    """The card's limits, and those of the stage that the run has reached."""

    gates: Gates
    wants_code: bool = False  # Tests alone do not do the task.
    contracts: Snapshot | None = None  # A state whose contracts may not change any more.
    outgrown: Snapshot | None = None  # An earlier patch, since which the card has asked for more.

    def require(self, parent: Snapshot, state: Snapshot, attempt: int) -> None:
        gates, is_test = self.gates, self.gates.baseline.is_test
        if not state.changes or state == self.outgrown:
            raise BadReply("The edit changes nothing. The code must differ from what was shown.")
        if problems := breaches(gates.card, gates.baseline, state):
            raise BadReply("; ".join(problems))
        if fixed := self.contracts:
            for path in filter(partial(is_contract, state), {*state.changes, *fixed.changes}):
                if state.read(path) != fixed.read(path) and not is_test(path):
                    raise BadReply(f"The contracts are fixed. Make the code conform to {path}.")
        cap = gates.executor.settings.max_fix_lines
        if attempt > 2 and parent.changes and (size := _size(state, parent)) > cap:
            raise BadReply(
                f"The fix changes {size} lines; the cap is {cap}. Adjust, do not rewrite."
            )
        if self.wants_code and self.is_only_tests(state):
            raise BadReply("The patch holds only tests. Change the code, so that it does the task.")

    def is_only_tests(self, state: Snapshot) -> bool:
        fixed = self.contracts.changes if self.contracts else {}
        return is_only_tests(
            state.only(lambda path: path not in fixed), self.gates.baseline.is_test
        )


def _size(state: Snapshot, parent: Snapshot) -> int:
    ours, theirs = (side.only(lambda path: not is_lock(path)) for side in (state, parent))
    return ours.distance(theirs)
