"""The steps with which CI brings a database's schema up to date before its tests."""

import re
import shlex
from collections.abc import Mapping
from itertools import takewhile

from ratchet_ecosystems.base.environment import Step
from ratchet_repo import workflows
from ratchet_repo.manifests import document, table
from ratchet_repo.paths import joined
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import LANGUAGES

_MIGRATES = re.compile(
    r"\bprisma (migrate (deploy|dev|reset)|db (push|seed))|\balembic\b.* upgrade\b|\bdb upgrade\b"
    r"|\bknex\b.* (migrate:(latest|up)|seed:run)|\bdrizzle-kit (migrate|push)"
    r"|\bsequelize(-cli)?\b.* db:(migrate|seed)|\b(migration:(run|up)|node-pg-migrate up)\b"
    r"|\b(npm|pnpm|yarn|bun|make)\b.* "
    r"([\w:-]+[:-])?(migrat(e|ions?)|db[:-](push|setup|seed|reset))\b"
)
_NOT_FORWARD = re.compile(
    r"\b(undo|down|rollback|revert|status|check|generate|diff|lint|test[:-]migrations?)\b"
)
_LEADING_VARIABLES = r"^((?:\w+=\S* +)*)"
# The project's programs are on PATH, and these would look for an environment of their own.
_IN_ENVIRONMENT = re.compile(rf"{_LEADING_VARIABLES}(?:uv|poetry|pdm|pipenv) run(?: +--[\w-]+)* +")
_THROUGH_MANAGER = re.compile(
    rf"{_LEADING_VARIABLES}(?:(?:pnpm|yarn|bun)(?: run| exec| dlx)?|bunx|pnpx) +(\w[\w:.-]*)"
)


def migrations_of(snapshot: Snapshot, folder: str, env: Mapping[str, str]) -> tuple[Step, ...]:
    """Of the nearest job that has any, or else of the test script.

    `env` has the variables that the tests get.
    """
    for job in workflows.testing_jobs(snapshot, folder):
        before = takewhile(lambda step: _migrates(step) or not step.runs_tests, job.steps)
        if steps := [step for step in before if _migrates(step)]:
            return tuple(Step(_command(snapshot, step, env), step.folder) for step in steps)
    own = (run for syntax in LANGUAGES for run in syntax.packaging.migrations(snapshot, folder))
    return tuple(Step(run, folder) for run in own)


def _migrates(step: workflows.Step) -> bool:
    is_forward = not _NOT_FORWARD.search(re.sub(r" --\S+", "", step.run))
    is_ours = "${{" not in step.run and not re.search(r"\bdocker\b| (install|add) ", step.run)
    return is_forward and is_ours and bool(_MIGRATES.search(step.run))


def _command(snapshot: Snapshot, step: workflows.Step, env: Mapping[str, str]) -> str:
    scripts = table(document(snapshot, joined(step.folder, "package.json")), "scripts")

    def with_npm(found: re.Match[str]) -> str:
        """npm comes with Node.js, and does not look at what another manager has installed."""
        name = found[2]
        return found[1] + (f"npm run {name} --" if name in scripts else f"npx --no -- {name}")

    run = _THROUGH_MANAGER.sub(with_npm, _IN_ENVIRONMENT.sub(r"\1", step.run))
    own = [f"{k}={v}" for k, v in step.env.items() if k not in env and f"{k}=" not in step.run]
    return shlex.join(["env", *own, "sh", "-c", run]) if own else run
