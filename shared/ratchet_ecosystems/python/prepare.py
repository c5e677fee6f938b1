"""Has uv make a project's environment, from its manifests alone."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import tomli_w

from ratchet.errors import EnvironmentFault
from ratchet_ecosystems.base.credentials import lent_variables
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import read_left_behind
from ratchet_ecosystems.base.install import Attempt, Installer, Scripts, first_failure
from ratchet_ecosystems.python.interpreter import Interpreter
from ratchet_ecosystems.python.needs import FOR_TESTS, FOR_WORK, needs_of, workspace_root
from ratchet_ecosystems.python.own_install import backend_requirements, stand_in_metadata
from ratchet_ecosystems.python.pre_commit import hooks_of
from ratchet_ecosystems.python.sources import Table, as_project, has_own_default, places_in
from ratchet_ecosystems.python.versions import Wish, describe_inside, python_for
from ratchet_repo.paths import joined, name_of
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.requirements import LOCKS, canonical
from ratchet_sandbox.protocol import HOST

PARTLY_INSTALLED = "only those that tests need were installed"
_PACKAGES = ("pytest", "ruff", "black", "flake8", "mypy", "pyright")
_PIPS_SETTINGS = {
    "PIP_INDEX_URL": "UV_DEFAULT_INDEX",
    "PIP_EXTRA_INDEX_URL": "UV_INDEX",
    "PIP_TRUSTED_HOST": "UV_INSECURE_HOST",
    "PIP_CERT": "SSL_CERT_FILE",
}
# The folder is read-only from then on, so nothing would be cached.
_COMPILE = Scripts(("sh", "-c", "env/bin/python -S -m compileall -qq -j0 env/lib backend; true"))


def requirements_of(snapshot: Snapshot, project: Project) -> list[Table]:
    """All that the gates need, then what the tests need, and then that with no lock file."""
    plans = []
    for groups, is_pinned in ((FOR_WORK, True), (FOR_TESTS, True), (FOR_TESTS, False)):
        needs = needs_of(snapshot, project, groups)
        declared = set(map(canonical, needs.requirements))
        pins = {h.package: f"{h.package}=={h.version}" for h in hooks_of(snapshot) if h.version}
        used = {tool.split()[0] for tool in project.tools if groups is FOR_WORK or tool == "pytest"}
        tools = [pins.get(name, name) for name in _PACKAGES if name in used - declared]
        plan = as_project(needs, project.folder, tools, is_pinned)
        uv = plan["tool"]["uv"]
        free = {
            canonical(tool) for tool in tools if "==" in tool
        }  # pre-commit's pin, not the lock's.
        uv["constraint-dependencies"] = [
            p for p in uv["constraint-dependencies"] if canonical(p) not in free
        ]
        plans += [plan] if plan not in plans else []
    return plans


async def with_uv(installer: Installer, project: Project) -> Environment:
    """Ratchet's own, or one for the sandbox's image."""
    bare = Environment.of(project)
    if installer.executor.sandbox.system == HOST:
        from uv import find_uv_bin

        program = Path(find_uv_bin())
        return replace(bare, programs=(program.parent,), readable=(program,))
    pip = ("env/bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    attempt = [("python3", "-m", "venv", "env"), (*pip, "uv"), ("mv", "env/bin/uv", "uv")]
    folder = await installer.prepared(bare, {}, [attempt], (), "uv")
    return replace(bare, programs=(folder,), readable=(folder,))


async def prepare(
    installer: Installer, uv: Environment, project: Project, wish: Wish
) -> tuple[Path, Interpreter, tuple[str, ...]]:
    """The folder, its interpreter, and what could not be followed.

    Where the project pins no Python, its dependencies' complaints may choose another.
    """
    python = await python_for(installer, uv, wish)
    try:
        return await _install(installer, uv, project, python)
    except EnvironmentFault as fault:
        newer = re.search(r"(?:depends on|requires) Python ?(>=[\d.]+)", str(fault))
        older = f"<3.{int(python.version.split('.')[1])}" if "Failed to build" in str(fault) else ""
        if wish.specifier.startswith("==") or not (newer or older):
            raise
        narrower = ",".join(filter(None, (wish.specifier, newer[1] if newer else older)))
        try:
            python = await python_for(installer, uv, Wish(narrower, "A dependency"))
            return await _install(installer, uv, project, python)
        except EnvironmentFault:
            raise fault from None


async def prepare_tool(
    installer: Installer, uv: Environment, python: Interpreter, requirements: Sequence[str]
) -> Path:
    """A folder whose `env` has only these, as pre-commit would make it."""
    install = ("uv", "pip", "install", "--quiet", "--python=env", "--", *requirements)
    attempt = [_new_environment(python), install, _COMPILE]
    fetcher = _fetcher(installer, uv, python, is_default_kept=False)
    return await installer.prepared(fetcher, {}, [attempt], (), requirements[0].replace("==", " "))


async def relock(installer: Installer, project: Project, python: Interpreter) -> dict[str, bytes]:
    declared, root = installer.declared, workspace_root(installer.declared, project.folder)
    locks = [name for name in LOCKS if declared.has(joined(root, name))]
    if not (
        locks and installer.changes(lambda path: name_of(path) in ("pyproject.toml", "Pipfile"))
    ):
        return {}
    if "uv.lock" not in locks:
        raise EnvironmentFault(f"Only its own tool can update {locks[0]}.")
    files = installer.manifests(root, lambda path: name_of(path) in ("pyproject.toml", "uv.lock"))
    # The lock's own indexes: a mirror's addresses must not get into it.
    uv = await with_uv(installer, Project(project.folder, project.language, project.tools))
    fetcher = _fetcher(installer, uv, python, is_default_kept=True)
    command = ("uv", "lock", "--quiet", "--no-build", f"--python={python.program}")
    folder = await installer.prepared(fetcher, files, [[command]], files, "the new uv.lock")
    return {joined(root, "uv.lock"): read_left_behind(folder / "uv.lock")}


async def _install(
    installer: Installer, uv: Environment, project: Project, python: Interpreter
) -> tuple[Path, Interpreter, tuple[str, ...]]:
    trusted, declared = installer.trusted, installer.declared
    plans, patched = requirements_of(trusted, project), requirements_of(declared, project)
    if strange := places_in(patched[0]) - (set() if installer.vetted else places_in(plans[0])):
        raise EnvironmentFault(f"{min(strange)} is a new source of packages, so it is not used.")
    if patched == plans:
        installer, patched = replace(installer, patched=None), []
    homes = needs_of(declared, project, FOR_WORK).projects
    backend = backend_requirements(trusted, homes)
    files = {
        f"needs{n}/pyproject.toml": tomli_w.dumps(p).encode()
        for n, p in enumerate([*plans, *patched[:1]])
    }
    files |= {
        f"wheels/{p}": trusted.read(p) or b""
        for p in trusted.paths
        if p.endswith(".whl") and p in str(plans)
    }
    files |= stand_in_metadata(declared, homes)
    attempts: list[Attempt] = [
        [
            _new_environment(python),
            *([_pip(0, "--target=../backend", "--", *backend)] if backend else []),
            _pip(number, "--requirements=pyproject.toml"),
            *(
                [_pip(len(plans), "--requirements=pyproject.toml", "--no-build", "--exact")]
                if patched
                else []
            ),
            _COMPILE,
        ]
        for number in range(len(plans))
    ]
    fetcher = _fetcher(installer, uv, python, has_own_default(plans[0]))
    folder = await installer.prepared(fetcher, files, attempts, files)
    seen = replace(fetcher, env={}, readable=(*python.installation, folder))
    made = await describe_inside(installer, seen, str(folder / "env/bin/python"))
    lapse = f"{project.label('the dependencies')}: {PARTLY_INSTALLED}"
    return folder, made, (f"{lapse}: {first_failure(folder)}",) if first_failure(folder) else ()


def _new_environment(python: Interpreter) -> tuple[str, ...]:
    return ("uv", "venv", "--quiet", "--no-project", f"--python={python.program}", "env")


def _pip(number: int, *arguments: str) -> tuple[str, ...]:
    return (
        "uv",
        "pip",
        "install",
        "--quiet",
        f"--directory=needs{number}",
        "--python=../env",
        *arguments,
    )


def _fetcher(
    installer: Installer, uv: Environment, python: Interpreter, is_default_kept: bool
) -> Environment:
    """uv is told what the user has told pip and Poetry, unless the project has its own index."""
    told = {
        ours: os.environ[theirs] for theirs, ours in _PIPS_SETTINGS.items() if theirs in os.environ
    }
    if is_default_kept:
        told.pop("UV_DEFAULT_INDEX", None)
    for name, value in lent_variables(installer.executor.settings).items():
        told[name.replace("POETRY_HTTP_BASIC_", "UV_INDEX_")] = value
    return replace(
        uv,
        readable=(*uv.readable, *python.installation),
        versions={"python": python.version},
        env={"UV_LINK_MODE": "copy", "UV_PYTHON_DOWNLOADS": "never"},
        fetching=told | ({"UV_NO_BUILD": "1"} if installer.vetted else {}),
    )
