"""When a pull request's review or security check is to be made again."""

from ratchet_dispatch.outbound.pulls import Pull
from ratchet_dispatch.tickets.ticket import Ticket

DORMANT_SECONDS = 14 * 86_400  # A new installation does not comment on every old pull request.


def is_news(pull: Pull, last: Ticket | None, now: float) -> bool:
    """Whether it has opened or moved. An event can come twice, or after a later one."""
    if pull.updated_at.timestamp() < now - DORMANT_SECONDS:
        return False
    if last is None:
        return True
    has_moved = (pull.head, pull.target_branch) != (last.pull.head, last.pull.target_branch)
    return has_moved and pull.updated_at >= last.pull.updated_at
