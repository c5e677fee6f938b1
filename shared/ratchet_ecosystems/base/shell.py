"""A shell that lasts, in the sandbox: its folder, variables and background jobs stay."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ratchet.text import tail
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor, read_left_behind
from ratchet_sandbox.protocol import Limits, Outcome, Tree

# Each command has a process of its own, so that `exit` or `set -e` ends nothing else.
_EACH = """__box=$1; shift
[ ! -e "$__box/kept" ] || { . "$__box/kept"; cd "$PWD"; } 2>/dev/null
trap '{ set +e; pwd >"$__box/folder"; { export -p; declare -f; } >"$__box/kept"; } 2>/dev/null' EXIT
set -a; . "$__box/command"
"""
_SERVE = """while :; do
  until [ -e "$1/order" ]; do sleep 0.05; done; mv "$1/order" "$1/command"
  "$(command -v bash || echo sh)" -c "$2" sh "$1" >"$1/output" 2>&1 </dev/null
  echo $? >"$1/status"
done"""
_UNATTENDED = {"CI": "1", "PAGER": "cat", "GIT_PAGER": "cat"}
_LIFETIME_SECONDS = 86_400
_POLLING_SECONDS = 0.02


class Ran(NamedTuple):
    """How one command ended."""

    output: str
    status: int | None  # None: it was stopped, and the shell's background jobs with it.
    why_stopped: str = ""
    folder: str = ""  # Where the next begins, as the sandbox shows it.


@dataclass
class Shell:
    """It starts with its first command, and again after one that had to be stopped."""

    executor: Executor
    tree: Tree
    environment: Environment
    box: Path  # The sandbox can write to it, so nothing in it is followed or written through.
    _serving: asyncio.Future[Outcome] | None = None

    async def run(self, command: str, seconds: float) -> Ran:
        for name in ("output", "status"):
            (self.box / name).unlink(missing_ok=True)
        draft = self.box.with_suffix(".order")
        draft.write_bytes(command.encode(errors="replace") + b"\n")
        draft.replace(self.box / "order")
        self._serving = self._serving or asyncio.ensure_future(self._serve())
        end, why = time.monotonic() + seconds, ""
        while not (why or (status := self._read("status").strip()).isdigit()):
            await asyncio.sleep(_POLLING_SECONDS)
            why = f"it took over {seconds:g} s" if time.monotonic() > end else self._trouble()
        if why:
            await self.aclose()
        folder = self._read("folder").strip()
        return Ran(self._read("output"), None if why else int(status), why, folder)

    async def aclose(self) -> None:
        if serving := self._serving:
            self._serving = None
            serving.cancel()
            await asyncio.gather(serving, return_exceptions=True)

    async def _serve(self) -> Outcome:
        return await self.executor.run(
            self.tree,
            self.environment,
            ("sh", "-c", _SERVE, "sh", str(self.box), _EACH),
            seconds=_LIFETIME_SECONDS,
            env=_UNATTENDED,
            writable=(self.box,),
            is_test=True,
        )

    def _trouble(self) -> str:
        if (serving := self._serving) and serving.done():
            self._serving, ended = None, serving.result()
            said = f"the shell ended. {tail(ended.stderr, 3)}".strip(". ")
            return f"it passed the cap on {ended.exceeded}" if ended.exceeded else said
        output = self.box / "output"
        is_flood = output.is_file() and output.lstat().st_size > Limits.output_bytes
        return "it printed too much" if is_flood else ""

    def _read(self, name: str) -> str:
        return read_left_behind(self.box / name, Limits.output_bytes).decode(errors="replace")


def as_one(environments: Sequence[Environment], root: Path) -> Environment:
    """All of them at once, at the repository's root. Where they differ, the first has its way."""
    env: dict[str, str] = {}
    for environment in reversed(environments):
        env |= {**environment.overrides.env, **environment.env}
    local = (root / folder for one in environments for folder in one.local_programs)
    servers = {server.name: server for one in reversed(environments) for server in one.services}
    steps = dict.fromkeys(step for one in environments for step in one.migrations)
    return Environment(
        "",
        "",
        programs=tuple(dict.fromkeys((*local, *(p for e in environments for p in e.programs)))),
        readable=tuple(dict.fromkeys(path for one in environments for path in one.readable)),
        env=env,
        mounts=tuple(dict.fromkeys(mount for one in environments for mount in one.mounts)),
        services=tuple(servers.values()),
        # One that fails may be what the shell is needed to mend.
        migrations=tuple(replace(step, run=f"({step.run}\n) || true") for step in steps),
    )
