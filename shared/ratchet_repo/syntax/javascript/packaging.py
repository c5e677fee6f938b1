"""npm's packages, and how one shows that it uses a tool."""

import re
from collections.abc import Sequence
from typing import Any

from ratchet_repo.manifests import document, table
from ratchet_repo.paths import name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.packaging import Code, Packaging, Tool
from ratchet_repo.syntax.javascript.scripts import script_for_tests, scripts_of

OPAQUE_SCRIPT = "npm test"
_TOOLS = {
    "prettier": Tool(
        "format", {".prettierrc*": "", "prettier.config.*": "", "package.json": r'"prettier\b'}
    ),
    "eslint": Tool(
        "lint", {".eslintrc*": "", "eslint.config.*": "", "package.json": r'"eslintConfig"'}
    ),
    "biome": Tool("lint", {"biome.json*": ""}),
    "tsc": Tool("types", {"tsconfig.json": ""}),
    "vitest": Tool("tests", {"vitest.config.*": "", "package.json": r'"vitest" *:'}),
    "jest": Tool("tests", {"jest.config.*": "", "package.json": r'"jest" *:'}),
    "node --test": Tool("tests", {}),
    OPAQUE_SCRIPT: Tool("tests", {}, is_opaque=True),
}
_GROUPS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_GATE_KEYS = "jest vitest eslintConfig eslintIgnore prettier babel mocha ava workspaces".split()
_GATE_SCRIPTS = re.compile("test|spec|lint|format|type|check")
_TOOL_CONFIGS = """.prettier* prettier.config.* .eslint* eslint.config.* biome.json* tsconfig*.json
    jsconfig.json vite.config.* vitest.* jest.config.* jest.setup.* jest-setup.* setuptests.*
    test-setup.* .mocharc* .babelrc* babel.config.* .swcrc .npmrc .yarnrc* pnpm-workspace.yaml
    node.config.json .dependency-cruiser.*""".split()


class NpmPackaging(Packaging):
    """package.json, whichever package manager reads it."""

    markers = manifests = ("package.json",)
    tools = _TOOLS
    program_folders = ("node_modules/.bin",)
    osv_name = "npm"
    locks = ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml")
    declarations = (*manifests, *locks)
    tool_configs = tuple(_TOOL_CONFIGS)

    def project_folders(self, snapshot: Snapshot, code: Code) -> list[str]:
        return sorted(code.marked) or ([""] if code.files else [])

    def tools_of(self, snapshot: Snapshot, folder: str, tests: Sequence[str]) -> list[str]:
        """With one runner at most: the test script's, if it names one."""
        found = self.tools_shown(snapshot, [folder])
        checkers = [tool for tool in found if self.tools[tool].gate != "tests"]
        runners = [tool for tool in found if tool not in checkers]
        if script := script_for_tests(snapshot, folder):
            return [*checkers, script.runner]
        if any("node:test" in snapshot.text(path) for path in tests):
            runners.append("node --test")
        command = scripts_of(snapshot, folder).get("test", "")
        if command and "no test specified" not in command:
            runners.append(OPAQUE_SCRIPT)
        return [*checkers, *runners[:1]]

    def dependency_names(self, snapshot: Snapshot, path: str) -> set[str]:
        manifest = document(snapshot, path) if name_of(path) == "package.json" else {}
        return {item for group in _GROUPS for item in table(manifest, group)}

    def stub_providers(self, module: str) -> Sequence[str]:
        return [f"@types/{module}"]

    def gate_settings(self, snapshot: Snapshot, path: str) -> dict[str, Any]:
        if name_of(path) != "package.json":
            return {}
        manifest = document(snapshot, path)
        scripts = {k: v for k, v in table(manifest, "scripts").items() if _GATE_SCRIPTS.search(k)}
        return scripts | {key: manifest.get(key) for key in _GATE_KEYS}
