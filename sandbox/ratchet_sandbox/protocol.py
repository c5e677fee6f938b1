"""What a sandbox is asked to run, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

HOST = "host"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
Cap = Literal["time", "memory", "processes", "output"]


@dataclass(frozen=True)
class Limits:
    """The caps on one command and its children."""

    seconds: float
    memory_mb: int = 4096
    processes: int = 256
    output_bytes: int = 32 * 2**20
    file_bytes: int = 2**30

    def exceeded_by(self, seconds: float, output: int, processes: int, memory: int) -> Cap | None:
        """Output and memory are in bytes."""
        over: dict[Cap, bool] = {
            "time": seconds > self.seconds,
            "output": output > self.output_bytes,
            "processes": processes > self.processes,
            "memory": memory > self.memory_mb * 2**20,
        }
        return next((cap for cap, is_over in over.items() if is_over), None)

    @property
    def tasks(self) -> int:
        """The kernel's limit, which counts threads too, and holds between a supervisor's looks."""
        return self.processes * 8


@dataclass(frozen=True)
class Tree:
    """A disposable copy of a repository, and the path of the checkout that it stands in for."""

    copy: Path
    origin: Path


@dataclass(frozen=True)
class Command:
    """A program to run, with all that it may see and use."""

    argv: tuple[str, ...]
    tree: Tree
    limits: Limits
    folder: str = ""  # The working directory, within the tree.
    env: Mapping[str, str] = field(default_factory=dict)
    readable: tuple[Path, ...] = ()  # Host paths, each seen at its own path.
    writable: tuple[Path, ...] = ()
    lent: Mapping[str, Path] = field(default_factory=dict)  # Host folders, read-only in the tree.
    programs: tuple[Path, ...] = ()  # Folders to search before the sandbox's own.
    network: bool = False

    def environment(self, own_path: str, home: str) -> dict[str, str]:
        path = ":".join([*map(str, self.programs), own_path])
        return {"PATH": path, "HOME": home, "USER": "ratchet", "LANG": "C.UTF-8", **self.env}


@dataclass(frozen=True)
class Outcome:
    """How a command ended, and what it printed."""

    status: int
    stdout: str
    stderr: str
    seconds: float
    exceeded: Cap | None = None  # The cap at which the command was stopped.


class Sandbox(Protocol):
    """A failing command is an Outcome. A sandbox that does not work is an EnvironmentFault."""

    name: str
    system: str  # What supplies /usr: HOST, or an image's id.

    def root(self, tree: Tree) -> Path:
        """The path at which commands see the copy."""

    async def run(self, command: Command) -> Outcome:
        """Run to the end or to a cap. No process outlives the call, even a cancelled one."""
