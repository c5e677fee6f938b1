"""Finds or installs what each project's tools need."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet_gates.provisioning.compiled import equip_go, equip_rust
from ratchet_gates.provisioning.node import equip_node
from ratchet_gates.provisioning.own_commands import equip_own_commands
from ratchet_gates.provisioning.python import equip_python
from ratchet_gates.provisioning.supply import Supply
from ratchet_gates.runners import runners_of
from ratchet_gates.site import Site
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
