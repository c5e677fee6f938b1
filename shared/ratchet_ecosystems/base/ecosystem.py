"""What the gates ask of an ecosystem."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from ratchet.contracts.findings import Diagnostic
from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.by_hand import ByHand
from ratchet_ecosystems.base.checker import Call, Checker
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.library_symbols import ErrorPlace, LibrarySymbol
from ratchet_ecosystems.base.probe import Probe
from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.base.runner import Runner
from ratchet_ecosystems.base.toolchains import Toolchain
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot


class LoadCommand(NamedTuple):
    """Loads one module, and fails if the module does."""

    argv: Sequence[str]
    env: Mapping[str, str]


class Ecosystem(Protocol):
    """How one kind of project is installed, tested and checked.

    Its projects are found by reading, through its language's `Packaging`. Subclass this to get
    the defaults: only `language`, `runners`, `checkers` and `build` must be given.
    """

    language: str  # The family of its projects.
    runners: Sequence[Runner]
    checkers: Sequence[Checker]

    toolchain: Toolchain | None = None
    runtime: str = ""  # What its tools run on, by its name in `Environment.versions`.
    # All that its installer learns of the user's environment: the way to their registries.
    registry_variables: tuple[str, ...] = ()
    certificate_variables: tuple[str, ...] = ()
    not_found: str = ""  # A pattern for the words before the quoted name of a missing module.
    runs_named_files: bool = False  # Its runner takes any file that it is given for a test file.
    traces_each_test: bool = False  # Otherwise its coverage is of a whole run.
    # Its build cache holds one state of the code at a time, so no two may be tested at once.
    shares_builds: bool = False
    probe: Probe | None = None  # Without one, old and new code are not run side by side.

    async def build(
        self, installer: Installer, project: Project, built: Sequence[Environment]
    ) -> Environment:
        """Find or install what its tools need. `built` has the projects before this one."""
        ...

    def mends(
        self, trusted: Snapshot, environment: Environment, failures: Sequence[Result]
    ) -> Iterator[Package]:
        """Additions to the recipe that may let these tests run, the likeliest first."""
        yield from ()

    async def relocked(self, installer: Installer, environment: Environment) -> dict[str, bytes]:
        """The lock files for the patched manifests that it was built from, by path."""
        return {}

    def for_a_shell(self, environment: Environment, root: Path) -> Environment:
        """With what its runners set for themselves. `root` is where the sandbox shows the copy."""
        return environment

    def by_hand(self, call: Call, checkout: Path) -> ByHand:
        """Its commands as they are typed in the user's checkout."""
        return ByHand()

    def runners_of(self, environment: Environment) -> list[Runner]:
        """Those that the project uses, whether or not they are installed."""
        return [runner for runner in self.runners if runner.name in environment.tools]

    def checkers_of(self, environment: Environment) -> list[Checker]:
        return [checker for checker in self.checkers if checker.name in environment.tools]

    def describe(self, environment: Environment) -> str:
        """The toolchain in use, for a person. Empty if there is none."""
        program = self.toolchain.program if self.toolchain else ""
        version = environment.versions.get(program)
        return f"{program} {version}" if version else ""

    def not_installed(self, environment: Environment) -> str:
        """The words that say a dependency is missing, and from where."""
        return "is not installed"

    def missing_runner(self, environment: Environment, runner: Runner) -> str:
        label = environment.label(runner.name)
        return f"{label} is not installed. Install the project's dependencies."

    def has_suite(self, environment: Environment, state: Snapshot) -> bool:
        """Whether it is worth starting the runner when no file is named."""
        return True

    def takes(self, environment: Environment, path: str) -> bool:
        """Whether its runner can be given this file."""
        return environment.owns(path)

    async def parse_errors(
        self, executor: Executor, environment: Environment, state: Snapshot, paths: Sequence[str]
    ) -> list[Diagnostic] | None:
        """As the project's own toolchain finds them. None leaves it to Ratchet's grammars."""
        return None

    def can_load(self, path: str) -> bool:
        """Whether the smoke gate can load this file on its own."""
        return False

    def load_command(
        self, environment: Environment, state: Snapshot, root: Path, path: str
    ) -> LoadCommand:
        """For a file that `can_load` accepts. `root` is where the sandbox shows the copy."""
        raise ValueError(f"{path} cannot be loaded on its own")

    def absent_package(self, environment: Environment, module: str) -> str | None:
        """The package of an import, if it is neither installed nor built in.

        None also where a compiler will say so itself.
        """
        return None

    def library_symbols(
        self, environment: Environment, error: ErrorPlace
    ) -> Iterator[LibrarySymbol]:
        """What an error names of other people's code."""
        yield from ()
