"""Gives an environment the services and migrations that are seen to work, and names the rest."""

from dataclasses import replace
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet.text import digest, printable, tail
from ratchet_ecosystems.base.environment import Environment, Step
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.services.detection.migrations import migrations_of
from ratchet_ecosystems.services.detection.needs import needs_of
from ratchet_ecosystems.services.kinds.kind import Need
from ratchet_ecosystems.services.kinds.registry import KINDS
from ratchet_ecosystems.services.memory_server import with_mongod
from ratchet_ecosystems.services.programs import find_program
from ratchet_ecosystems.services.real_servers import real_server_for
from ratchet_sandbox.protocol import HasImages, Server
from ratchet_sandbox.unconfined import Unconfined


async def with_services(installer: Installer, environment: Environment) -> Environment:
    if environment.fault or not environment.has_tests:
        return environment
    environment = await with_mongod(installer, environment)
    if environment.overrides.services == ():
        return environment
    env = {**environment.overrides.env, **environment.env}  # As the executor has them.
    needs = await off_loop(needs_of, installer.trusted, environment, env)
    if isinstance(installer.executor.sandbox, Unconfined):
        return await off_loop(_without_a_sandbox, environment, needs)
    for need in needs:
        try:
            services = (*environment.services, await _tried(installer, need))
            environment = replace(environment, services=services)
        except EnvironmentFault as fault:
            environment = _with_gap(environment, KINDS[need.kind].title, str(fault))
            # Tests may wait a long time for it, and their end is too late to say why.
            await installer.announce(f"Going on without {environment.not_checked[-1]}")
    if len(environment.services) < len(needs):
        return environment
    steps = await off_loop(migrations_of, installer.trusted, environment.folder, env)
    # With no server they may still fill a file, as for SQLite. Then they are one package's own.
    ours = tuple(step for step in steps if needs or step.folder == environment.folder)
    return await _migrated(installer, environment, ours) if ours else environment


async def _tried(installer: Installer, need: Need) -> Server:
    """Once in a run, however many packages need it."""
    seed = installer.executor.scratch / "services" / digest(repr(need))[:24]
    failure = seed.with_suffix(".failure")
    if failure.exists():
        raise EnvironmentFault(failure.read_text())
    seed.parent.mkdir(mode=0o700, exist_ok=True)
    try:
        server = replace(await _server(installer, need), seed=seed)
        if not seed.exists():
            await _make_seed(installer.executor, server, seed)
    except EnvironmentFault as fault:
        failure.write_text(printable(str(fault)))
        raise
    return server


async def _make_seed(executor: Executor, server: Server, seed: Path) -> None:
    """By starting the server, with none of the repository's code beside it."""
    seed.mkdir()
    seed.chmod(0o777)  # Under Docker the server is another user.
    alone = Environment("", "", services=(replace(server, writes_seed=True),))
    async with executor.empty(alone) as tree:
        try:
            await executor.run(tree, alone, ["true"], is_test=True)
        except EnvironmentFault as fault:
            cure = "Mend that, or leave it out of the package's `services`."
            raise EnvironmentFault(f"{printable(str(fault)).rstrip('.')}. {cure}") from fault


async def _server(installer: Installer, need: Need) -> Server:
    kind, sandbox = KINDS[need.kind], installer.executor.sandbox
    server = Server(kind.name, kind.start(need), hosts=need.hosts, env=kind.variables(need))
    if isinstance(sandbox, HasImages):
        try:
            await sandbox.fetch(need.image, installer.announce)
        except EnvironmentFault as fault:
            cure = f"Run `docker pull {need.image}`."
            raise EnvironmentFault(f"{str(fault).rstrip('.')}. {cure}") from fault
        return replace(server, image=need.image)
    program = await off_loop(find_program, kind)
    if program is None:
        raise EnvironmentFault(
            f"the tests need it, and {kind.programs[-1]} is not on PATH. "
            f"Install it ({kind.package}), or use the Docker sandbox."
        )
    return replace(server, programs=(program.path.parent,), readable=program.readable)


async def _migrated(
    installer: Installer, environment: Environment, steps: tuple[Step, ...]
) -> Environment:
    """Steps that fail on the trusted commit are left out, so a later failure is the patch's."""
    migrated = replace(environment, migrations=steps)
    async with installer.executor.copy(installer.trusted, [migrated]) as tree:
        outcome = await installer.executor.run(tree, migrated, ["true"], is_test=True)
    if not outcome.status:
        return migrated
    cause = f"they reach their cap on {outcome.exceeded}" if outcome.exceeded else ""
    words = cause or " ".join(printable(tail(outcome.stderr, 4)).split())
    return _with_gap(environment, "CI's migrations", f"the tests run without them. {words}")


def _without_a_sandbox(environment: Environment, needs: list[Need]) -> Environment:
    """Tests empty the database that they are given, so they must not find a real one."""
    for need in needs:
        title = KINDS[need.kind].title
        if place := real_server_for(need):
            fault = (
                f"The tests could reach a real {title} {place}, so they are not run with no "
                "sandbox. Use bubblewrap or Docker, or set `services = []` to let them."
            )
            return replace(environment, fault=fault)
        cause = "it is not started with no sandbox, as it would be open to this whole machine."
        environment = _with_gap(environment, title, f"{cause} Use bubblewrap or Docker.")
    return environment


def _with_gap(environment: Environment, what: str, why: str) -> Environment:
    gaps = (*environment.not_checked, f"{environment.label(what)}: {why}")
    return replace(environment, not_checked=tuple(dict.fromkeys(gaps)))
