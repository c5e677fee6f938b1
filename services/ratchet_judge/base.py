"""The judge's own copy of a base. Nothing in it comes from whoever wrote the patch."""

from dataclasses import dataclass
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.service.progress import Progress
from ratchet_gates.inspection import Gates
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.checkout import Workspace, workspace_for
from ratchet_workspace.task import Task


@dataclass(frozen=True)
class Base:
    """A commit's files, with its baseline measured."""

    workspace: Workspace
    gates: Gates


async def copy_base(
    task: Task, folder: Path, progress: Progress, patch: bytes = b""
) -> tuple[Workspace, Snapshot]:
    """With the state that the patch leads to."""
    workspace = await off_loop(workspace_for, task, folder)
    state = await off_loop(workspace.patched, patch) if patch else workspace.base
    for note in (*task.notes, *workspace.notes_beside(state)):
        await progress.note(note)
    return workspace, state
