"""Chooses a Python environment: one that the user has, Ratchet's own, or a prepared one."""

import os
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.recipe import generating_steps, job_for, variables, with_steps
from ratchet_ecosystems.base.toolchains import can_use_the_hosts
from ratchet_ecosystems.python.check_setup import with_checkers
from ratchet_ecosystems.python.environment import PythonEnvironment, python_of
from ratchet_ecosystems.python.interpreter import Interpreter
from ratchet_ecosystems.python.needs import FOR_WORK, FOREIGN, needs_of, workspace_root
from ratchet_ecosystems.python.own_install import installation, is_installable
from ratchet_ecosystems.python.prepare import prepare, requirements_of, with_uv
from ratchet_ecosystems.python.versions import Wish, describe_inside, wish_of
from ratchet_repo.paths import joined
from ratchet_repo.projects.probe import Project
from ratchet_repo.syntax.python.commands import tox_sections
from ratchet_repo.syntax.python.packaging import UNITTEST, is_all_unittest
from ratchet_repo.syntax.python.requirements import LOCKS, canonical
from ratchet_sandbox.protocol import HOST

_OUR_TOOLS = ("pytest", "ruff", "mypy")


async def equip_python(installer: Installer, project: Project) -> PythonEnvironment:
    trusted = installer.trusted
    job = job_for(trusted, project, FOREIGN)
    wish = wish_of(trusted, project, job.versions.get("python", ()))
    async for python in _at_hand(installer, project, wish):
        environment = _environment(installer, project, python)
        if await _works_in_the_sandbox(installer, environment):
            break
    else:
        environment = await _prepared(installer, project, wish)
    is_lacking = "pytest" in project.tools and "pytest" not in environment.versions
    if is_lacking and is_all_unittest(trusted, project.folder):
        tools = tuple(UNITTEST if tool == "pytest" else tool for tool in project.tools)
        environment = replace(environment, tools=tools)
    env = dict(_set_by_tox(installer, project)) | variables(trusted, project, job)
    search = {**env, **project.overrides.env}.get("PYTHONPATH", "").split(":")
    roots = (os.path.normpath(project.outer(folder)) for folder in search if folder)
    environment = replace(
        environment,
        release=".".join(environment.interpreter.version.split(".")[:2]),
        variables=env,
        env=env,
        import_roots=tuple(dict.fromkeys((*environment.import_roots, *roots))),
    )
    environment = await with_checkers(installer, environment, wish)
    return with_steps(environment, generating_steps(trusted, job, FOREIGN))


def _set_by_tox(installer: Installer, project: Project) -> Iterator[tuple[str, str]]:
    section = tox_sections(installer.trusted, project.folder)[0]
    given = section.get("setenv", section.get("set_env", ""))
    lines = (
        [f"{k}={v}" for k, v in given.items()]
        if isinstance(given, dict)
        else str(given).splitlines()
    )
    for line in lines:
        name, _, value = map(str.strip, line.replace("{toxinidir}", ".").partition("="))
        is_ours = name.startswith(("COVERAGE", "PIP_")) or name in project.overrides.env
        if name.isidentifier() and "{" not in value and not is_ours:
            yield name, value


async def _at_hand(
    installer: Installer, project: Project, wish: Wish
) -> AsyncIterator[Interpreter]:
    chosen, trusted = installer.executor.settings.python, installer.trusted
    if not can_use_the_hosts(installer) or project.overrides.install or installer.afresh:
        return
    if installer.patched and requirements_of(installer.patched, project) != requirements_of(
        trusted, project
    ):
        return
    if installer.vetted and requirements_of(trusted, project)[0]["project"]["dependencies"] != [
        "pytest"
    ]:
        return
    if own := Path(chosen).expanduser().absolute() if chosen else _venv(installer, project.folder):
        yield await off_loop(Interpreter.describe, own)
        return
    for prefix in filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))):
        program = Path(prefix, "bin/python")
        if program.exists() and Path(prefix) != Path(sys.prefix):
            active = await off_loop(Interpreter.describe, program)
            if "pytest" in active.packages and wish.allows(active.version):
                yield active
    plan = requirements_of(trusted, project)[0]
    wanted = plan["project"]["dependencies"]
    is_plain = not any(
        is_installable(trusted, f) for f in needs_of(trusted, project, FOR_WORK).projects
    )
    if is_plain and all(canonical(requirement) in _OUR_TOOLS for requirement in wanted):
        ours = await off_loop(Interpreter.describe, Path(sys.executable))
        pins = [
            p for p in plan["tool"]["uv"]["constraint-dependencies"] if canonical(p) in _OUR_TOOLS
        ]
        if wish.prefers(ours.version) and all(_satisfies(ours, r) for r in (*wanted, *pins)):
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


async def _works_in_the_sandbox(installer: Installer, environment: PythonEnvironment) -> bool:
    if installer.executor.sandbox.system == HOST:
        return True
    with suppress(EnvironmentFault):
        inside = await describe_inside(installer, environment, python_of(environment))
        return inside.packages == environment.interpreter.packages
    return False


async def _prepared(installer: Installer, project: Project, wish: Wish) -> PythonEnvironment:
    trusted, uv = installer.trusted, await with_uv(installer, project)
    folder, python, lapses = await prepare(installer, uv, project, wish)
    homes = needs_of(installer.declared, project, FOR_WORK).projects
    installable = [home for home in homes if is_installable(trusted, home)]
    root = workspace_root(trusted, project.folder)
    lock = next((name for name in LOCKS if trusted.has(joined(root, name))), "")
    environment = _environment(installer, project, python)
    others = (home for home in homes if home not in (*installable, project.folder))
    roots = (*others, *(() if installable else [str(folder / "own")]))
    return replace(
        environment,
        programs=(*environment.programs, *uv.programs),
        readable=(*environment.readable, *uv.readable),
        import_roots=(*environment.import_roots, *roots),
        build=(installation(project.folder, installable, folder, python),) if installable else (),
        installer=f"uv, from {lock}" if lock else "uv",
        not_checked=lapses,
    )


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
    has_source = (snapshot.root / source).is_dir() or any(
        path.startswith(f"{source}/") for path in snapshot.changes
    )
    if has_source and not snapshot.has(str(source / "__init__.py")):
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
