"""Sets up a workspace's gates: the sandbox, the repository's tools and the baseline."""

from dataclasses import replace
from pathlib import Path

from ratchet.service.progress import Progress
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.registry import equip
from ratchet_gates.baseline.measure import measure_baseline
from ratchet_gates.inspection import Gates
from ratchet_sandbox.selection import open_sandbox
from ratchet_workspace.checkout import Workspace
from ratchet_workspace.task import Task


async def open_gates(task: Task, workspace: Workspace, folder: Path, progress: Progress) -> Gates:
    sandbox = await open_sandbox(task.settings, progress.stage)
    executor = Executor(sandbox, task.settings, task.repo, folder, task.trusted_config)
    environments = await equip(
        Installer(executor, executor.configured(workspace.base), progress.stage)
    )
    await progress.stage("Measuring the baseline")
    baseline = await measure_baseline(executor, environments, workspace.base, task.card)
    if excused := frozenset(task.request.excused):
        baseline = replace(baseline, tests=baseline.tests.keeping(lambda r: r.id not in excused))
    return Gates(executor, baseline, task.card, excused=excused)
