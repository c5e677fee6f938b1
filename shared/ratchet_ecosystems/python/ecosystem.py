"""The Python ecosystem."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ratchet.contracts.findings import Diagnostic
from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.by_hand import ByHand
from ratchet_ecosystems.base.checker import Call
from ratchet_ecosystems.base.ecosystem import Ecosystem, LoadCommand
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.library_symbols import ErrorPlace, LibrarySymbol
from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.base.runner import Runner
from ratchet_ecosystems.python.by_hand.commands import python_by_hand
from ratchet_ecosystems.python.checks import BLACK, FLAKE8, MYPY, PYRIGHT
from ratchet_ecosystems.python.environment import PythonEnvironment, as_python, python_of
from ratchet_ecosystems.python.install import equip_python
from ratchet_ecosystems.python.library_symbols import library_names
from ratchet_ecosystems.python.mends import python_mends
from ratchet_ecosystems.python.modules import compile_errors, import_command
from ratchet_ecosystems.python.prepare import relock
from ratchet_ecosystems.python.probe import PYTHON_PROBE
from ratchet_ecosystems.python.ruff import RUFF, RUFF_FORMAT
from ratchet_ecosystems.python.runner import PYTEST
from ratchet_ecosystems.python.unittest_runner import DJANGO_RUNNER, UNITTEST_RUNNER
from ratchet_repo.file_names import is_prose
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.packaging import PythonPackaging
from ratchet_repo.syntax.python.requirements import canonical

_LOADABLE = re.compile(r".*(?<!__main__)(?<!setup)\.py")


class PythonEcosystem(Ecosystem):
    """An interpreter with packages from uv, tested by pytest or unittest."""

    language = "python"
    runners = (PYTEST, UNITTEST_RUNNER, DJANGO_RUNNER)
    checkers = (RUFF_FORMAT, BLACK, RUFF, FLAKE8, MYPY, PYRIGHT)

    runtime = "python"
    registry_variables = (
        "PIP_INDEX_URL",
        "PIP_EXTRA_INDEX_URL",
        "PIP_TRUSTED_HOST",
        "UV_DEFAULT_INDEX",
        "UV_INDEX",
        "UV_PYTHON_INSTALL_MIRROR",
    )
    certificate_variables = ("PIP_CERT",)
    not_found = "No module named"
    runs_named_files = True
    traces_each_test = True
    probe = PYTHON_PROBE

    async def build(
        self, installer: Installer, project: Project, built: Sequence[Environment]
    ) -> Environment:
        return await equip_python(installer, project)

    async def relocked(self, installer: Installer, environment: Environment) -> dict[str, bytes]:
        return await relock(installer, environment, as_python(environment).interpreter)

    def for_a_shell(self, environment: Environment, root: Path) -> Environment:
        python = as_python(environment)
        search = (str(root / folder) for folder in (*python.import_roots, python.folder))
        return replace(
            python,
            programs=(Path(python.python_in(root)).parent, *python.programs),
            env={**python.env, "PYTHONPATH": os.pathsep.join(search), "UV_OFFLINE": "1"},
        )

    def by_hand(self, call: Call, checkout: Path) -> ByHand:
        return python_by_hand(call, checkout)

    def describe(self, environment: Environment) -> str:
        if not isinstance(environment, PythonEnvironment):
            return ""
        place = "" if environment.installer else f" at {python_of(environment)}"
        return f"Python {environment.interpreter.version}{place}"

    def not_installed(self, environment: Environment) -> str:
        return f"is not installed for {python_of(environment)}"

    def missing_runner(self, environment: Environment, runner: Runner) -> str:
        cure = f"Run `{python_of(environment)} -m pip install {runner.package}`."
        return f"{runner.name} {self.not_installed(environment)}. {cure}"

    def has_suite(self, environment: Environment, state: Snapshot) -> bool:
        """A script or two, with no manifest and no tests, is not worth starting pytest for."""
        manifests = map(environment.outer, PythonPackaging.markers)
        return environment.has_tests or any(map(state.has, manifests))

    def takes(self, environment: Environment, path: str) -> bool:
        return environment.owns(path) or is_prose(path)  # For its doctests.

    async def parse_errors(
        self, executor: Executor, environment: Environment, state: Snapshot, paths: Sequence[str]
    ) -> list[Diagnostic] | None:
        if not isinstance(environment, PythonEnvironment):
            return None
        return await compile_errors(executor, environment, state, paths)

    def mends(
        self, trusted: Snapshot, environment: Environment, failures: Sequence[Result]
    ) -> Iterator[Package]:
        return python_mends(trusted, environment, failures)

    def can_load(self, path: str) -> bool:
        return bool(_LOADABLE.fullmatch(path))

    def load_command(
        self, environment: Environment, state: Snapshot, root: Path, path: str
    ) -> LoadCommand:
        return import_command(as_python(environment), state, root, path)

    def absent_package(self, environment: Environment, module: str) -> str | None:
        name, installed = module.partition(".")[0], as_python(environment).interpreter.modules
        return None if name in installed or name in sys.stdlib_module_names else name

    def library_symbols(
        self, environment: Environment, error: ErrorPlace
    ) -> Iterator[LibrarySymbol]:
        versions = environment.versions
        for library, name in library_names(error.message, error.line, error.state.text(error.path)):
            version = versions.get(library) or versions.get(canonical(library), "")
            yield LibrarySymbol(library, name, version)
