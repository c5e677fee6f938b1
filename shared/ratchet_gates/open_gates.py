"""Sets up a workspace's gates: the sandbox, the repository's tools and the baseline."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.verifications import BaselineResult
from ratchet.service.progress import Progress
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.results import SuiteRun
from ratchet_ecosystems.registry import equip
from ratchet_gates.advice.ask import ask_for_addition
from ratchet_gates.baseline.measure import Baseline, measure_baseline
from ratchet_gates.baseline.mend import Adviser, Mender
from ratchet_gates.baseline.recipes import kept_additions
from ratchet_gates.baseline.store import restore_caches
from ratchet_gates.dependencies import for_changes
from ratchet_gates.inspection import Gates
from ratchet_gates.limits.card import refusals
from ratchet_gates.serialization import load_additions, load_baseline
from ratchet_gates.syntax import data_errors
from ratchet_repo.snapshot import Snapshot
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
    installer, model = await _installer(task, workspace, folder, progress), task.settings.reviewer
    adviser = partial(ask_for_addition, model, progress) if model else None
    baseline = await open_baseline(installer, workspace.base, task.card, adviser)
    if excused := frozenset(excused):
        baseline = replace(baseline, tests=baseline.tests.keeping(lambda r: r.id not in excused))
    return Gates(installer.executor, baseline, task.card, excused=excused, installer=installer)


async def open_bare_gates(
    task: Task, workspace: Workspace, folder: Path, progress: Progress
) -> Gates:
    """With nothing installed or measured, for a patch that its diff alone refuses."""
    installer = await _installer(task, workspace, folder, progress)
    unmeasured = ["the project's own tools: the patch was refused before they ran"]
    baseline = Baseline(workspace.base, [], [], SuiteRun(), frozenset(), unmeasured)
    return Gates(installer.executor, baseline, task.card)


def is_refused_unseen(card: Card, state: Snapshot) -> bool:
    """Until the baseline is known, any file may be a test if its path says so."""
    refused = refusals(card, lambda path: bool(re.search("test|spec", path, re.I)), state)
    return bool(refused) or any(data_errors(state))


async def open_baseline(
    installer: Installer,
    base: Snapshot,
    card: Card,
    adviser: Adviser | None = None,
    is_needed: bool = True,
) -> Baseline:
    """Reads each package's recipe, tries it on the base, and mends it where tests do not run."""
    mender = Mender(installer, base, dict(await off_loop(kept_additions, installer)), adviser)
    environments = await equip(installer, additions=mender.additions)
    await installer.announce("Measuring the baseline")
    return await measure_baseline(installer.executor, environments, base, card, mender, is_needed)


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
    installer = await _installer(task, workspace, folder, progress)
    executor, environments = (
        installer.executor,
        await equip(installer, failed, load_additions(measured)),
    )
    await off_loop(restore_caches, executor)
    baseline = load_baseline(measured, workspace.base, environments)
    return Gates(executor, baseline, task.card, excused=frozenset(excused), installer=installer)


async def _installer(
    task: Task, workspace: Workspace, folder: Path, progress: Progress
) -> Installer:
    sandbox = await open_sandbox(task.settings, progress.stage)
    means = task.repo, folder, task.trusted_config, workspace.copies
    executor = Executor(sandbox, task.settings, *means)
    installer = Installer(executor, executor.configured(workspace.base), progress.stage)
    return for_changes(installer, task.declared) if task.declared else installer
