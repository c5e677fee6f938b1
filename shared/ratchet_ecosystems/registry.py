"""Finds or installs what each project's tools need."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet_ecosystems.base.checker import Checker
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.runner import Runner
from ratchet_ecosystems.custom.checks import own_checker
from ratchet_ecosystems.custom.environment import equip_own_commands
from ratchet_ecosystems.custom.runner import own_runner
from ratchet_ecosystems.go.checks import GO_VET, GOFMT
from ratchet_ecosystems.go.environment import equip_go
from ratchet_ecosystems.go.runner import GO_TEST
from ratchet_ecosystems.node.checks import BIOME, ESLINT, PRETTIER, TSC
from ratchet_ecosystems.node.environment import equip_node
from ratchet_ecosystems.node.runner import JEST, NODE_TEST, NPM_TEST, VITEST
from ratchet_ecosystems.python.checks import BLACK, FLAKE8, MYPY, PYRIGHT, RUFF, RUFF_FORMAT
from ratchet_ecosystems.python.environment import equip_python
from ratchet_ecosystems.python.runner import PYTEST
from ratchet_ecosystems.rust.checks import CLIPPY, RUSTFMT
from ratchet_ecosystems.rust.environment import equip_rust
from ratchet_ecosystems.rust.runner import CARGO_TEST
from ratchet_repo.projects.probe import Project, probe

_EQUIPPERS: dict[str, Callable[[Installer, Project], Awaitable[Environment]]] = {
    "python": equip_python,
    "javascript": equip_node,
    "go": equip_go,
    "rust": equip_rust,
}


async def equip(installer: Installer) -> list[Environment]:
    """One project's fault is recorded on its site, so that it need not stop work on another."""
    environments: list[Environment] = []
    projects = await off_loop(probe, installer.trusted, installer.executor.settings.packages)
    for project in sorted(projects, key=lambda project: not project.language):
        try:
            if project.language:
                environment = await _EQUIPPERS[project.language](installer, project)
            else:
                environment = await equip_own_commands(installer, project, environments)
            environments.append(
                replace(environment, fault=missing_runner(environment))
                if environment.has_tests
                else environment
            )
        except EnvironmentFault as fault:
            environments.append(Environment.of(project, fault=str(fault)))
    return environments


def missing_runner(environment: Environment) -> str:
    """The message for a test runner that the project uses and does not have; else empty."""
    missing = [runner for runner in runners_of(environment) if not runner.is_installed(environment)]
    if environment.fault or not missing:
        return environment.fault
    if environment.python:
        program = environment.python.program
        return f"pytest is not installed for {program}. Run `{program} -m pip install pytest`."
    runner = environment.label(missing[0].name)
    return f"{runner} is not installed. Install the project's dependencies."


_RUNNERS = (PYTEST, VITEST, JEST, NODE_TEST, NPM_TEST, GO_TEST, CARGO_TEST)


def runners_of(environment: Environment) -> list[Runner]:
    """Those that the project uses, whether or not they are installed."""
    if environment.language:
        return [runner for runner in _RUNNERS if runner.name in environment.tools]
    commands = environment.overrides.commands.items()
    return [own_runner(name, command) for name, command in commands if command.gate == "tests"]


def usable_runners(environment: Environment) -> list[Runner]:
    return [
        runner
        for runner in runners_of(environment)
        if runner.is_installed(environment) and not environment.fault
    ]


_CHECKERS = (
    *(RUFF_FORMAT, BLACK, RUFF, FLAKE8, MYPY, PYRIGHT),
    *(PRETTIER, ESLINT, BIOME, TSC),
    *(GOFMT, GO_VET),
    *(RUSTFMT, CLIPPY),
)


def checkers_of(environment: Environment) -> list[Checker]:
    if environment.language:
        return [checker for checker in _CHECKERS if checker.name in environment.tools]
    commands = environment.overrides.commands.items()
    return [own_checker(name, command) for name, command in commands if command.gate != "tests"]
