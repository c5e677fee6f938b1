"""The Node.js ecosystem."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.ecosystem import Ecosystem, LoadCommand
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.library_symbols import ErrorPlace, LibrarySymbol, module_members
from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.node.checks import BIOME, ESLINT, PRETTIER, TSC
from ratchet_ecosystems.node.environment import NODE
from ratchet_ecosystems.node.install import equip_node
from ratchet_ecosystems.node.mends import node_mends
from ratchet_ecosystems.node.runner import JEST, NODE_TEST, NPM_TEST, VITEST
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.javascript.imports import node_package

_BUILTINS = """assert async_hooks buffer child_process cluster console constants crypto dgram
    diagnostics_channel dns domain events fs http http2 https inspector module net os path
    perf_hooks process punycode querystring readline repl stream string_decoder timers tls tty url
    util v8 vm wasi worker_threads zlib""".split()
_PACKAGE = re.compile(r"(@[\w.-]+/)?\w[\w.-]*")  # Anything else is some bundler's alias.
_LOADABLE = re.compile(r".*(?<!__main__)(?<!setup)\.(js|mjs|cjs)")
_LOAD = "import(url.pathToFileURL(process.argv.pop())).then(() => process.exit())"


class NodeEcosystem(Ecosystem):
    """JavaScript and TypeScript, with packages from npm, pnpm or Yarn."""

    language = "javascript"
    runners = (VITEST, JEST, NODE_TEST, NPM_TEST)
    checkers = (PRETTIER, ESLINT, BIOME, TSC)

    toolchain = NODE
    runtime = "node"
    registry_variables = ("npm_config_registry", "NPM_CONFIG_REGISTRY")
    certificate_variables = ("NODE_EXTRA_CA_CERTS",)
    not_found = "Cannot find (?:module|package)"

    async def build(
        self, installer: Installer, project: Project, built: Sequence[Environment]
    ) -> Environment:
        return await equip_node(installer, project)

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
