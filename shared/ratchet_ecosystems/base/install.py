"""The prepare step: the one place where anything runs with a network."""

import asyncio
import fcntl
import hashlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet.settings.load import agent_home
from ratchet.storage import remove_tree
from ratchet.text import tail
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_repo.projects.file_roles import is_configuration
from ratchet_repo.snapshot import Snapshot
from ratchet_sandbox.protocol import Command, Limits, Outcome, Tree

# All that an installer learns of the user's environment: the way to their registries.
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_CERTIFICATES = ("SSL_CERT_FILE",)
_SECONDS = 1800
_TRIAL_SECONDS = 60

Recipe = Sequence[Sequence[str]]
"""Commands that must all succeed."""


@dataclass(frozen=True)
class Installer:
    """Installs dependencies from the trusted commit's manifests, and keeps what it made."""

    executor: Executor
    trusted: Snapshot  # The base, with the trusted commit's manifests and settings.
    announce: Callable[[str], Awaitable[None]]
    # Each is looked for once.
    toolchains: dict[str, Environment | None] = field(default_factory=dict)
    # The ecosystems' own variables. One installer may start another's, so each gets them all.
    registry_variables: tuple[str, ...] = ()
    certificate_variables: tuple[str, ...] = ()

    async def try_out(self, environment: Environment, argv: Sequence[str]) -> Outcome:
        """Run a toolchain's own program in the sandbox, with none of the repository."""
        async with self.executor.empty(environment) as tree:
            return await self.executor.run(tree, environment, argv, seconds=_TRIAL_SECONDS)

    def manifests(self, folder: str) -> dict[str, bytes]:
        """An installer is shown these, and never the source."""
        prefix = f"{folder}/".lstrip("/")
        return {
            path.removeprefix(prefix): self.trusted.read(path) or b""
            for path in self.trusted.paths
            if path.startswith(prefix) and (is_configuration(path) or path.endswith(".patch"))
        }

    async def prepared(
        self,
        environment: Environment,
        files: Mapping[str, bytes],
        recipes: Sequence[Recipe],
        deciding: object,
    ) -> Path:
        """A folder with these files, in which the first recipe that works has been run.

        It is made once for each value of `deciding`. In a command, $RATCHET_DEPS names it.
        """
        key = repr(
            (self.executor.sandbox.system, sorted(environment.versions.items()), recipes, deciding)
        )
        name = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:24]
        folder = (agent_home() / "cache/prepared" / name).resolve()
        done = folder.with_suffix(".done")
        async with _locked(folder.with_suffix(".lock")):
            if not (done.exists() and folder.exists()):
                await self.announce(f"Installing {environment.label('the dependencies')}, once")
                await self._install(environment, folder, files, recipes)
            done.touch()
        return folder

    async def _install(
        self,
        environment: Environment,
        folder: Path,
        files: Mapping[str, bytes],
        recipes: Sequence[Recipe],
    ) -> None:
        for recipe in recipes:
            await off_loop(_lay_out, folder, files)
            for argv in recipe:
                outcome = await self.executor.sandbox.run(self._command(environment, folder, argv))
                if outcome.status:
                    break
            else:
                return
        await off_loop(remove_tree, folder)
        cause = f"it reached its cap on {outcome.exceeded}" if outcome.exceeded else ""
        words = cause or " ".join(tail(outcome.stderr or outcome.stdout, 4).split())
        raise EnvironmentFault(f"Cannot install {environment.label('the dependencies')}: {words}")

    def _command(self, environment: Environment, folder: Path, argv: Sequence[str]) -> Command:
        certificates = (*_CERTIFICATES, *self.certificate_variables)
        passed = (*_PROXIES, *self.registry_variables, *certificates)
        env = {name: os.environ[name] for name in passed if name in os.environ}
        bundles = {Path(env[name]) for name in certificates if name in env}
        env |= {
            **environment.env,
            **environment.overrides.env,
            "RATCHET_DEPS": str(folder),
            "NO_COLOR": "1",
        }
        return Command(
            argv=tuple(with_deps(word, folder) for word in argv),
            tree=Tree(folder, folder),
            limits=Limits(_SECONDS, self.executor.settings.memory_mb, file_bytes=2**33),
            env={name: with_deps(value, folder) for name, value in env.items()},
            readable=(*environment.readable, *filter(Path.is_file, bundles)),
            programs=environment.programs,
            network=True,
        )


def with_deps(text: str, folder: Path) -> str:
    return text.replace("$RATCHET_DEPS", str(folder))


def _lay_out(folder: Path, files: Mapping[str, bytes]) -> None:
    remove_tree(folder)
    folder.mkdir()
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)


@asynccontextmanager
async def _locked(path: Path) -> AsyncIterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                await asyncio.sleep(0.2)
        yield
