"""Makes a commit of a patch, without touching a working tree or an index."""

from collections.abc import Mapping

from ratchet.contracts.card import Card
from ratchet.contracts.pushes import RUN_TRAILER
from ratchet.git.command import Git, GitError
from ratchet.git.patches import commit_tree, tree_with
from ratchet.text import printable
from ratchet_workspace.commit_message import as_subject
from ratchet_workspace.task import Task


def commit_to_branch(task: Task, patch: bytes, run_id: str, said: str) -> str:
    git = Git(task.repo)
    commit = commit_patch(
        git, task.commit, patch, message_for(task.card, {RUN_TRAILER: run_id}, said)
    )
    branch = f"agent/{task.slug}"
    try:
        git.raw("update-ref", f"refs/heads/{branch}", commit, "")  # Only if it does not exist.
    except GitError:
        branch = f"{branch}-{run_id}"
        git.raw("update-ref", f"refs/heads/{branch}", commit, "")
    return branch


def commit_patch(git: Git, parent: str, patch: bytes, message: str) -> str:
    return commit_tree(git, parent, tree_with(git, parent, patch), message)


def message_for(card: Card, trailers: Mapping[str, str], said: str = "") -> str:
    """`said` is the report's word on what the patch does. Without a body, the goals say why."""
    subject, _, body = (said or as_subject(card.title)).partition("\n\n")
    goals = "\n".join(f"- {goal}" for goal in card.goals)
    ending = "\n".join(f"{key}: {' '.join(value.split())}" for key, value in trailers.items())
    return printable(f"{subject}\n\n{body or goals}\n\n{ending}\n")
