"""The Python that a project asks for: one on this machine, or else one that uv or conda fetches."""

import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet.text import tail
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Attempt, Installer
from ratchet_ecosystems.base.recipe import pinned_version
from ratchet_ecosystems.base.toolchains import installed_homes
from ratchet_ecosystems.python.interpreter import DESCRIBE, Interpreter
from ratchet_ecosystems.python.needs import metadata, workspace_root
from ratchet_repo.manifests import document, table
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.requirements import from_poetry
from ratchet_sandbox.protocol import HOST

_HOMES = (
    ".pyenv/versions/*",
    ".local/share/uv/python/cpython-*",
    ".asdf/installs/python/*",
    ".local/share/mise/installs/python/*",
)
_MINORS = range(8, 20)  # What Ratchet's own recorders run on.
_CURRENT = 13  # The release to fetch where any will do.


class Wish(NamedTuple):
    """Which Pythons will do, and who says so."""

    specifier: str = ""
    source: str = ""
    preferred: tuple[str, ...] = ()  # CI's, as `3.12`.

    def allows(self, version: str) -> bool:
        return SpecifierSet(self.specifier).contains(version.rstrip("+"), prereleases=True)

    def prefers(self, version: str) -> bool:
        return self.allows(version) and (not self.preferred or _minor(version) in self.preferred)


def wish_of(snapshot: Snapshot, project: Project, in_ci: Sequence[str]) -> Wish:
    """Another release of a pinned minor version will do."""
    root = workspace_root(snapshot, project.folder)
    pin = pinned_version(snapshot, project.folder, "python", ".python-version", "runtime.txt")
    for written, source in ((project.overrides.version or "", "The version setting"), pin):
        if minor := _minor(written):
            return Wish(f"=={minor}.*", source)
    own = metadata(snapshot, project.folder) or metadata(snapshot, root)
    config = document(snapshot, project.outer("setup.cfg"))
    script = re.search(
        r"""python_requires *= *["'](.*?)["']""", snapshot.text(project.outer("setup.py"))
    )
    declared = (
        (own.get("requires-python"), "pyproject.toml"),
        (from_poetry(table(own, "dependencies").get("python", "")), "pyproject.toml"),
        (table(config, "options").get("python_requires"), "setup.cfg"),
        (script and script[1], "setup.py"),
    )
    preferred = tuple(
        _minor(version) for version in in_ci if re.fullmatch(r"3\.[\d.x]*\d[.x]*", version)
    )
    for specifier, file in declared:
        with suppress(InvalidSpecifier):
            if specifier:
                return Wish(str(SpecifierSet(str(specifier))), project.outer(file), preferred)
    return Wish(preferred=preferred)


def _minor(version: str) -> str:
    found = re.match(r"(?:c?python-?)?(\d\.\d+)", version)
    return found[1] if found else ""


async def python_for(installer: Installer, uv: Environment, wish: Wish) -> Interpreter:
    """`uv` has that program on its PATH."""
    default = await _default(installer, uv)
    if wish.prefers(default.version):
        return default
    found = await off_loop(_on_this_machine) if installer.executor.sandbox.system == HOST else []
    usable = [
        (version, program) for version, program in found if int(version.split(".")[1]) in _MINORS
    ]
    for fits in (wish.prefers, wish.allows):
        if fits(default.version):
            return default
        for program in (program for version, program in usable if fits(version)):
            with suppress(EnvironmentFault):
                python = await off_loop(Interpreter.describe, program)
                if wish.allows(python.version):
                    return python
    try:
        return await _fetched(installer, uv, wish)
    except EnvironmentFault as fault:
        raise EnvironmentFault(
            f"{wish.source} asks for Python {wish.specifier.lstrip('=')}, and there is none. "
            f"Install it, as with `uv python install`, or make a .venv. {fault}"
        ) from None


async def describe_inside(
    installer: Installer, environment: Environment, program: str
) -> Interpreter:
    outcome = await installer.try_out(environment, [program, "-I", "-B", "-c", DESCRIBE])
    if outcome.status:
        raise EnvironmentFault(f"Python does not run in the sandbox: {tail(outcome.stderr, 3)}")
    found = Interpreter.from_description(Path(program), outcome.stdout)
    return replace(found, installation=environment.readable, search_path=())


async def _default(installer: Installer, uv: Environment) -> Interpreter:
    if installer.executor.sandbox.system == HOST:
        return await off_loop(Interpreter.describe, Path(sys.executable).resolve())
    return await describe_inside(installer, replace(uv, readable=()), "python3")


def _on_this_machine() -> list[tuple[str, Path]]:
    """The newest first. One on PATH may be a version manager's shim, which then does not work."""
    managed = [(version, home / "bin/python") for version, home in installed_homes(_HOMES)]
    named = ((f"3.{minor}.999", shutil.which(f"python3.{minor}")) for minor in reversed(_MINORS))
    on_path = [(v, Path(path).resolve()) for v, path in named if path and "shims" not in path]
    return [(version, program) for version, program in (*managed, *on_path) if version[0] == "3"]


async def _fetched(installer: Installer, uv: Environment, wish: Wish) -> Interpreter:
    minors = [
        minor for minor in _MINORS if wish.allows(f"3.{minor}.999") or wish.allows(f"3.{minor}.0")
    ]
    if not minors:
        raise EnvironmentFault(f"Ratchet tests on Python 3.{_MINORS[0]} and later.")
    version = f"3.{min(minors, key=lambda minor: abs(minor - _CURRENT))}"
    install = ("uv", "python", "install", "--no-bin", "--install-dir=$RATCHET_DEPS/uv", version)
    attempts: list[Attempt] = [
        [install, ("sh", "-c", 'ln -s "$(ls -d uv/cpython-* | head -n 1)" python')]
    ]
    conda = shutil.which("micromamba") if installer.executor.sandbox.system == HOST else None
    if conda:
        create = (
            "create",
            "--yes",
            "--quiet",
            "--prefix=$RATCHET_DEPS/python",
            "--override-channels",
        )
        attempts.append(
            [
                (
                    conda := str(Path(conda).resolve()),
                    *create,
                    "-c",
                    "conda-forge",
                    f"python={version}",
                )
            ]
        )
        uv = replace(uv, readable=(*uv.readable, Path(conda)))
    folder = await installer.prepared(uv, {}, attempts, (), f"Python {version}")
    program = str(folder / "python/bin/python3")
    return await describe_inside(installer, replace(uv, readable=(folder,)), program)
