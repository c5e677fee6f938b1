"""Tasks from a repository's history: a commit's intent as the goal, and its tests kept back."""

import json
from collections.abc import AsyncGenerator, Collection
from pathlib import Path

from ratchet.cards import card_for
from ratchet.concurrency import off_loop
from ratchet.contracts.benches import Plan
from ratchet.contracts.runs import RunRequest
from ratchet.errors import EnvironmentFault, InputError, RatchetError
from ratchet.git.command import Git, commit_named
from ratchet.service.progress import Progress
from ratchet.settings.load import agent_home
from ratchet.storage import replace_file
from ratchet_bench.grade import gates_for, with_its_dependencies
from ratchet_bench.suites.history import Merged, merged_commits
from ratchet_bench.suites.intent import card_of
from ratchet_bench.task import Case, Exam
from ratchet_gates.inspection import Gates
from ratchet_repo.projects.file_roles import is_test_module
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of
from ratchet_workspace.work import committed_work

_TASKS = 5
_LOOKED_AT = 200
_MOST_FILES = 30


def candidates(plan: Plan) -> list[Merged]:
    """Those that are named, or else the latest that change both code and tests."""
    if plan.commits:
        return [_named(plan, revision) for revision in plan.commits]
    latest = merged_commits(plan.model_copy(update={"limit": _LOOKED_AT}))
    return list(filter(_changes_code_and_tests, latest))


async def commit_cases(
    plan: Plan, done: Collection[str], progress: Progress
) -> AsyncGenerator[Case]:
    made = dict.fromkeys(map(Path, plan.heads), 0)
    for merged in await off_loop(candidates, plan):
        if made[merged.repo] >= (plan.limit or len(plan.commits) or _TASKS):
            continue
        case = None if merged.id in done else await _case(merged, plan, progress)
        made[merged.repo] += merged.id in done or bool(case)
        if case:
            yield case


def _named(plan: Plan, revision: str) -> Merged:
    for folder in map(Path, plan.heads):
        if commit := commit_named(Git(folder), revision):
            return Merged(f"{folder.name}@{commit[:10]}", folder, commit)
    raise InputError(f'There is no commit "{revision}" in {plan.repo}.')


def _changes_code_and_tests(merged: Merged) -> bool:
    sides = f"{merged.commit}^", merged.commit
    paths = Git(merged.repo).records("diff-tree", "-r", "--name-only", *sides)
    kinds = {is_test_module(path) for path in paths if family_of(path)}
    return len(kinds) == 2 and len(paths) <= _MOST_FILES


async def _case(merged: Merged, plan: Plan, progress: Progress) -> Case | None:
    await progress.stage(f"Laying out {merged.id}")
    try:
        base, patch, message = await off_loop(committed_work, merged.repo, merged.commit)
        source = {"repo": str(merged.repo), "base": base, "settings": plan.settings}
        request = RunRequest.model_validate(source | {"card": card_for(message)})
        async with gates_for(request, progress) as (workspace, gates):
            state = await off_loop(workspace.patched, patch)
            tests = await _exam_tests(merged.commit, gates, state)
            card = await off_loop(card_of, message, state, gates.baseline.is_test)
    except RatchetError as error:
        await progress.note(f"{merged.id} is left out. {error}")
        return None
    if not tests:
        await progress.note(f"{merged.id} is left out: none of its tests fails without it.")
        return None
    hidden = state.only(gates.baseline.is_test).changes
    return Case(merged.id, merged.repo, card, Exam(tuple(tests), hidden), base)


async def _exam_tests(commit: str, gates: Gates, state: Snapshot) -> list[str]:
    """Those of its test files that pass with it, if any of them needs it. They are kept."""
    file = agent_home() / "cache/bench/exams" / f"{commit}.json"
    if file.is_file():
        return list(json.loads(file.read_bytes())["tests"])
    tests, proving = await its_tests(gates, state)
    tests = tests if proving else []
    file.parent.mkdir(parents=True, exist_ok=True)
    replace_file(file, json.dumps({"schemaVersion": 1, "tests": tests}).encode())
    return tests


async def its_tests(gates: Gates, state: Snapshot) -> tuple[list[str], list[str]]:
    """Those of a commit's test files that pass with it, and those of them that need it."""
    gates, files = await with_its_dependencies(gates, state), gates.test_files_in(state)
    passing = (await gates.run(state, files, explained=False)).having("passed") if files else []
    tests = [result.id for result in passing]
    if not tests:
        raise EnvironmentFault("None of its tests passes here, even with it.")
    without = await gates.run(state.only(gates.baseline.is_test), files, explained=False)
    return tests, [test for test in tests if not without.passed(test)]
