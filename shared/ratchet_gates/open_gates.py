"""Sets up a workspace's gates: the sandbox, the repository's tools and the baseline."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.contracts.verifications import BaselineResult
from ratchet.service.progress import Progress
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.registry import equip
from ratchet_gates.baseline.measure import measure_baseline
from ratchet_gates.baseline.store import restore_caches
from ratchet_gates.inspection import Gates
from ratchet_gates.serialization import load_baseline
from ratchet_sandbox.selection import open_sandbox
from ratchet_workspace.checkout import Workspace
from ratchet_workspace.task import Task


async def open_gates(
    task: Task,
    workspace: Workspace,
    folder: Path,
    progress: Progress,
    excused: Collection[str] = (),
) -> Gates:
    executor, environments = await _equip(task, workspace, folder, progress)
    await progress.stage("Measuring the baseline")
    baseline = await measure_baseline(executor, environments, workspace.base, task.card)
    if excused := frozenset(excused):
        baseline = replace(baseline, tests=baseline.tests.keeping(lambda r: r.id not in excused))
    return Gates(executor, baseline, task.card, excused=excused)


async def open_measured_gates(
    task: Task,
    workspace: Workspace,
    folder: Path,
    progress: Progress,
    measured: BaselineResult,
    excused: Collection[str],
) -> Gates:
    """On a baseline that the judge has measured, with tool caches of their own."""
    failed = [(p.folder, p.language) for p in measured.packages if p.fault and not p.diagnostics]
    executor, environments = await _equip(task, workspace, folder, progress, failed)
    await off_loop(restore_caches, executor)
    baseline = load_baseline(measured, workspace.base, environments)
    return Gates(executor, baseline, task.card, excused=frozenset(excused))


async def _equip(
    task: Task,
    workspace: Workspace,
    folder: Path,
    progress: Progress,
    failed: Collection[tuple[str, str]] = (),
) -> tuple[Executor, list[Environment]]:
    sandbox = await open_sandbox(task.settings, progress.stage)
    executor = Executor(sandbox, task.settings, task.repo, folder, task.trusted_config)
    installer = Installer(executor, executor.configured(workspace.base), progress.stage)
    return executor, await equip(installer, failed)
