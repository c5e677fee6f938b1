"""A JavaScript project's node_modules: the checkout's own, or a prepared one."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ratchet.errors import EnvironmentFault
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.recipe import job_for, variables, with_steps
from ratchet_ecosystems.base.toolchains import can_use_the_hosts, toolchain
from ratchet_ecosystems.node.build import FOREIGN, build_steps
from ratchet_ecosystems.node.environment import NODE, NodeModules
from ratchet_ecosystems.node.managers import Manager, manager_of, with_manager
from ratchet_ecosystems.node.prepare import changes_dependencies, prepare
from ratchet_ecosystems.node.versions import node_for
from ratchet_ecosystems.node.workspace import Workspace
from ratchet_repo.manifests import table
from ratchet_repo.paths import folders_above
from ratchet_repo.projects.probe import Project

_ASIDE = re.compile(r"(^|/)(examples?|samples?|demos?|docs?|website|playgrounds?|bench\w*)(/|$)")
_BROWSERS = "PLAYWRIGHT_BROWSERS_PATH"
_OFFLINE = {"npm_config_offline": "true", "NX_DAEMON": "false", "DO_NOT_TRACK": "1"}


async def equip_node(installer: Installer, project: Project) -> Environment:
    trusted = installer.trusted
    workspace = Workspace.around(installer.declared, project.folder)
    if _ASIDE.search(workspace.root) and not project.has_tests and not project.overrides.tools:
        lapse = (
            f"{project.label(', '.join(project.tools))}: an example with no tests is not installed"
        )
        return Environment.of(project, tools=(), not_checked=(lapse,) if project.tools else ())
    try:
        await toolchain(installer, project, NODE)
    except EnvironmentFault:
        if project.tools:
            raise
        return Environment.of(project)  # Such as a few scripts for a web page.
    job, manager = job_for(trusted, project, FOREIGN), manager_of(workspace)
    modules = {} if installer.afresh else _the_checkouts(installer, project, workspace)
    is_theirs = bool(
        {*modules, *_committed(installer, workspace)} & {workspace.root, project.folder}
    )
    # Their native modules were built for the Node.js that they use.
    preferred = () if is_theirs else job.versions.get("node", ())
    node = await node_for(installer, project, workspace, manager, preferred)
    is_needed = any(map(workspace.dependencies, workspace.members)) or project.overrides.install
    if (
        is_needed
        and project.tools
        and (not is_theirs or installer.vetted or changes_dependencies(installer, workspace))
    ):
        node = await _with_programs(installer, node, workspace, manager)
        node, made = await prepare(installer, node, workspace, manager)
        modules |= _existing(made)
    elif project.tools:
        node = replace(node, installer="the checkout's node_modules" if is_theirs else "")
        with suppress(EnvironmentFault):  # npm can run most scripts in its place.
            node = await _with_programs(installer, node, workspace, manager)
    above = reversed(folders_above(project.outer("package.json")))
    folders = (modules.get(home, trusted.root / home / "node_modules") for home in above)
    versions = {name: version for folder in folders for name, version in _installed(folder)}
    environment = replace(
        node,
        versions={**versions, **node.versions},
        release=node.versions["node"].partition(".")[0],
        variables=(found := variables(trusted, project, job)),
        env={**found, **node.env, **_OFFLINE},
        mounts=tuple(
            NodeModules.at(home, source, workspace.local_dependencies(home))
            for home, source in modules.items()
        ),
    )
    steps = build_steps(trusted, environment, job) if project.tools else ()
    return with_steps(_with_browsers(installer, environment), steps)


def _with_browsers(installer: Installer, environment: Environment) -> Environment:
    """Those that the user has had Playwright download, for a runner's browser mode."""
    folder = Path(os.environ.get(_BROWSERS) or Path.home() / ".cache/ms-playwright").resolve()
    if not (
        "playwright" in environment.versions and can_use_the_hosts(installer) and folder.is_dir()
    ):
        return environment
    env = {**environment.env, _BROWSERS: str(folder)}
    return replace(environment, readable=(*environment.readable, folder), env=env)


async def _with_programs(
    installer: Installer, node: Environment, workspace: Workspace, manager: Manager
) -> Environment:
    """The package manager, and Bun too where only the scripts call it."""
    node = await with_manager(installer, node, manager)
    scripts = table(workspace.manifest(node.folder), "scripts")
    calls_bun = any(re.search(r"\bbunx? ", str(scripts[n])) for n in scripts if "test" in n)
    if manager.name != "bun" and (calls_bun or "bun test" in node.tools):
        return await with_manager(installer, node, Manager("bun", "1"))
    return node


def _committed(installer: Installer, workspace: Workspace) -> set[str]:
    homes = (*folders_above(workspace.root), *workspace.members)
    return {h for h in homes if os.path.lexists(installer.trusted.root / h / "node_modules")}


def _the_checkouts(installer: Installer, project: Project, workspace: Workspace) -> dict[str, Path]:
    homes = {*folders_above(project.outer("package.json")), *workspace.members}
    theirs = homes - _committed(installer, workspace) if can_use_the_hosts(installer) else ()
    return _existing({home: installer.executor.origin / home for home in sorted(theirs)})


def _existing(parents: Mapping[str, Path]) -> dict[str, Path]:
    found = {home: (parent / "node_modules").resolve() for home, parent in parents.items()}
    return {
        home: folder
        for home, folder in found.items()
        if folder.name == "node_modules" and folder.is_dir()
        if any(any(folder.glob(name)) for name in ("[!.]*", ".pnpm", ".bun", ".store"))
    }


def _installed(modules: Path) -> Iterator[tuple[str, str]]:
    for folder in (*modules.glob("[!@.]*"), *modules.glob("@*/*")):
        with suppress(OSError, ValueError, AttributeError):
            version = json.loads((folder / "package.json").read_bytes()).get("version", "")
            yield str(folder.relative_to(modules)), str(version)
