"""Chooses a Python environment: one that the user has, Ratchet's own, or a prepared one."""

import os
import re
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet.text import tail
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.toolchains import can_use_the_hosts, toolchain
from ratchet_ecosystems.node.environment import NODE
from ratchet_ecosystems.python.environment import PythonEnvironment, python_of
from ratchet_ecosystems.python.interpreter import DESCRIBE, Interpreter
from ratchet_repo.manifests import document, table
from ratchet_repo.paths import name_of
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.requirements import canonical, python_pins, python_requirements
from ratchet_sandbox.protocol import HOST

_OUR_TOOLS = ("pytest", "ruff", "mypy")
_FOR_TESTS = re.compile("test", re.I)
_FOR_WORK = re.compile("test|dev|lint|typ|check|style|format", re.I)


async def equip_python(installer: Installer, project: Project) -> PythonEnvironment:
    async for python in _at_hand(installer, project):
        environment = _environment(installer, project, python)
        if installer.executor.sandbox.system == HOST or await _works_in_the_image(
            installer, environment
        ):
            break
    else:
        environment = await _prepare(installer, project)
    # pyright's package wraps a script.
    if "pyright" in project.tools and "pyright" in environment.versions:
        with suppress(EnvironmentFault):
            node = await toolchain(installer, project, NODE)
            programs, readable = (
                environment.programs + node.programs,
                environment.readable + node.readable,
            )
            env = {"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}
            environment = replace(environment, programs=programs, readable=readable, env=env)
    return environment


async def _at_hand(installer: Installer, project: Project) -> AsyncIterator[Interpreter]:
    chosen = installer.executor.settings.python
    if not can_use_the_hosts(installer):
        return
    if own := Path(chosen).expanduser().absolute() if chosen else _venv(installer, project.folder):
        yield await off_loop(Interpreter.describe, own)
        return
    for prefix in filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))):
        program = Path(prefix, "bin/python")
        if program.exists() and Path(prefix) != Path(sys.prefix):
            active = await off_loop(Interpreter.describe, program)
            if "pytest" in active.packages:
                yield active
    wanted = _wanted(installer.trusted, project, _FOR_WORK)
    if all(canonical(requirement) in _OUR_TOOLS for requirement in wanted):
        ours = await off_loop(Interpreter.describe, Path(sys.executable))
        if all(_satisfies(ours, requirement) for requirement in wanted):
            yield ours


def _satisfies(python: Interpreter, requirement: str) -> bool:
    from packaging.requirements import InvalidRequirement, Requirement

    with suppress(InvalidRequirement, KeyError):
        return python.packages[canonical(requirement)] in Requirement(requirement).specifier
    return False


def _venv(installer: Installer, folder: str) -> Path | None:
    for home in (folder, ""):
        for name in (".venv", "venv", "env"):
            program = PurePosixPath(home, name, "bin/python")
            # A committed interpreter is the repository's code, and must not run out here.
            is_committed = any(installer.trusted.has(str(p)) for p in (program, *program.parents))
            if os.path.lexists(installer.executor.origin / program) and not is_committed:
                return installer.executor.origin / program
    return None


async def _describe_inside(
    installer: Installer, environment: Environment, program: str
) -> Interpreter:
    outcome = await installer.try_out(environment, [program, "-I", "-B", "-c", DESCRIBE])
    if outcome.status:
        raise EnvironmentFault(f"Python does not run in the sandbox: {tail(outcome.stderr, 3)}")
    return Interpreter.from_description(Path(program), outcome.stdout)


async def _works_in_the_image(installer: Installer, environment: PythonEnvironment) -> bool:
    with suppress(EnvironmentFault):
        inside = await _describe_inside(installer, environment, python_of(environment))
        return inside.packages == environment.interpreter.packages
    return False


def _wanted(trusted: Snapshot, project: Project, groups: re.Pattern[str]) -> list[str]:
    """The project's own requirements, those of these groups, and the tools that it uses."""
    ours = {_own_name(trusted, path) for path in trusted.paths if name_of(path) == "pyproject.toml"}
    declared = [
        requirement
        for group, requirement in python_requirements(trusted, project.folder)
        if (not group or groups.search(group)) and canonical(requirement) not in ours
    ]
    tools = [tool.split()[0] for tool in project.tools if groups is _FOR_WORK or tool == "pytest"]
    return sorted({*declared, *tools})


def _own_name(trusted: Snapshot, manifest: str) -> str:
    return canonical(str(_metadata(trusted, manifest).get("name", "")))


def _metadata(trusted: Snapshot, manifest: str) -> dict[str, object]:
    found = document(trusted, manifest)
    return table(found, "tool", "poetry") | table(found, "project")


async def _prepare(installer: Installer, project: Project) -> PythonEnvironment:
    trusted, base, program = installer.trusted, Environment.of(project), "python3"
    if installer.executor.sandbox.system == HOST:
        ours = await off_loop(Interpreter.describe, Path(sys.executable).resolve())
        base = replace(base, readable=ours.installation, versions={"python": ours.version})
        program = str(ours.program)
    files = {
        "all.txt": _wanted(trusted, project, _FOR_WORK),
        "essential.txt": _wanted(trusted, project, _FOR_TESTS),  # In case a linter will not build.
        "pins.txt": python_pins(trusted, project.folder),
    }
    pip = ("env/bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    recipes = [
        [(program, "-m", "venv", "env"), (*pip, "--no-cache-dir", "-c", "pins.txt", "-r", listed)]
        for listed in ("all.txt", "essential.txt")
        if listed == "all.txt" or files[listed] != files["all.txt"]
    ]
    contents = {name: "\n".join(lines).encode() for name, lines in files.items()}
    contents |= _own_distribution(trusted, project)
    folder = await installer.prepared(base, contents, recipes, contents)
    base = replace(base, readable=(*base.readable, folder))
    python = await _describe_inside(installer, base, str(folder / "env/bin/python"))
    environment = _environment(
        installer, project, replace(python, installation=base.readable, search_path=())
    )
    return replace(environment, import_roots=(*environment.import_roots, str(folder / "own")))


def _own_distribution(trusted: Snapshot, project: Project) -> dict[str, bytes]:
    """Installing the project would run its code with a network. This answers for its version."""
    manifest = project.outer("pyproject.toml")
    name, version = _own_name(trusted, manifest), _metadata(trusted, manifest).get("version", "0")
    text = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    return {f"own/{name.replace('-', '_')}-0.dist-info/METADATA": text.encode()} if name else {}


def _environment(installer: Installer, project: Project, python: Interpreter) -> PythonEnvironment:
    checkout, snapshot = installer.executor.origin, installer.trusted
    added = [
        path
        for path in python.search_path
        if path.exists() and not any(map(path.is_relative_to, python.installation))
    ]
    roots = [PurePosixPath(p.relative_to(checkout)) for p in added if p.is_relative_to(checkout)]
    # Put the copy ahead of any installed version of the project, editable or not.
    source = PurePosixPath(project.folder, "src")
    if (snapshot.root / source).is_dir() and not snapshot.has(str(source / "__init__.py")):
        roots.append(source)
    elsewhere = [
        path
        for path in added
        if not (path.is_relative_to(checkout) or checkout.is_relative_to(path))
        and not Path.home().is_relative_to(path)
    ]
    return PythonEnvironment.of(
        project,
        versions={**python.packages, "python": python.version},
        programs=(python.program.parent,),
        readable=(*python.installation, *elsewhere),
        interpreter=python,
        import_roots=tuple(dict.fromkeys(map(str, roots))),
    )
