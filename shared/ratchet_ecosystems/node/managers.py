"""npm, pnpm, Yarn and Bun: which one a workspace declares, and how it installs."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import read_left_behind
from ratchet_ecosystems.base.install import Installer, Scripts
from ratchet_ecosystems.node.workspace import Workspace
from ratchet_repo.manifests import table
from ratchet_repo.paths import joined

_NPM = ("--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
_LOCKS = {
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "bun": ("bun.lock", "bun.lockb"),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
}
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
_YARN_FOR_LOCK = {"4": "2", "5": "3", "6": "3"}
_NODE_FOR_PNPM = {11: ">=22.13", 9: ">=18.12", 8: ">=16.14"}
# Each is to be the one that was fetched, to ask nobody, and to lay out a plain node_modules.
SETTLED: Mapping[str, str] = {
    "npm_config_update_notifier": "false",
    "npm_config_manage_package_manager_versions": "false",
    "pnpm_config_manage_package_manager_versions": "false",
    "pnpm_config_pm_on_fail": "ignore",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
    "YARN_IGNORE_PATH": "1",
    "YARN_NODE_LINKER": "node-modules",
    "YARN_ENABLE_TELEMETRY": "0",
}


class Manager(NamedTuple):
    """A package manager, at the version that a workspace asks for."""

    name: str
    version: str  # Whole, or its first parts. Empty for the one that comes with Node.js.
    lock: str = ""  # The name of the file, if there is one.

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0] or 0)

    @property
    def is_berry(self) -> bool:
        return self.name == "yarn" and self.major > 1

    @property
    def needs_node(self) -> str:
        ranges = (wanted for least, wanted in _NODE_FOR_PNPM.items() if self.major >= least)
        if self.name == "pnpm":
            return next(ranges, "*")
        return ">=18.12" if self.name == "yarn" and self.major > 3 else "*"

    @property
    def variables(self) -> dict[str, str]:
        """Each manager complains of settings that it does not know."""
        prefixes = {"pnpm": ("npm_", "pnpm_"), "yarn": ("YARN_", "npm_config_update")}
        ours = prefixes.get(self.name, ("npm_config_update",))
        return {name: value for name, value in SETTLED.items() if name.startswith(ours)}

    def installs(self) -> list[tuple[str, ...]]:
        """With no scripts. Those that follow the lock file come first."""
        if self.name == "npm":
            verbs = ("ci", "install") if self.lock else ("install",)
            peers = ((), ("--legacy-peer-deps",))
            return [("npm", verb, *_NPM, *option) for verb in verbs for option in peers]
        install: tuple[str, ...]
        locked: tuple[str, ...]
        free: tuple[str, ...]
        if self.is_berry:
            install = ("env", "YARN_ENABLE_SCRIPTS=0", "yarn", "install")
            locked, free = (*install, "--immutable"), (*install, "--no-immutable")
        else:
            extra = {"yarn": ("--ignore-engines",), "pnpm": ("--ignore-pnpmfile",)}
            install = (self.name, "install", "--ignore-scripts", *extra.get(self.name, ()))
            free = (*install, "--no-frozen-lockfile") if self.name == "pnpm" else install
            locked = (*install, "--frozen-lockfile")
        return [locked, free] if self.lock else [free]


def manager_of(workspace: Workspace) -> Manager:
    snapshot, manifest = workspace.snapshot, workspace.manifest(workspace.root)
    locks = {
        name: lock
        for name, names in _LOCKS.items()
        for lock in names
        if snapshot.has(joined(workspace.root, lock))
    }
    engine = table(manifest, "devEngines").get("packageManager")
    engine = table(engine[0] if isinstance(engine, list) and engine else engine)
    declared = manifest.get("packageManager") or f"{engine.get('name')}@{engine.get('version', '')}"
    named = re.match(r"\^?(npm|pnpm|yarn|bun)@[\^~>=v]*((?:\d+(?:\.\d+){0,2})?)", str(declared))
    unlocked = "pnpm" if snapshot.has(joined(workspace.root, "pnpm-workspace.yaml")) else "npm"
    name = named[1] if named else next(iter(locks), unlocked)
    lock = locks.get(name, "")
    version = named[2] if named and name != "npm" else ""
    return Manager(name, version or _implied_version(workspace, name, lock), lock)


def lock_left_by(installer: Installer, node: Environment) -> dict[str, bytes]:
    """A project that does without one is not given one, unless it is new."""
    workspace = Workspace.around(installer.declared, node.folder)
    manager = manager_of(workspace)
    name = manager.lock or (_LOCKS[manager.name][0] if installer.vetted else "")
    made = read_left_behind(node.installed_in / name) if node.installed_in and name else b""
    return {joined(workspace.root, name): made} if made else {}


def _implied_version(workspace: Workspace, name: str, lock: str) -> str:
    def says(file: str, pattern: str) -> str:
        found = re.search(pattern, workspace.snapshot.text(joined(workspace.root, file)), re.M)
        return found[1] if found else ""

    if name == "pnpm":
        return _PNPM_FOR_LOCK.get(says(lock, r"^lockfileVersion: '?(\d+)"), "10")
    if name == "yarn":
        berry = says(lock, r"^__metadata:\n +version: (\d+)")
        implied = _YARN_FOR_LOCK.get(berry, "4") if berry else "1"
        return says(".yarnrc.yml", r"^yarnPath:.*yarn-(\d+\.\d+\.\d+)") or implied
    return "1" if name == "bun" else ""


async def with_manager(installer: Installer, node: Environment, manager: Manager) -> Environment:
    """With its program on PATH. It is fetched apart from the project, which npm might refuse."""
    node = replace(node, env={**node.env, **manager.variables})
    if not manager.version:
        return node
    package = "@yarnpkg/cli-dist" if manager.is_berry else manager.name
    parts = manager.version.split(".")  # The nearest release stands in for one that is not there.
    versions = [".".join(parts[:end]) for end in range(len(parts), 0, -1)]
    # Bun's and pnpm's own install scripts put their binary in place.
    scripts = Scripts(("npm", "rebuild"))
    attempts = [
        [("npm", "install", *_NPM, f"{package}@{version}"), scripts] for version in versions
    ]
    title = f"{manager.name} {manager.version}"
    bare = replace(node, env={})
    folder = await installer.prepared(bare, {"package.json": b"{}"}, attempts, (), title)
    manifest = (folder / "node_modules" / package / "package.json").read_bytes()
    return replace(
        node,
        programs=(folder / "node_modules/.bin", *node.programs),
        readable=(*node.readable, folder),
        versions={**node.versions, manager.name: str(json.loads(manifest)["version"])},
    )
