"""The prepare step: the one place where anything runs with a network."""

import asyncio
import fcntl
import hashlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet.redaction import redact
from ratchet.settings.load import agent_home
from ratchet.storage import remove_tree
from ratchet_ecosystems.base.credentials import furnish_home, lent_variables
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.tool_output import cause_of_failure
from ratchet_repo.projects.file_roles import is_configuration
from ratchet_repo.snapshot import Snapshot
from ratchet_sandbox.protocol import Command, Limits, Outcome, Tree

# All that an installer learns of the user's environment: the way to their registries.
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_CERTIFICATES = ("SSL_CERT_FILE", "GIT_SSL_CAINFO")
_SECONDS = 1800
_TRIAL_SECONDS = 60

Attempt = Sequence[Sequence[str]]
"""Commands that must all succeed."""


class Scripts(tuple[str, ...]):
    """A command that runs dependencies' install scripts. It is lent no credentials."""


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
    afresh: bool = False  # It installs even where the user's own dependencies are at hand.
    # With a patch's manifests. Nothing that it brings may run while there is a network.
    patched: Snapshot | None = None
    # The real base, where `trusted` has a project that a patch founds. The same holds for that.
    vetted: Snapshot | None = None
    _failed: dict[str, EnvironmentFault] = field(default_factory=dict)  # Packages share installs.

    @property
    def declared(self) -> Snapshot:
        """What says which dependencies to install."""
        return self.patched or self.trusted

    def changes(self, decides: Callable[[str], object]) -> bool:
        """Whether a patch changes one of the files that decide an install."""
        paths = {*self.patched.changes, *self.trusted.changes} if self.patched else ()
        return any(decides(p) and self.declared.read(p) != self.trusted.read(p) for p in paths)

    async def try_out(self, environment: Environment, argv: Sequence[str]) -> Outcome:
        """Run a toolchain's own program in the sandbox, with none of the repository."""
        async with self.executor.empty(environment) as tree:
            return await self.executor.run(tree, environment, argv, seconds=_TRIAL_SECONDS)

    def manifests(
        self, folder: str, decides: Callable[[str], object] = is_configuration
    ) -> dict[str, bytes]:
        """An installer is shown these, and never the source."""
        prefix = f"{folder}/".lstrip("/")
        return {
            path.removeprefix(prefix): self.declared.read(path) or b""
            for path in self.declared.paths
            if path.startswith(prefix) and (decides(path) or path.endswith(".patch"))
        }

    async def prepared(
        self,
        environment: Environment,
        files: Mapping[str, bytes],
        attempts: Sequence[Attempt],
        deciding: object,
        what: str = "",
    ) -> Path:
        """A folder with these files, in which the first attempt that works has been run.

        It is made once for each value of `deciding`. In a command, $RATCHET_DEPS names it.
        """
        key = repr(
            (self.executor.sandbox.system, sorted(environment.versions.items()), attempts, deciding)
        )
        key += " unvetted" if self.vetted else ""
        name = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:24]
        folder = (agent_home() / "cache/prepared" / name).resolve()
        done, what = folder.with_suffix(".done"), what or environment.label("the dependencies")
        async with _locked(folder.with_suffix(".lock")):
            if name not in self._failed and not (done.exists() and folder.exists()):
                await self.announce(f"Installing {what}, once")
                causes = await self._install(environment, folder, files, attempts)
                if len(causes) < len(attempts):
                    done.write_text("".join(causes[:1]))
                else:
                    await off_loop(remove_tree, folder)
                    self._failed[name] = EnvironmentFault(f"Cannot install {what}: {causes[-1]}")
            if name in self._failed:
                raise self._failed[name]
            done.touch()
        return folder

    async def _install(
        self,
        environment: Environment,
        folder: Path,
        files: Mapping[str, bytes],
        attempts: Sequence[Attempt],
    ) -> list[str]:
        """Why each attempt failed, up to the one that worked."""
        causes = []
        async with self.executor.folder() as home:
            await off_loop(furnish_home, self.executor.settings, home)
            for attempt in attempts:
                await off_loop(_lay_out, folder, files)
                for argv in attempt:
                    command = self._command(environment, folder, argv)
                    command = self._confined(command, argv, environment, home)
                    if (outcome := await self.executor.sandbox.run(command)).status:
                        causes.append(redact(cause_of_failure(outcome)).replace(f"{folder}/", ""))
                        break
                else:
                    break
        return causes

    def _command(self, environment: Environment, folder: Path, argv: Sequence[str]) -> Command:
        certificates = (*_CERTIFICATES, *self.certificate_variables)
        env = {name: os.environ[name] for name in (*_PROXIES, *certificates) if name in os.environ}
        bundles = {Path(env[name]) for name in certificates if name in env}
        # Not those that mending has added: a model may have chosen them.
        own = {name for given in self.executor.settings.packages.values() for name in given.env}
        env |= {
            **environment.env,
            **{name: value for name, value in environment.overrides.env.items() if name in own},
            "RATCHET_DEPS": str(folder),
            "NO_COLOR": "1",
            "UV_SYSTEM_CERTS": "1",  # Its own list would not have a company's mirror.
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

    def _confined(
        self, command: Command, argv: Sequence[str], environment: Environment, home: Path
    ) -> Command:
        """Credentials go to the commands that fetch, and to no others."""
        if isinstance(argv, Scripts):
            return replace(command, network=not (self.patched or self.vetted))
        env = {name: os.environ[name] for name in self.registry_variables if name in os.environ}
        env |= {
            **lent_variables(self.executor.settings),
            **environment.fetching,
            **command.env,
            "HOME": str(home),
        }
        return replace(command, env=env, writable=(home,))


def first_failure(folder: Path) -> str:
    """Why a prepared folder was not made by the first attempt. Empty if it was."""
    return folder.with_suffix(".done").read_text()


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
