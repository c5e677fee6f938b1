"""The agent says that it is done: judge its turn, and send it back or let it stop."""

import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

from ratchet.errors import EnvironmentFault, RatchetError
from ratchet.git.command import Git, head_commit
from ratchet.text import tail
from ratchet_cli.hooks import wording
from ratchet_cli.hooks.agents import AGENTS, Answer
from ratchet_cli.hooks.changes import differs_in_code, follow_head, is_an_undoing
from ratchet_cli.hooks.event import Event
from ratchet_cli.hooks.prompt import ask_for_baseline, start_worker
from ratchet_cli.hooks.turns import CONFIG, FAULT, Finding, Ruling, Turn, Turns

_SECONDS_TO_END = 15
_SETTINGS_CHANGED = Finding(
    "settings",
    f"{CONFIG} has changed. It sets how changes are judged, so this one was not.",
    "Put it back, unless that change was asked for.",
)


def on_stop(event: Event) -> Answer:
    turns = Turns.of(event)
    with turns.lock(event.session):  # An agent that reads two agents' files runs the hook twice.
        turn, answer = _turn_of(turns, event), Answer()
        if ruling := _ruling_on(turns, turn, event):
            shows_notices = AGENTS[event.agent].shows_notices and not event.is_copilots_cli
            is_alone = bool(turn.began) and not turns.has_company(event.session, turn)
            answer, turn.is_judged = _answer(turn, ruling, shows_notices, is_alone), True
        if turn.follows_unjudged_work and not answer.reason:
            answer = Answer(notice=f"{answer.notice}\n{wording.UNJUDGED_BEFORE}".strip())
        turn.has_stopped, turn.is_sent_back = True, bool(answer.reason)
        turns.keep(event.session, turn)
        return answer


def _turn_of(turns: Turns, event: Event) -> Turn:
    """If its prompt was not seen, all uncommitted work is taken for the agent's."""
    last = turns.turn(event.session)
    if last and (last.began or last.is_sent_back or event.follows_a_return):
        return last
    head = head_commit(turns.root)
    tree = Git(turns.root).text("rev-parse", f"{head}^{{tree}}")
    return Turn(
        head, head, tree, turns.config_now(), [event.prompt], sent=last.sent if last else []
    )


def _ruling_on(turns: Turns, turn: Turn, event: Event) -> Ruling | None:
    """None if the agent has changed no code."""
    git, tree = Git(turns.root), turns.files_now(turn.base)
    if not differs_in_code(git, turn.tree, tree) or is_an_undoing(git, turn, tree):
        return None
    try:
        follow_head(git, turn, tree)
        if not differs_in_code(git, turn.tree, tree):
            return None
        if turn.config != turns.config_now():
            return Ruling("needs_review", [_SETTINGS_CHANGED])
        if not (turns.ruling(turn, tree) or tree in turn.faults):
            turns.keep(event.session, turn)
            _judge(turns, turn, tree, event)
    except RatchetError as fault:
        turn.faults[tree] = str(fault)
    return turns.ruling(turn, tree) or _fault(turn.faults[tree])


def _fault(cause: str) -> Ruling:
    return Ruling("error", [Finding(FAULT + cause, cause, "")])


def _judge(turns: Turns, turn: Turn, tree: str, event: Event) -> None:
    """In a process of its own, so that no fault or hang of the judge's can be the hook's."""
    from ratchet.settings.load import load_settings

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # The user has pressed Escape.
    ask_for_baseline(turns, turn.base)
    with tempfile.TemporaryFile() as errors:
        worker = start_worker(turns, "judge", event.session, tree, event.agent, errors=errors)
        try:
            worker.wait(seconds := load_settings().hook_seconds)
        except subprocess.TimeoutExpired:
            raise EnvironmentFault(
                f"It took over hook_seconds, {seconds:g} s. Run `agent verify`, which has no limit."
            ) from None
        finally:
            worker.terminate()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(_SECONDS_TO_END)
            worker.kill()
        errors.seek(0)
        if not turns.ruling(turn, tree):
            said = tail(errors.read().decode(errors="replace"), 4)
            raise EnvironmentFault(said or f"The judge ended with status {worker.returncode}.")


def _answer(turn: Turn, ruling: Ruling, shows_notices: bool, is_alone: bool) -> Answer:
    """Where a notice cannot be shown, the agent is asked, once, to pass it on."""
    unsent = [one for one in ruling.findings if one.key not in turn.sent]
    to_mend, notice = [one for one in unsent if one.remedy], wording.notice(ruling)
    if turn.returns >= wording.MOST_RETURNS or not (to_mend or (unsent and not shows_notices)):
        return Answer(notice=notice)
    turn.returns += 1
    turn.sent += [one.key for one in to_mend or unsent]
    if to_mend:
        turn.last_return = wording.sent_back(to_mend, turn.returns, is_alone)
        return Answer(turn.last_return, wording.returned(to_mend))
    turn.last_return = wording.to_pass_on(notice)
    return Answer(turn.last_return, notice)
