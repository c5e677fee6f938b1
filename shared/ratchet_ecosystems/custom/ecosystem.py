"""The ecosystem of a package's own commands."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from ratchet_ecosystems.base.by_hand import ByHand
from ratchet_ecosystems.base.checker import Call, Checker
from ratchet_ecosystems.base.ecosystem import Ecosystem
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.runner import Runner
from ratchet_ecosystems.custom.checks import own_checker
from ratchet_ecosystems.custom.environment import equip_own_commands
from ratchet_ecosystems.custom.runner import own_runner
from ratchet_repo.projects.probe import Project


class CustomEcosystem(Ecosystem):
    """Its runners and checkers are whatever the `packages` setting gives."""

    language = ""
    runners = ()
    checkers = ()

    async def build(
        self, installer: Installer, project: Project, built: Sequence[Environment]
    ) -> Environment:
        return await equip_own_commands(installer, project, built)

    def by_hand(self, call: Call, checkout: Path) -> ByHand:
        package = call.environment.overrides
        tools = {name: [shlex.join(command.run)] for name, command in package.commands.items()}
        return ByHand([shlex.join(package.prepare)] if package.prepare else [], tools)

    def runners_of(self, environment: Environment) -> list[Runner]:
        commands = environment.overrides.commands.items()
        return [own_runner(name, command) for name, command in commands if command.gate == "tests"]

    def checkers_of(self, environment: Environment) -> list[Checker]:
        commands = environment.overrides.commands.items()
        return [own_checker(name, command) for name, command in commands if command.gate != "tests"]
