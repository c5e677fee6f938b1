"""Runs a project's tools on disposable copies, in the sandbox."""

import os
import shutil
import stat
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from urllib.parse import quote

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet.settings.load import Settings
from ratchet.storage import remove_tree
from ratchet_ecosystems.base.builds import Builds, Built
from ratchet_ecosystems.base.environment import Environment, Step
from ratchet_ecosystems.base.services import as_test_command
from ratchet_repo.snapshot import Snapshot
from ratchet_sandbox.protocol import Command, Limits, Outcome, Sandbox, Tree
from ratchet_workspace.kept.copies import Copies
from ratchet_workspace.kept.listing import listing_of
from ratchet_workspace.kept.replica import Replica

# For every command, since any may start Python.
_STEADY = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONHASHSEED": "0", "NO_COLOR": "1"}
_AS_CI_WOULD = ("sh", "-c", 'exec "$(command -v bash || echo sh)" -c "$1"', "sh")
_LEAST_ROOM = 2**20
_LARGEST_RESULT = 256 * 2**20


@dataclass(frozen=True)
class Executor:
    """One run's way to the sandbox, with its scratch folder and its tools' caches."""

    sandbox: Sandbox
    settings: Settings
    origin: Path
    scratch: Path
    # Where the trusted commit's differs from the base's.
    trusted_config: Mapping[str, bytes | None]
    copies: Copies
    _builds: Builds = field(default_factory=Builds)

    @property
    def caches(self) -> Path:
        """What tools have built during this run. Only the base's share of it is ever kept."""
        return Replica(self.scratch / "caches", {}).files

    @property
    def compiled(self) -> Path:
        """What the base's tests left beside its source, laid out as that is, for later tests."""
        return self.caches / "+compiled"  # No tool's label has that character.

    def cache(self, environment: Environment, tool: str) -> Path:
        program = tool.partition(" ")[0]  # `go vet` and `go test` share theirs.
        folder = self.caches / quote(environment.label(program), safe="").replace("%", "_")
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def configured(self, snapshot: Snapshot) -> Snapshot:
        return snapshot.updated({**self.trusted_config, **snapshot.changes})

    @asynccontextmanager
    async def folder(self, inside: Path | None = None) -> AsyncIterator[Path]:
        path = Path(tempfile.mkdtemp(dir=inside or self.scratch))
        try:
            yield path
        finally:
            await off_loop(remove_tree, path)

    @asynccontextmanager
    async def copy(
        self,
        snapshot: Snapshot,
        environments: Sequence[Environment] = (),
        is_built: bool = True,
        for_tests: bool = False,
    ) -> AsyncIterator[Tree]:
        if is_built and len(environments) > 1:
            await self.build(snapshot, environments)
        state = self.configured(snapshot)
        compiled = (
            await off_loop(listing_of, self.compiled)
            if for_tests and self.compiled.exists()
            else {}
        )
        async with self.copies.holding(state, self.scratch, compiled) as files:
            tree = Tree(files, self.origin, self.copies.lent_to(state))
            for environment in environments:
                await off_loop(environment.furnish, tree.copy)
            if is_built:
                await self._build(tree, snapshot, environments)
            yield tree

    async def build(
        self, snapshot: Snapshot, environments: Sequence[Environment]
    ) -> dict[Step, Built]:
        """How each build step does on this state.

        Packages are built apart, as their tests run: a step may skip what another has made.
        """
        done: dict[Step, Built] = {}
        for environment in {e.build: e for e in environments if e.build}.values():
            async with self.copy(snapshot, [environment], is_built=False) as tree:
                done |= await self._build(tree, snapshot, [environment])
        return done

    async def rebuild(
        self, tree: Tree, snapshot: Snapshot, environments: Sequence[Environment]
    ) -> None:
        """In a copy whose source has changed. Ratchet's own steps only link to the source."""
        theirs = [replace(e, build=tuple(s for s in e.build if not s.title)) for e in environments]
        await self._build(tree, snapshot, theirs)

    async def _build(
        self, tree: Tree, snapshot: Snapshot, environments: Sequence[Environment]
    ) -> dict[Step, Built]:
        done: dict[Step, Built] = {}
        for environment in {e.build: e for e in environments}.values():
            for number, step in enumerate(environment.build):
                there = replace(environment, folder=step.folder)
                programs = tuple(self.sandbox.root(tree) / f for f in environment.local_programs)
                there = replace(there, programs=(*programs, *there.programs))
                run = partial(self.run, tree, there, (*_AS_CI_WOULD, step.run), env={"CI": "1"})
                sources = tuple(sorted(mount.source for mount in there.mounts))
                setting = self.sandbox.root(tree), sources, there.release, str(there.overrides.env)
                key = setting, environment.build[:number]
                done[step] = await self._builds.apply(step, snapshot, tree.copy, key, run)
        return done

    @asynccontextmanager
    async def empty(self, environment: Environment) -> AsyncIterator[Tree]:
        """For a command that needs none of the repository."""
        async with self.folder() as folder:
            (folder / "tree" / environment.folder).mkdir(parents=True)
            yield Tree(folder / "tree", self.origin)

    async def run(
        self,
        tree: Tree,
        environment: Environment,
        argv: Sequence[str],
        *,
        seconds: float | None = None,
        env: Mapping[str, str] | None = None,
        writable: Sequence[Path] = (),
        is_test: bool = False,
    ) -> Outcome:
        installed = (self.sandbox.root(tree) / folder for folder in environment.local_programs)
        command = Command(
            argv=tuple(argv),
            tree=tree,
            limits=Limits(seconds or self.settings.gate_timeout, self.settings.memory_mb),
            folder=environment.folder,
            env={**_STEADY, **environment.overrides.env, **environment.env, **(env or {})},
            readable=environment.readable,
            writable=tuple(writable),
            lent={mount.place: mount.source for mount in environment.mounts},
            programs=(*installed, *environment.programs),
        )
        if is_test:
            command = as_test_command(command, environment, self.sandbox.root(tree))
        outcome = await self.sandbox.run(command)
        if shutil.disk_usage(self.scratch).free < _LEAST_ROOM:  # Then its results mean nothing.
            raise EnvironmentFault(f"The disk that holds {self.scratch.parent} is full.")
        return outcome

    def in_repository(self, tree: Tree, folder: str, reported: str) -> str | None:
        """A path as a tool in `folder` printed it, from the root; None if it lies outside."""
        root = self.sandbox.root(tree)
        path = Path(os.path.normpath(root / folder / reported.removeprefix("file://")))
        return str(path.relative_to(root)) if path.is_relative_to(root) else None


def reports_in(folder: Path, glob: str) -> list[Path]:
    """The files that a command has written, unless a link leads them out of its folder."""
    found = sorted(folder.glob(glob)) if glob else []
    return [file for file in found if file.resolve().is_relative_to(folder) and file.is_file()]


def read_left_behind(path: Path, start_only: int | None = None) -> bytes:
    """Read what sandboxed code wrote. It could have left a link to a host file, or a pipe."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with suppress(OSError), open(path, "rb", opener=lambda name, _: os.open(name, flags)) as file:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode) and (start_only or status.st_size <= _LARGEST_RESULT):
            return file.read(start_only)
    return b""
