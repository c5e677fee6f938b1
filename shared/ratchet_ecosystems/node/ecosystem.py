"""The Node.js ecosystem."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.by_hand import ByHand
from ratchet_ecosystems.base.checker import Call, Checker
from ratchet_ecosystems.base.ecosystem import Ecosystem, LoadCommand
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.library_symbols import ErrorPlace, LibrarySymbol, module_members
from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.base.runner import Runner
from ratchet_ecosystems.node.by_hand import node_by_hand
from ratchet_ecosystems.node.checks import BIOME, ESLINT, OXFMT, OXLINT, PRETTIER, TYPE_CHECKERS
from ratchet_ecosystems.node.ci_steps import with_unrun_steps
from ratchet_ecosystems.node.environment import NODE
from ratchet_ecosystems.node.install import equip_node
from ratchet_ecosystems.node.managers import lock_left_by
from ratchet_ecosystems.node.mends import node_mends
from ratchet_ecosystems.node.probe import NODE_PROBE
from ratchet_ecosystems.node.runners.ava import AVA
from ratchet_ecosystems.node.runners.bun_test import BUN_TEST_RUNNER
from ratchet_ecosystems.node.runners.jest import JEST
from ratchet_ecosystems.node.runners.mocha import MOCHA
from ratchet_ecosystems.node.runners.node_test import NODE_TEST_RUNNER
from ratchet_ecosystems.node.runners.opaque import NPM_TEST
from ratchet_ecosystems.node.runners.vitest import VITEST
from ratchet_ecosystems.node.script_steps import OTHER_STEPS, by_exit_status, with_script_steps
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.javascript.imports import node_package

_BUILTINS = """assert async_hooks buffer child_process cluster console constants crypto dgram
    diagnostics_channel dns domain events fs http http2 https inspector module net os path
    perf_hooks process punycode querystring readline repl stream string_decoder timers tls tty url
    util v8 vm wasi worker_threads zlib""".split()
_PACKAGE = re.compile(r"(@[\w.-]+/)?\w[\w.-]*")  # Anything else is some bundler's alias.
_LOADABLE = re.compile(r".*(?<!__main__)(?<!setup)\.(js|mjs|cjs)")
_AROUND_JEST = ("jest", "react-scripts", "tsdx", "dts-cli")
_LOAD = "import(url.pathToFileURL(process.argv.pop())).then(() => process.exit())"


class NodeEcosystem(Ecosystem):
    """JavaScript and TypeScript, with packages from npm, pnpm, Yarn or Bun."""

    language = "javascript"
    runners = (VITEST, JEST, MOCHA, AVA, NODE_TEST_RUNNER, BUN_TEST_RUNNER, NPM_TEST)
    checkers = (PRETTIER, OXFMT, ESLINT, BIOME, OXLINT, *TYPE_CHECKERS, OTHER_STEPS)

    toolchain = NODE
    runtime = "node"
    registry_variables = ("npm_config_registry", "NPM_CONFIG_REGISTRY")
    certificate_variables = ("NODE_EXTRA_CA_CERTS",)
    not_found = "Cannot find (?:module|package)"
    probe = NODE_PROBE

    async def build(
        self, installer: Installer, project: Project, built: Sequence[Environment]
    ) -> Environment:
        environment = with_script_steps(await equip_node(installer, project), installer.trusted)
        return with_unrun_steps(environment, installer.trusted)

    async def relocked(self, installer: Installer, environment: Environment) -> dict[str, bytes]:
        return lock_left_by(installer, environment)

    def by_hand(self, call: Call, checkout: Path) -> ByHand:
        return node_by_hand(call)

    def runners_of(self, environment: Environment) -> list[Runner]:
        """A wrapper brings its own jest, which pnpm keeps out of the project's sight."""
        wrapper = next((name for name in _AROUND_JEST if name in environment.versions), "jest")
        runners = super().runners_of(environment)
        return [replace(JEST, package=wrapper) if runner is JEST else runner for runner in runners]

    def checkers_of(self, environment: Environment) -> list[Checker]:
        known = [one for one in super().checkers_of(environment) if one is not OTHER_STEPS]
        return [*known, *map(by_exit_status, environment.checks)]

    def takes(self, environment: Environment, path: str) -> bool:
        is_for_tsd = path.endswith(".test-d.ts") and VITEST.name not in environment.tools
        return environment.owns(path) and not is_for_tsd

    def mends(
        self, trusted: Snapshot, environment: Environment, failures: Sequence[Result]
    ) -> Iterator[Package]:
        return node_mends(trusted, environment, failures)

    def can_load(self, path: str) -> bool:
        return bool(_LOADABLE.fullmatch(path))

    def load_command(
        self, environment: Environment, state: Snapshot, root: Path, path: str
    ) -> LoadCommand:
        return LoadCommand(["node", "-e", _LOAD, environment.inner(path)], {})

    def absent_package(self, environment: Environment, module: str) -> str | None:
        name = node_package(module)
        is_there = name in environment.versions or name in _BUILTINS
        return name if _PACKAGE.fullmatch(name) and not is_there else None

    def library_symbols(
        self, environment: Environment, error: ErrorPlace
    ) -> Iterator[LibrarySymbol]:
        for module, member in module_members(error, "node:"):
            package = node_package(module)
            library = package if package in environment.versions else "node"
            version = environment.versions.get(library, "")
            yield LibrarySymbol(library, f"{package}.{member}", version)
