"""The Node.js that a project asks for: one on this machine, or else one from the npm registry."""

import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from semantic_version import NpmSpec, Version

from ratchet.errors import EnvironmentFault
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.recipe import pinned_version
from ratchet_ecosystems.base.toolchains import (
    can_use_the_hosts,
    installed_homes,
    parts_of,
    toolchain,
)
from ratchet_ecosystems.node.environment import NODE
from ratchet_ecosystems.node.managers import Manager
from ratchet_ecosystems.node.workspace import Workspace
from ratchet_repo.manifests import table
from ratchet_repo.paths import joined
from ratchet_repo.projects.probe import Project

_HOMES = (
    ".nvm/versions/node/*",
    ".local/share/fnm/node-versions/*/installation",
    ".volta/tools/image/node/*",
    ".asdf/installs/nodejs/*",
    ".local/share/mise/installs/node/*",
)
_CODENAMES = {"fermium": 14, "gallium": 16, "hydrogen": 18, "iron": 20, "jod": 22, "krypton": 24}
CURRENT = 24  # The release to fetch where any will do.
_NPM_FOR = {20: "11", 18: "10", 13: "8", 0: "6"}  # By the least Node.js that it runs on.


async def node_for(
    installer: Installer,
    project: Project,
    workspace: Workspace,
    manager: Manager,
    preferred: Sequence[str],
) -> Environment:
    """`preferred` are CI's versions, one of which is taken if it can be had."""
    default = await toolchain(installer, project, NODE)
    required, source = _required(project, workspace, manager)
    if (liked := " || ".join(filter(None, map(_as_range, preferred)))) and not source.is_pin:
        with suppress(EnvironmentFault):
            return await _satisfying(installer, default, [*required, liked])
    try:
        return await _satisfying(installer, default, required)
    except EnvironmentFault as fault:
        raise EnvironmentFault(
            f"{source.text} asks for Node.js {required[0]}, "
            f"and this is {default.versions['node']}. "
            f"Install that version, as with nvm. {fault}"
        ) from None


class _Source(NamedTuple):
    text: str
    is_pin: bool = True


def _required(
    project: Project, workspace: Workspace, manager: Manager
) -> tuple[list[str], _Source]:
    snapshot, manifest = workspace.snapshot, workspace.manifest(workspace.root)
    path, runtime = joined(workspace.root, "package.json"), table(manifest, "devEngines", "runtime")
    pin, file = pinned_version(snapshot, project.folder, "node(?:js)?", ".nvmrc", ".node-version")
    pins = (
        (project.overrides.version, "The version setting"),
        (pin, file),
        (table(manifest, "volta").get("node"), path),
        (runtime.get("version") if runtime.get("name") == "node" else None, path),
    )
    for written, source in pins:
        if wanted := _as_range(str(written or "")):
            return [wanted], _Source(source)
    homes = (project.folder, workspace.root)
    engines = (table(workspace.manifest(home), "engines").get("node", "") for home in homes)
    ranges = [wanted for written in engines if (wanted := _as_range(str(written)))]
    return [*ranges, manager.needs_node], _Source(path, is_pin=False)


def _as_range(written: str) -> str:
    """A later release of the same major version will do. Empty if it is no version."""
    text = written.strip().lower()
    if text.startswith("lts") or text in ("node", "latest", "current", "stable"):
        return str(_CODENAMES.get(text.rpartition("/")[2], f">={CURRENT - 2}"))
    text = re.sub(r"([<>=^~]) +", r"\1", re.sub(r"\bv(?=\d)", "", text))
    text = f"^{text}" if re.fullmatch(r"\d+\.\d+(\.\d+)?", text) else " ".join(text.split())
    with suppress(ValueError):
        return text if NpmSpec(text) else ""
    return ""


def _fits(version: str, ranges: Sequence[str]) -> bool:
    release = Version.coerce(version).truncate()
    return all(release in NpmSpec(wanted) for wanted in ranges)


async def _satisfying(
    installer: Installer, default: Environment, ranges: Sequence[str]
) -> Environment:
    if _fits(default.versions["node"], ranges):
        return default
    for home in _on_this_machine(installer, ranges):
        if found := await _tried(installer, default, home, parts_of(home), ranges):
            return found
    return await _fetched(installer, default, ranges)


def _on_this_machine(installer: Installer, ranges: Sequence[str]) -> Iterator[Path]:
    for version, home in installed_homes(_HOMES) if can_use_the_hosts(installer) else ():
        if _fits(version, ranges):
            yield home


async def _fetched(
    installer: Installer, default: Environment, ranges: Sequence[str]
) -> Environment:
    majors = [major for major in range(8, 99) if _fits(f"{major}.999.0", ranges)]
    major = min(majors, key=lambda n: (n % 2, abs(n - CURRENT)), default=None)
    wanted = ranges[0] if major is None else str(major)
    npm = next(version for least, version in _NPM_FOR.items() if (major or CURRENT) >= least)
    package = f"node-linux-{'arm64' if platform.machine() in ('aarch64', 'arm64') else 'x64'}"
    quiet = ("--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
    install = ("npm", "install", *quiet, f"node@npm:{package}@{wanted}", f"npm@{npm}")
    files, title = {"package.json": b"{}"}, f"Node.js {wanted}"
    folder = await installer.prepared(default, files, [[install]], (), title)
    home = folder / "node_modules/node"
    if found := await _tried(installer, default, home, (folder,), ranges):
        return replace(found, programs=(*found.programs, folder / "node_modules/.bin"))
    raise EnvironmentFault(f"The npm registry has no {title} that runs here.")


async def _tried(
    installer: Installer,
    default: Environment,
    home: Path,
    readable: tuple[Path, ...],
    ranges: Sequence[str],
) -> Environment | None:
    candidate = replace(default, programs=(home / "bin",), readable=readable)
    said = (await installer.try_out(candidate, [f"{home}/bin/node", "--version"])).stdout
    version = re.match(r"v(\d+\.\d+\.\d+)", said)
    is_right = version and _fits(version[1], ranges)
    return replace(candidate, versions={"node": version[1]}) if version and is_right else None
