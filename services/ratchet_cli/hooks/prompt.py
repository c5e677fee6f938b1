"""The user has spoken: note what the files hold, and have their baseline measured."""

import subprocess
import sys
import time
from typing import IO

from ratchet.git.command import Git, head_commit
from ratchet_cli.hooks.changes import differs_in_code
from ratchet_cli.hooks.event import Event
from ratchet_cli.hooks.turns import FAULT, Turn, Turns, read, write
from ratchet_workspace.work import commit_of

_MOST_PROMPTS = 3
_MOST_TREES = 5
_FRESH_SECONDS = 6 * 3600


def on_prompt(event: Event) -> None:
    turns = Turns.of(event)
    with turns.lock(event.session):
        last = turns.turn(event.session)
        if last and last.last_return and last.last_return.partition("\n")[0] in event.prompt:
            return  # Some agents take what they were sent back with for a prompt.
        turns.file("turn", event.session).unlink(missing_ok=True)  # In case the rest fails.
        head = head_commit(turns.root)
        tree = turns.files_now(head)
        base = commit_of(turns.root, head, tree)
        turn = Turn(head, base, tree, turns.config_now(), [event.prompt], time.time())
        if last:
            _carry_over(Git(turns.root), last, turn)
        turns.keep(event.session, turn)
        turns.prune()
        if ask_for_baseline(turns, base):
            start_worker(turns, "measure", base)


def _carry_over(git: Git, last: Turn, turn: Turn) -> None:
    if not last.is_judged:
        turn.prompts = list(dict.fromkeys((*turn.prompts, *last.prompts)))[:_MOST_PROMPTS]
    turn.sent = [key for key in last.sent if key.startswith(FAULT)]
    turn.earlier_trees = list(dict.fromkeys((last.tree, *last.earlier_trees)))[:_MOST_TREES]
    if last.is_sent_back or not last.has_stopped:
        is_changed = differs_in_code(git, last.tree, turn.tree)
        turn.follows_unjudged_work = last.follows_unjudged_work or is_changed


def ask_for_baseline(turns: Turns, base: str) -> bool:
    """It ends the measuring of any other. False if this one has been asked for already."""
    wanted, since = read(turns.file("wanted")) or ("", 0)
    if wanted == base and time.time() - since < _FRESH_SECONDS:
        return False
    write(turns.file("wanted"), (base, time.time()))
    return True


def start_worker(
    turns: Turns, *arguments: str, errors: IO[bytes] | None = None
) -> subprocess.Popen[bytes]:
    """It holds none of the hook's streams, for whose end the agent waits."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "ratchet_cli.hooks.worker", *arguments],
        cwd=turns.root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=errors or subprocess.DEVNULL,
        start_new_session=True,
    )
