"""Runs the selected tests of every project, each with its own runner."""

from collections.abc import Sequence
from contextlib import nullcontext

from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.results import Result, SuiteRun, concerns
from ratchet_ecosystems.base.runner import Selection, TestInvocation
from ratchet_ecosystems.base.warm import WarmProcess
from ratchet_ecosystems.registry import ecosystem_for, usable_runners
from ratchet_repo.snapshot import Snapshot
from ratchet_sandbox.protocol import Tree


async def run_tests(
    executor: Executor, environments: Sequence[Environment], state: Snapshot, selection: Selection
) -> SuiteRun:
    run = SuiteRun()
    for environment in environments:
        run |= await run_environment(executor, environment, environments, state, selection)
    return run


async def run_environment(
    executor: Executor,
    environment: Environment,
    environments: Sequence[Environment],
    state: Snapshot,
    selection: Selection,
    kept: Tree | None = None,
    warm: WarmProcess | None = None,
) -> SuiteRun:
    """In a fresh copy, unless one is kept."""
    nested = [
        other.folder
        for other in filter(usable_runners, environments)
        if environment.language and other.language == environment.language
        if other.folder != environment.folder and environment.holds(other.folder)
    ]

    def is_ours(path: str) -> bool:
        return environment.holds(path) and not any(f"{path}/".startswith(f"{n}/") for n in nested)

    def is_wanted(result: Result) -> bool:
        if result.status in ("hung", "crashed") or selection.files is None:
            return is_ours(result.path) or not result.path
        is_listed = selection.only is None or result.id in only or result.status == "unimported"
        return is_listed and concerns(files, result)

    ecosystem = ecosystem_for(environment.language)
    files = [
        path
        for path in selection.files or ()
        if is_ours(path) and (ecosystem.takes(environment, path) or (state.root / path).is_dir())
    ]
    only, inner = (
        set(selection.only or ()),
        sorted(environment.inner(path) or "." for path in files),
    )
    run = SuiteRun()
    for runner in (
        usable_runners(environment)
        if files or (selection.files is None and ecosystem.has_suite(environment, state))
        else ()
    ):
        copy = nullcontext(kept) if kept else executor.copy(state, [environment], for_tests=True)
        async with copy as tree, executor.folder(warm.folder if warm else None) as box:
            invocation = TestInvocation(
                runner.name, executor, environment, state, selection, inner, nested, tree, box, warm
            )
            run |= (await runner.run(invocation)).keeping(is_wanted)
    return run
