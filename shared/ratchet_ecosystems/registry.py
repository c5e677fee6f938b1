"""Finds or installs what each project's tools need."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet_ecosystems.base.checker import Checker
from ratchet_ecosystems.base.environment import Site
from ratchet_ecosystems.base.install import Supply
from ratchet_ecosystems.base.runner import Runner
from ratchet_ecosystems.custom.checks import own_checker
from ratchet_ecosystems.custom.environment import equip_own_commands
from ratchet_ecosystems.custom.runner import own_runner
from ratchet_ecosystems.go.checks import GO_VET, GOFMT
from ratchet_ecosystems.go.environment import equip_go, equip_rust
from ratchet_ecosystems.go.runner import GO_TEST
from ratchet_ecosystems.node.checks import BIOME, ESLINT, PRETTIER, TSC
from ratchet_ecosystems.node.environment import equip_node
from ratchet_ecosystems.node.runner import JEST, NODE_TEST, NPM_TEST, VITEST
from ratchet_ecosystems.python.checks import BLACK, FLAKE8, MYPY, PYRIGHT, RUFF, RUFF_FORMAT
from ratchet_ecosystems.python.environment import equip_python
from ratchet_ecosystems.python.runner import PYTEST
from ratchet_ecosystems.rust.checks import CLIPPY, RUSTFMT
from ratchet_ecosystems.rust.runner import CARGO_TEST
from ratchet_repo.projects.probe import Project, probe

_EQUIPPERS: dict[str, Callable[[Supply, Project], Awaitable[Site]]] = {
    "python": equip_python,
    "javascript": equip_node,
    "go": equip_go,
    "rust": equip_rust,
}


async def equip(supply: Supply) -> list[Site]:
    """One project's fault is recorded on its site, so that it need not stop work on another."""
    sites: list[Site] = []
    projects = await off_loop(probe, supply.trusted, supply.rig.settings.packages)
    for project in sorted(projects, key=lambda project: not project.language):
        try:
            if project.language:
                site = await _EQUIPPERS[project.language](supply, project)
            else:
                site = await equip_own_commands(supply, project, sites)
            sites.append(replace(site, fault=missing_runner(site)) if site.has_tests else site)
        except EnvironmentFault as fault:
            sites.append(Site.of(project, fault=str(fault)))
    return sites


def missing_runner(site: Site) -> str:
    """The message for a test runner that the project uses and does not have; else empty."""
    missing = [runner for runner in runners_of(site) if not runner.is_installed(site)]
    if site.fault or not missing:
        return site.fault
    if site.python:
        program = site.python.program
        return f"pytest is not installed for {program}. Run `{program} -m pip install pytest`."
    return f"{site.label(missing[0].name)} is not installed. Install the project's dependencies."


_RUNNERS = (PYTEST, VITEST, JEST, NODE_TEST, NPM_TEST, GO_TEST, CARGO_TEST)


def runners_of(site: Site) -> list[Runner]:
    """Those that the project uses, whether or not they are installed."""
    if site.language:
        return [runner for runner in _RUNNERS if runner.name in site.tools]
    commands = site.overrides.commands.items()
    return [own_runner(name, command) for name, command in commands if command.gate == "tests"]


def usable_runners(site: Site) -> list[Runner]:
    return [runner for runner in runners_of(site) if runner.is_installed(site) and not site.fault]


_CHECKERS = (
    *(RUFF_FORMAT, BLACK, RUFF, FLAKE8, MYPY, PYRIGHT),
    *(PRETTIER, ESLINT, BIOME, TSC),
    *(GOFMT, GO_VET),
    *(RUSTFMT, CLIPPY),
)


def checkers_of(site: Site) -> list[Checker]:
    if site.language:
        return [checker for checker in _CHECKERS if checker.name in site.tools]
    commands = site.overrides.commands.items()
    return [own_checker(name, command) for name, command in commands if command.gate != "tests"]
