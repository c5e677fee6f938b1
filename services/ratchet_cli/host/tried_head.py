"""Tries each package's recipe on HEAD, with no patch and no model."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from ratchet.contracts.card import Card
from ratchet.git.command import head_commit
from ratchet.settings.load import Settings
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.install import Installer
from ratchet_gates.baseline.measure import Baseline
from ratchet_gates.open_gates import open_baseline
from ratchet_sandbox.selection import open_sandbox
from ratchet_workspace.checkout import Workspace, open_workspace
from ratchet_workspace.scratch import scratch_folder


@asynccontextmanager
async def tried_head(
    root: Path, settings: Settings, afresh: bool = False
) -> AsyncIterator[tuple[Workspace, Baseline]]:
    """The base's files can be read until the block ends."""
    async with scratch_folder("doctor") as folder:
        workspace = open_workspace(root, head_commit(root), folder, True, settings)
        sandbox = await open_sandbox(settings)
        executor = Executor(sandbox, settings, root, folder, {}, workspace.copies)
        installer = Installer(executor, workspace.base, announce, afresh=afresh)
        card = Card(goals=("None.",))
        yield workspace, await open_baseline(installer, workspace.base, card, is_needed=False)


async def announce(text: str) -> None:
    print(text, file=sys.stderr)
