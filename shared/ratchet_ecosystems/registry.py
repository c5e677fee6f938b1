"""The ecosystems, and what is asked of them all."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.checker import Checker
from ratchet_ecosystems.base.ecosystem import Ecosystem
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.mends import with_variables
from ratchet_ecosystems.base.recipe import combined
from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.base.runner import Runner
from ratchet_ecosystems.custom.ecosystem import CustomEcosystem
from ratchet_ecosystems.go.ecosystem import GoEcosystem
from ratchet_ecosystems.node.ecosystem import NodeEcosystem
from ratchet_ecosystems.python.ecosystem import PythonEcosystem
from ratchet_ecosystems.rust.ecosystem import RustEcosystem
from ratchet_ecosystems.services.mends import with_servers
from ratchet_ecosystems.services.provide import with_services
from ratchet_repo.projects.probe import Project, probe
from ratchet_repo.snapshot import Snapshot

Additions = Mapping[tuple[str, str], Package]
"""What mending has added to recipes, by their folder and language."""

_CUSTOM = CustomEcosystem()
ECOSYSTEMS: tuple[Ecosystem, ...] = (
    PythonEcosystem(),
    NodeEcosystem(),
    GoEcosystem(),
    RustEcosystem(),
    _CUSTOM,
)
_BY_LANGUAGE = {ecosystem.language: ecosystem for ecosystem in ECOSYSTEMS}
_NOT_FOUND = re.compile(
    rf"(?:{'|'.join(e.not_found for e in ECOSYSTEMS if e.not_found)}) '([\w@/-]+)'"
)


def ecosystem_for(language: str | None) -> Ecosystem:
    """By a project's or a file's family. What has none is left to a package's own commands."""
    return _BY_LANGUAGE.get(language or "", _CUSTOM)


async def equip(
    installer: Installer,
    failed: Collection[tuple[str, str]] = (),
    additions: Additions | None = None,
) -> list[Environment]:
    """One project's fault is recorded on its environment, so that it need not stop the others.

    `failed` has the folder and language of those that are not worth a second try.
    """
    built: list[Environment] = []
    for project in sorted(await _projects(installer), key=lambda project: not project.language):
        key = project.folder, project.language
        added = (additions or {}).get(key)
        is_tried = key not in failed
        built.append(
            await _build(installer, project, added, built) if is_tried else Environment.of(project)
        )
    return built


async def equip_again(installer: Installer, old: Environment, added: Package) -> Environment:
    """With additions to its recipe, or with another installer."""
    projects = await _projects(installer)
    project = next(p for p in projects if (p.folder, p.language) == (old.folder, old.language))
    return await _build(installer, project, added, ())


async def equip_new(installer: Installer, project: Project) -> Environment:
    return await _build(installer, project, None, ())


async def relocked_by(installer: Installer, environment: Environment) -> dict[str, bytes]:
    ecosystem = ecosystem_for(environment.language)
    return await ecosystem.relocked(_with_registries(installer), environment)


def _with_registries(installer: Installer) -> Installer:
    return replace(
        installer,
        registry_variables=tuple(name for e in ECOSYSTEMS for name in e.registry_variables),
        certificate_variables=tuple(name for e in ECOSYSTEMS for name in e.certificate_variables),
    )


async def _projects(installer: Installer) -> list[Project]:
    return await off_loop(probe, installer.trusted, installer.executor.settings.packages)


async def _build(
    installer: Installer, project: Project, added: Package | None, built: Sequence[Environment]
) -> Environment:
    installer = _with_registries(installer)
    project = replace(project, overrides=combined(project.overrides, added)) if added else project
    try:
        environment = await ecosystem_for(project.language).build(installer, project, built)
        if environment.has_tests:
            environment = replace(environment, fault=missing_runner(environment))
        return await with_services(installer, environment)
    except EnvironmentFault as fault:
        return Environment.of(project, fault=str(fault))


def mends_for(
    trusted: Snapshot, environment: Environment, failures: Sequence[Result]
) -> Iterator[Package]:
    yield from ecosystem_for(environment.language).mends(trusted, environment, failures)
    yield from with_variables(trusted, environment, failures)
    yield from with_servers(environment, failures)


def runners_of(environment: Environment) -> list[Runner]:
    """Those that the project uses, whether or not they are installed."""
    return ecosystem_for(environment.language).runners_of(environment)


def usable_runners(environment: Environment) -> list[Runner]:
    return [
        runner
        for runner in runners_of(environment)
        if runner.is_installed(environment) and not environment.fault
    ]


def checkers_of(environment: Environment) -> list[Checker]:
    return ecosystem_for(environment.language).checkers_of(environment)


def missing_runner(environment: Environment) -> str:
    """The message for a test runner that the project uses and does not have; else empty."""
    missing = [runner for runner in runners_of(environment) if not runner.is_installed(environment)]
    if environment.fault or not missing:
        return environment.fault
    return ecosystem_for(environment.language).missing_runner(environment, missing[0])


def missing_modules(message: str) -> list[str]:
    """Those that an error could not find, in any ecosystem's words: own commands may run any."""
    return _NOT_FOUND.findall(message)


def versions_in_use(environment: Environment) -> dict[str, str]:
    """Of the project's runtime and of the tools that it uses."""
    names = [
        ecosystem_for(environment.language).runtime,
        *(checker.package for checker in checkers_of(environment)),
        *(runner.package for runner in runners_of(environment)),
    ]
    return {
        name: environment.versions[name] for name in names if name and name in environment.versions
    }
