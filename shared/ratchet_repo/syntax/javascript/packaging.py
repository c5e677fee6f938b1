"""npm's packages, and how one shows that it uses a tool."""

import re
from collections.abc import Sequence
from typing import Any

from ratchet_repo.manifests import document, table
from ratchet_repo.paths import joined, name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.packaging import Code, Packaging, Tool
from ratchet_repo.syntax.javascript.chains import chain_of
from ratchet_repo.syntax.javascript.purposes import (
    BUN_TEST,
    LINTERS_AROUND_ESLINT,
    NODE_TEST,
    purpose_of,
)
from ratchet_repo.syntax.javascript.scripts import (
    checking_steps,
    migrating_steps,
    opaque_steps,
    uses_of,
)
from ratchet_repo.syntax.javascript.shell import Command
from ratchet_repo.syntax.javascript.workspaces import (
    is_a_project,
    is_run_from_above,
    packages_above,
    runs_its_own_tests,
    scripted_runners,
)

OPAQUE_SCRIPT = "npm test"
SCRIPT_STEPS = "script steps"  # Those that no adapter knows, each judged by its exit status.
_TOOLS = {
    "prettier": Tool(
        "format",
        {
            ".prettierrc*": "",
            "prettier.config.*": "",
            "package.json": r'"prettier" *: *(\{|"(@|\./|[\w-]*prettier-config))',
        },
    ),
    "oxfmt": Tool("format", {".oxfmtrc*": "", "oxfmt.config.*": ""}),
    "eslint": Tool(
        "lint", {".eslintrc*": "", "eslint.config.*": "", "package.json": r'"eslintConfig"'}
    ),
    "biome": Tool("lint", {"biome.json*": ""}),
    "oxlint": Tool("lint", {".oxlintrc*": "", "oxlint.config.*": ""}),
    "tsc": Tool("types", {"tsconfig.json": ""}),
    "tsgo": Tool("types", {}),
    "vue-tsc": Tool("types", {}),
    SCRIPT_STEPS: Tool("lint", {}),
    "vitest": Tool("tests", {"vitest.config.*": "", "package.json": r'"vitest" *:'}),
    "jest": Tool("tests", {"jest.config.*": "", "package.json": r'"jest" *: *["{]'}),
    "mocha": Tool("tests", {".mocharc*": "", "package.json": r'"mocha" *: *["{]'}),
    "ava": Tool("tests", {"ava.config.*": "", "package.json": r'"ava" *: *["{]'}),
    NODE_TEST: Tool("tests", {}),
    BUN_TEST: Tool("tests", {}),
    OPAQUE_SCRIPT: Tool("tests", {}, is_opaque=True),
}
_CHECKERS = [name for name, tool in _TOOLS.items() if tool.gate != "tests" and name != SCRIPT_STEPS]
_BUILT_IN = {"node:test": NODE_TEST, "bun:test": BUN_TEST}
_GROUPS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_GATE_KEYS = """jest vitest eslintConfig eslintIgnore prettier babel mocha ava workspaces xo
    standard tsd""".split()
_GATE_SCRIPTS = re.compile("test|spec|unit|lint|format|type|tsc|check")
_TOOL_CONFIGS = """.prettier* prettier.config.* .eslint* eslint.config.* biome.json* tsconfig*.json
    jsconfig.json vite.config.* vitest.* jest.config.* jest.setup.* jest-setup.* setuptests.*
    test-setup.* .mocharc* .babelrc* babel.config.* .swcrc .npmrc .yarnrc* pnpm-workspace.yaml
    node.config.json .dependency-cruiser.* .oxlintrc* oxlint.config.* .oxfmtrc* oxfmt.config.*
    ava.config.* bunfig.toml xo.config.* .xo-config* jest[.-]*.json jest[.-]*.config.*
    *.jest.config.* vite[.-]*.config.* vitest-*.config.*""".split()


