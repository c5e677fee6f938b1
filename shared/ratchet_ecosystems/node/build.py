"""What must be generated or built before a Node.js package's tests can load."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from ratchet_ecosystems.base.environment import Environment, Step
from ratchet_ecosystems.base.recipe import generating_steps
from ratchet_ecosystems.node.managers import manager_of
from ratchet_ecosystems.node.prisma import client_generation
from ratchet_ecosystems.node.workspace import Workspace
from ratchet_repo.manifests import table
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.javascript.scripts import steps_before_tests
from ratchet_repo.workflows import Job

FOREIGN = r"\b(python3?|pytest|tox|nox|uv|poetry|pdm|hatch|pybabel|cargo|go|mvn|gradlew?)\b"
_GENERATES = re.compile(
    r"\b(nux[ti]|wxt) prepare|\b(svelte-kit|astro) sync|typegen|codegen|generate"
)
_BUILDS = ("build", "compile", "bundle", "prepack", "prepare")


def build_steps(trusted: Snapshot, environment: Environment, job: Job) -> Iterator[Step]:
    workspace, folder = Workspace.around(trusted, environment.folder), environment.folder
    clients = list(client_generation(trusted, workspace, among_sources=True))
    yield from (Step(command, home, reads_tests=False) for home, command in clients)
    shared = list(generating_steps(trusted, job, FOREIGN))
    if folder != workspace.root:
        shared += (Step(run, workspace.root) for run in steps_before_tests(trusted, workspace.root))
    is_built = any("build" in step.run for step in shared)
    steps = [
        *(step for home in (workspace.root, folder) for step in _on_install(workspace, home)),
        *shared,
        *(() if is_built else neighbours_builds(workspace, environment)),
        *(Step(run, folder) for run in steps_before_tests(trusted, folder)),
    ]
    yield from (step for step in steps if not _only_calls_prisma(workspace, step))


def neighbours_builds(workspace: Workspace, environment: Environment) -> Iterator[Step]:
    """For the repository's packages that this one loads through files that are not committed."""
    for home in workspace.needed_by(environment.folder):
        manifest = workspace.manifest(home)
        entries = _files_in(
            [manifest.get(key) for key in ("main", "module", "types", "exports", "bin")]
        )
        paths = (
            posixpath.normpath(posixpath.join(home, entry)).partition("*")[0] for entry in entries
        )
        if not all(any(p.startswith(path) for p in workspace.snapshot.paths) for path in paths):
            yield from own_build(workspace, environment, home)


def own_build(workspace: Workspace, environment: Environment, home: str) -> Iterator[Step]:
    scripts = table(workspace.manifest(home), "scripts")
    if name := next((n for n in _BUILDS if n in scripts and "husky" not in str(scripts[n])), None):
        yield run_script(workspace, environment, home, name)


def run_script(workspace: Workspace, environment: Environment, home: str, name: str) -> Step:
    manager = manager_of(workspace).name
    return Step(f"{manager if manager in environment.versions else 'npm'} run {name}", home)


def _on_install(workspace: Workspace, home: str) -> Iterator[Step]:
    """What installing would have generated, had it been shown the source."""
    scripts = table(workspace.manifest(home), "scripts")
    for name in ("postinstall", "prepare"):
        for command in re.split(r"&&|;", str(scripts.get(name, ""))):
            if _GENERATES.search(command):
                yield Step(command.strip(), home)


def _only_calls_prisma(workspace: Workspace, step: Step) -> bool:
    """Its client is generated already."""
    script = table(workspace.manifest(step.folder), "scripts").get(step.run.split()[-1], "")
    return any(re.fullmatch(r"[^&;]*prisma generate[^&;]*", str(run)) for run in (step.run, script))


def _files_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _files_in(item)
