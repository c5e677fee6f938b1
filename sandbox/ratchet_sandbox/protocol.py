"""What a sandbox is asked to run, and what comes back."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

HOST = "host"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
Cap = Literal["time", "memory", "processes", "output"]
Announce = Callable[[str], Awaitable[None]]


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
    lent: Mapping[str, Path] = field(default_factory=dict)  # Read-only, by their places in it.


@dataclass(frozen=True)
class Server:
    """A throwaway server on a command's own loopback. It sees none of the command's variables."""

    name: str
    start: str  # A shell script. It ends once the server is ready, and leaves it running.
    image: str = ""  # Has its programs, under Docker.
    programs: tuple[Path, ...] = ()  # Host folders that have them, under bubblewrap.
    readable: tuple[Path, ...] = ()
    hosts: tuple[str, ...] = ()  # Names for loopback.
    env: Mapping[str, str] = field(default_factory=dict)  # Defaults for the command's variables.
    # A host folder for what one start saves the next. The script finds it in $SEED. It differs
    # from run to run, so it is no part of what the server is.
    seed: Path | None = field(default=None, repr=False, compare=False)
    writes_seed: bool = False  # Only ever beside a command of our own.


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
    servers: tuple[Server, ...] = ()  # Ready before it starts, and gone when it ends.

    def __post_init__(self) -> None:
        if self.servers and self.network:
            raise ValueError("Servers need a loopback of their own, so no network.")

    @property
    def hosts(self) -> list[str]:
        return sorted({host for server in self.servers for host in server.hosts})

    def environment(self, own_path: str, home: str) -> dict[str, str]:
        path = ":".join([*map(str, self.programs), own_path])
        own = {"PATH": path, "HOME": home, "USER": "ratchet", "LANG": "C.UTF-8"}
        defaults = {name: value for server in self.servers for name, value in server.env.items()}
        return {**own, **defaults, **self.env}


@dataclass(frozen=True)
class Outcome:
    """How a command ended, and what it printed."""

    status: int
    stdout: str
    stderr: str
    seconds: float
    exceeded: Cap | None = None  # The cap at which the command was stopped.


class Sandbox(Protocol):
    """A failing command is an Outcome. A sandbox that does not work is an EnvironmentFault.

    So is a server that does not start.
    """

    name: str
    system: str  # What supplies /usr: HOST, or an image's id.

    def root(self, tree: Tree) -> Path:
        """The path at which commands see the copy."""

    async def run(self, command: Command) -> Outcome:
        """Run to the end or to a cap. No process outlives the call, even a cancelled one."""


@runtime_checkable
class HasImages(Protocol):
    """A sandbox whose servers come from images, and not from this machine's programs."""

    async def fetch(self, image: str, announce: Announce) -> None:
        """Pull it, unless it is here."""