class NpmPackaging(Packaging):
    """package.json, whichever package manager reads it."""

    markers = ("package.json",)
    manifests = (*markers, "pnpm-workspace.yaml")  # For its catalogs.
    tools = _TOOLS
    program_folders = ("node_modules/.bin",)
    osv_name = "npm"
    locks = ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock")
    declarations = (*manifests, *locks)
    tool_configs = tuple(_TOOL_CONFIGS)

    def project_folders(self, snapshot: Snapshot, code: Code) -> list[str]:
        folders = [f for f in sorted(code.marked) if is_a_project(snapshot, f, code.test_modules)]
        return folders or ([""] if code.files else [])

    def tools_of(self, snapshot: Snapshot, folder: str, tests: Sequence[str]) -> list[str]:
        shown = self.tools_shown(snapshot, [folder])
        used = [tool for tool in _CHECKERS if uses_of(snapshot, folder, tool)]
        checkers = [
            tool
            for tool in _CHECKERS
            if tool in used or (tool in shown and not _is_left_to_another(snapshot, folder, tool))
        ]
        steps = [SCRIPT_STEPS] if other_steps(snapshot, folder) else []
        return [*checkers, *steps, *_runners(snapshot, folder, tests, shown)]

    def dependency_names(self, snapshot: Snapshot, path: str) -> set[str]:
        manifest = document(snapshot, path) if name_of(path) == "package.json" else {}
        return {item for group in _GROUPS for item in table(manifest, group)}

    def stub_providers(self, module: str) -> Sequence[str]:
        return [f"@types/{module}"]

    def migrations(self, snapshot: Snapshot, folder: str) -> list[str]:
        return migrating_steps(snapshot, folder)

    def gate_settings(self, snapshot: Snapshot, path: str) -> dict[str, Any]:
        if name_of(path) != "package.json":
            return {}
        manifest = document(snapshot, path)
        scripts = {k: v for k, v in table(manifest, "scripts").items() if _GATE_SCRIPTS.search(k)}
        return scripts | {key: manifest.get(key) for key in _GATE_KEYS}


def other_steps(snapshot: Snapshot, folder: str) -> list[Command]:
    """The checking steps that no adapter stands for."""
    steps = checking_steps(snapshot, folder)
    return [step for step in steps if step.program not in _CHECKERS or step.folder]


def _is_left_to_another(snapshot: Snapshot, folder: str, tool: str) -> bool:
    """For a tool that has a configuration here, and that no script here runs."""
    if tool == "tsc":
        settings = document(snapshot, joined(folder, "tsconfig.json"))
        is_workspace = snapshot.has(joined(folder, "pnpm-workspace.yaml")) or (
            "workspaces" in document(snapshot, joined(folder, "package.json"))
        )
        is_a_base = is_workspace and settings.keys().isdisjoint({"include", "files", "references"})
        return is_a_base or any(uses_of(snapshot, folder, other) for other in ("tsgo", "vue-tsc"))
    lines = (" ".join(step.words) for step in checking_steps(snapshot, folder))
    if tool == "eslint" and any(map(LINTERS_AROUND_ESLINT.match, lines)):
        return True
    return any(uses_of(snapshot, home, tool) for home in packages_above(snapshot, folder))


def _runners(
    snapshot: Snapshot, folder: str, tests: Sequence[str], shown: Sequence[str]
) -> list[str]:
    """Those of its scripts, or else the first of which there is a sign."""
    homes = {path: packages_above(snapshot, path)[:1] for path in tests}
    members = {home for found in homes.values() for home in found if len(home) > len(folder)}
    apart = {home for home in members if runs_its_own_tests(snapshot, home)}
    ours = [path for path in tests if apart.isdisjoint(homes[path])]
    if apart and not ours:
        return []
    signs = [tool for tool in shown if _TOOLS[tool].gate == "tests"]
    found = scripted_runners(snapshot, folder) or [*signs, *_imported_runners(snapshot, ours)][:1]
    if opaque_steps(snapshot, folder):  # A script of its own may well start one of these.
        is_known = "other tests" in map(purpose_of, chain_of(snapshot, folder, "test"))
        found = [OPAQUE_SCRIPT] if is_known or not found else found
    return [runner for runner in found if not is_run_from_above(snapshot, folder, runner)]


def _imported_runners(snapshot: Snapshot, tests: Sequence[str]) -> list[str]:
    return [
        runner
        for module, runner in _BUILT_IN.items()
        if any(module in snapshot.text(path) for path in tests)
    ]
