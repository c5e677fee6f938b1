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
from ratchet_ecosystems.base.install import Installer, Recipe
from ratchet_ecosystems.base.toolchains import can_use_the_hosts, toolchain
from ratchet_ecosystems.node.environment import NODE, NodeModules
from ratchet_repo.manifests import document
from ratchet_repo.paths import folder_of, folders_above, joined, name_of
from ratchet_repo.projects.probe import Project
from ratchet_repo.projects.requirements import dependency_names
from ratchet_repo.snapshot import Snapshot

_QUIET = ("--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
# The dependencies' own install scripts, but not the project's, which would need its source.
_BUILD = ("sh", "-c", "npm rebuild --loglevel=error || true")
_DECIDING = re.compile(r"package\.json|.*lock.*|.*shrinkwrap.*|pnpm-.*|\.npmrc|.*\.patch")


async def equip_node(installer: Installer, project: Project) -> Environment:
    try:
        environment, trusted = await toolchain(installer, project, NODE), installer.trusted
    except EnvironmentFault:
        if project.tools:
            raise
        return Environment.of(project)  # Such as a few scripts for a web page.
    top = _workspace_root(trusted, project)
    members = [
        folder_of(path)
        for path in trusted.paths
        if name_of(path) == "package.json" and Project(top, "").holds(path)
    ]
    above = folders_above(project.outer("package.json"))
    homes = dict.fromkeys([*above, *members])
    committed = {home for home in homes if os.path.lexists(trusted.root / home / "node_modules")}
    theirs = [home for home in homes if home not in committed and can_use_the_hosts(installer)]
    modules = _existing({home: installer.executor.origin / home for home in theirs})
    needed = {name for home in members for name in _declared(trusted, home)}
    if needed and project.tools and not {*modules, *committed} & {top, project.folder}:
        files = {
            p: d for p, d in installer.manifests(top).items() if _DECIDING.fullmatch(name_of(p))
        }
        folder = await installer.prepared(environment, files, _recipes(files), files)
        modules |= _existing({home: folder / Project(top, "").inner(home) for home in members})
    folders = (modules.get(home, trusted.root / home / "node_modules") for home in reversed(above))
    versions = {name: version for folder in folders for name, version in _installed(folder)}
    mounts = tuple(NodeModules.at(home, source) for home, source in modules.items())
    return replace(environment, versions={**versions, **environment.versions}, mounts=mounts)


def _declared(trusted: Snapshot, folder: str) -> set[str]:
    return dependency_names(trusted, joined(folder, "package.json"))


def _workspace_root(trusted: Snapshot, project: Project) -> str:
    for folder in folders_above(project.outer("package.json")):
        has_members = "workspaces" in document(trusted, joined(folder, "package.json"))
        if has_members or trusted.has(joined(folder, "pnpm-workspace.yaml")):
            return folder
    return project.folder


def _existing(parents: Mapping[str, Path]) -> dict[str, Path]:
    found = {home: (parent / "node_modules").resolve() for home, parent in parents.items()}
    return {
        home: folder
        for home, folder in found.items()
        if folder.name == "node_modules" and folder.is_dir() and any(folder.glob("[!.]*"))
    }


def _recipes(files: Mapping[str, bytes]) -> list[Recipe]:
    def through(manager: str) -> Recipe:
        named = re.search(rf'"({manager}@[\d.]+)', files["package.json"].decode(errors="replace"))
        program = named[1] if named else {"pnpm": "pnpm@10", "yarn": "yarn@1"}[manager]
        return [("npx", "--yes", program, "install", "--frozen-lockfile", "--ignore-scripts")]

    if "pnpm-lock.yaml" in files:
        return [through("pnpm")]
    if b"yarn lockfile v1" in files.get("yarn.lock", b""):
        return [[*through("yarn"), _BUILD]]
    is_locked = "package-lock.json" in files or "npm-shrinkwrap.json" in files
    npm = ("npm", "ci" if is_locked else "install", *_QUIET)
    return [[npm, _BUILD], [("npm", "install", *_QUIET, "--legacy-peer-deps"), _BUILD]]


def _installed(modules: Path) -> Iterator[tuple[str, str]]:
    for folder in (*modules.glob("[!@.]*"), *modules.glob("@*/*")):
        with suppress(OSError, ValueError, AttributeError):
            version = json.loads((folder / "package.json").read_bytes()).get("version", "")
            yield str(folder.relative_to(modules)), str(version)
