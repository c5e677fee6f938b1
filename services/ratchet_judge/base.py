"""The judge's own copy of a base. Nothing in it comes from whoever wrote the patch."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.service.progress import Progress
from ratchet_gates.inspection import Gates
from ratchet_gates.open_gates import is_refused_unseen, open_bare_gates, open_gates
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.checkout import Workspace, workspace_for
from ratchet_workspace.task import Task


@dataclass(frozen=True)
class Base:
    """A commit's files, with its baseline."""

    workspace: Workspace
    gates: Gates
    is_measured: bool = True  # Not for a patch that its diff alone refuses.


async def open_base(
    task: Task, folder: Path, progress: Progress, excused: Collection[str], patch: bytes = b""
) -> tuple[Base, Snapshot]:
    """With the state that the patch leads to."""
    workspace = await off_loop(workspace_for, task, folder)
    state = await off_loop(workspace.patched, patch) if patch else workspace.base
    for note in (*task.notes, *workspace.notes_beside(state)):
        await progress.note(note)
    if await off_loop(is_refused_unseen, task.card, state):
        return Base(
            workspace, await open_bare_gates(task, workspace, folder, progress), False
        ), state
    return Base(workspace, await open_gates(task, workspace, folder, progress, excused)), state
