"""Finds a toolchain: in the sandbox's image, or else on this machine."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_repo.projects.probe import Project
from ratchet_sandbox.protocol import HOST


class Toolchain(NamedTuple):
    """How to find a compiler or a runtime, and ask for its version."""

    program: str
    title: str
    asks_for_home: tuple[str, ...]  # A version manager's shim hides where the real one lives.
    says_versions: str  # A shell script that prints `name version` for each part that works.
    no_downloads: Mapping[str, str]  # Variables that stop a shim from fetching another version.


async def toolchain(installer: Installer, project: Project, wanted: Toolchain) -> Environment:
    name = wanted.program
    if name not in installer.toolchains:
        installer.toolchains[name] = await _find(installer, wanted)
    found = installer.toolchains[name]
    if found is None:
        is_image = installer.executor.sandbox.system != HOST
        where = "the sandbox's image" if is_image else "PATH"
        raise EnvironmentFault(f"{name} is not on {where}. Install {wanted.title}.")
    return replace(found, **vars(project))


def can_use_the_hosts(installer: Installer) -> bool:
    """Whether programs built for this machine can run in the sandbox."""
    return installer.executor.sandbox.system == HOST or sys.platform == "linux"


def parts_of(home: Path) -> tuple[Path, ...]:
    """Not all of it: a prefix such as ~/.local also holds the user's own data."""
    if (home / "pkg/tool").is_dir() or (home / "lib/modules").is_file():  # Go's root, or a JDK.
        return (home,)
    return tuple(filter(Path.is_dir, (home / part for part in ("bin", "lib", "lib64", "include"))))


def installed_homes(globs: Sequence[str]) -> list[tuple[str, Path]]:
    """The versions that version managers keep in the user's home, the newest first."""
    homes = (home for glob in globs for home in Path.home().glob(glob))
    named = ((re.search(r"[/-]v?(\d+\.\d+\.\d+)(?![\w.])[^/]*(/\w+)?$", str(h)), h) for h in homes)
    found = [(version[1], home) for version, home in named if version]
    return sorted(found, key=lambda pair: list(map(int, pair[0].split("."))), reverse=True)


async def _find(installer: Installer, wanted: Toolchain) -> Environment | None:
    candidates = [] if installer.executor.sandbox.system == HOST else [Environment("", "")]
    if can_use_the_hosts(installer) and (home := await off_loop(_home, wanted)):
        candidates.append(Environment("", "", programs=(home / "bin",), readable=parts_of(home)))
    for environment in candidates:
        outcome = await installer.try_out(environment, ["sh", "-c", wanted.says_versions])
        versions = dict(re.findall(r"(?m)^(\w+) (\S+)", outcome.stdout))
        if wanted.program in versions:
            return replace(environment, versions=versions)
    return None


def _home(wanted: Toolchain) -> Path | None:
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.check_output(
            wanted.asks_for_home,
            cwd="/",  # A repository's own version file could name any program.
            env={**os.environ, **wanted.no_downloads},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            timeout=60,
        )
        return Path(said.strip()).resolve()
    return None
