"""What practice came to, in words."""

from pathlib import PurePath

from ratchet.contracts.practice import Session
from ratchet.text import counted


def of_session(session: Session) -> str:
    name, usage = PurePath(session.repo).name, session.usage
    ending = session.error.message if session.error else session.ending
    if not (session.made or session.tried):
        return f"{name}: no practice. {ending}"
    cost = "" if usage.cost_usd is None else f", ${usage.cost_usd:.2f}"
    return (
        f"{name}: made {counted(session.made, 'task')}, and held out {session.held_out}. "
        f"{session.author} solved {session.solved} of {session.tried} "
        f"({counted(usage.model_calls, 'call')}{cost}, {session.seconds:,.0f} s). {ending}"
    )
