"""An environment with its services, and commands run in it. Nothing is installed."""

from dataclasses import dataclass

from ratchet.git.command import head_commit
from ratchet.settings.load import load_settings
from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.services.provide import with_services
from ratchet_sandbox.selection import open_sandbox
from ratchet_workspace.checkout import open_workspace


@dataclass
class Served:
    installer: Installer
    environment: Environment
    said: list[str]

    async def run(self, script, is_test=True):
        executor, argv = self.installer.executor, ["bash", "-c", script]
        async with executor.copy(self.installer.trusted) as tree:
            return await executor.run(tree, self.environment, argv, is_test=is_test)


async def served(repo, env=None, sandbox=None, **fields):
    said = []

    async def announce(text):
        said.append(text)

    scratch = repo.path.with_name("scratch")
    scratch.mkdir()
    settings = load_settings({"sandbox": sandbox} if sandbox else {})
    workspace = open_workspace(repo.path, head_commit(repo.path), scratch, is_checkout=True)
    base = workspace.base
    executor = Executor(
        await open_sandbox(settings), settings, repo.path, scratch, {}, workspace.copies
    )
    installer = Installer(executor, base, announce)
    fields = {"has_tests": True, "overrides": Package(env=env or {}), **fields}
    return Served(installer, await with_services(installer, Environment("", "", **fields)), said)
