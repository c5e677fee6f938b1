"""The judge's own copy of a base. Nothing in it comes from whoever wrote the patch."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import httpx

from ratchet.concurrency import off_loop
from ratchet.errors import InputError
from ratchet.service.progress import Progress
from ratchet_gates.dependencies import objection_to_installing
from ratchet_gates.inspection import Gates
from ratchet_gates.open_gates import is_refused_unseen, open_bare_gates, open_gates
from ratchet_gates.security_scan import screen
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
    task: Task,
    folder: Path,
    progress: Progress,
    security: httpx.AsyncClient,
    excused: Collection[str],
    patch: bytes = b"",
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
    if task.declared:
        await _screen_own(task, await open_bare_gates(task, workspace, folder, progress), security)
    return Base(workspace, await open_gates(task, workspace, folder, progress, excused)), state


async def _screen_own(task: Task, gates: Gates, security: httpx.AsyncClient) -> None:
    """A pull request's dependencies are installed only once the security gate has seen them."""
    head = gates.baseline.base
    theirs = head.updated({path: task.trusted_config.get(path) for path in task.declared})
    scan = await screen(security, gates, head, theirs)
    if objection := objection_to_installing(theirs, scan):
        found = [f.message for f in scan.findings if f.package and f.level == "error"]
        why = " ".join((f"{objection}.", *found[:3]))
        raise InputError(f"The pull request's dependencies were not installed: {why}")
