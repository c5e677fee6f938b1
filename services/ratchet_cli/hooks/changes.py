"""What in a checkout is the agent's own work of this turn."""

import re

from ratchet.errors import EnvironmentFault
from ratchet.git.command import Git, head_commit
from ratchet.git.patches import holds, patch_between, tree_if_it_fits
from ratchet_cli.hooks.turns import Turn
from ratchet_repo.file_names import is_prose
from ratchet_workspace.work import commit_of

_ASKS_TO_UNDO = re.compile(r"(?i)\b(undo|revert|roll\w* back|restore|discard|go back)\b")


def differs_in_code(git: Git, old: str, new: str) -> bool:
    """Prose among tests is what they expect."""
    changed = git.records("diff-tree", "-r", "--name-only", old, new)
    return any(not is_prose(path) or re.search("(?i)test|fixture|snap", path) for path in changed)


def is_an_undoing(git: Git, turn: Turn, tree: str) -> bool:
    """It was asked for, and the code is as it was at HEAD or at an earlier prompt."""
    earlier = (turn.head, *turn.earlier_trees) if _ASKS_TO_UNDO.search(turn.prompts[0]) else ()
    return not all(differs_in_code(git, old, tree) for old in earlier)


def follow_head(git: Git, turn: Turn, tree: str) -> None:
    """After a pull or a switch of branches, the base is what came, with the user's edits."""
    if (head := head_commit(git.cwd)) == turn.head:
        return
    times = git.text("rev-list", "--timestamp", f"{turn.head}..{head}").split()[::2]
    if min(map(int, times), default=-1) >= int(turn.began):  # All are the agent's own.
        return
    line = git.text("log", "--first-parent", "-1000", "--no-show-signature", "--format=%H %at %P")
    commits = [entry.split() for entry in line.splitlines()]
    came = next(
        (c for c, at, *parents in commits if int(at) < int(turn.began) or parents[1:]), head
    )
    carried: str | None = git.text("rev-parse", f"{came}^{{tree}}")
    if edits := patch_between(git, turn.head, turn.base):
        carried = tree_if_it_fits(git, came, edits) if holds(git, tree, edits) else None
    if carried is None:
        raise EnvironmentFault(
            "The checkout moved to other commits. Run `agent verify --base REV`."
        )
    turn.head, turn.base, turn.tree = came, commit_of(git.cwd, came, carried), carried
