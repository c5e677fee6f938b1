"""For a project with no tests: each changed module must still load."""

import re
from collections.abc import Iterator

from ratchet.contracts.findings import Diagnostic
from ratchet.text import clip, printable
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.registry import ecosystem_for
from ratchet_gates.baseline.measure import Baseline
from ratchet_repo.paths import name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of

_SECONDS = 20
# A new module has no past to compare with, and may fairly need a browser or a database.
_OWN_FAULT = re.compile(r"ImportError|ModuleNotFound|NameError|SyntaxError|Cannot find ")


def untested_modules(baseline: Baseline, state: Snapshot) -> Iterator[tuple[Environment, str]]:
    for path in (p for p in state.edited if ecosystem_for(family_of(p)).can_load(p)):
        environment = baseline.environment_of(path)
        if environment and environment.versions and not baseline.is_test(path):
            tested = (file for file in baseline.collected_files if environment.holds(file))
            if not any(
                environment.owns(file) or "." not in name_of(file).lstrip(".") for file in tested
            ):
                yield environment, path


async def smoke_errors(executor: Executor, baseline: Baseline, state: Snapshot) -> list[Diagnostic]:
    errors = []
    for environment, path in untested_modules(baseline, state):
        if not (failure := await _load(executor, environment, state, path)):
            continue
        is_old = state.base.has(path)
        if (
            not await _load(executor, environment, state.base, path)
            if is_old
            else _OWN_FAULT.search(failure)
        ):
            lines = re.findall(rf'{re.escape(path)}(?:", line |:)(\d+)', failure)
            said = re.findall(r"(?m)^\w*(?:Error|Exception)\b.*", failure) or failure.splitlines()
            errors.append(
                Diagnostic(
                    gate="smoke",
                    rule="load",
                    message=f"it no longer loads: {clip(said[-1], 300)}",
                    path=path,
                    line=int(lines[-1]) if lines else None,
                )
            )
    return errors


async def _load(executor: Executor, environment: Environment, state: Snapshot, path: str) -> str:
    """What went wrong, if anything."""
    async with executor.copy(state, [environment]) as tree:
        ecosystem, root = ecosystem_for(environment.language), executor.sandbox.root(tree)
        argv, env = ecosystem.load_command(environment, state, root, path)
        outcome = await executor.run(tree, environment, argv, seconds=_SECONDS, env=env)
    if outcome.exceeded:
        return f"it was stopped at its cap on {outcome.exceeded}"
    return printable(outcome.stderr.strip() or f"status {outcome.status}") if outcome.status else ""
