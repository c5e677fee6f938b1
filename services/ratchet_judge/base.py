"""The judge's own copy of a base. Nothing in it comes from whoever wrote the patch."""

from dataclasses import dataclass
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.service.progress import Progress
from ratchet_gates.inspection import Gates
from ratchet_workspace.checkout import Workspace, workspace_for
from ratchet_workspace.task import Task


@dataclass(frozen=True)
class Base:
    """A commit's files, with its baseline measured."""

    workspace: Workspace
    gates: Gates


async def copy_base(task: Task, folder: Path, progress: Progress) -> Workspace:
    workspace = await off_loop(workspace_for, task, folder)
    for note in (*task.notes, *workspace.notes):
        await progress.note(note)
    return workspace
