"""Whether a change to a file could alter what the gates run, or how."""

import re
from collections.abc import Sequence
from typing import Any

from ratchet_ecosystems.base.environment import Environment
from ratchet_repo.paths import name_of
from ratchet_repo.projects.file_roles import is_tool_config
from ratchet_repo.projects.manifests import document, table
from ratchet_repo.snapshot import Snapshot

_PYTHON_TOOLS = ("pytest", "ruff", "mypy", "coverage", "black", "flake8", "pyright", "importlinter")
_NODE_KEYS = "jest vitest eslintConfig eslintIgnore prettier babel mocha ava workspaces".split()
_NODE_SCRIPTS = re.compile("test|spec|lint|format|type|check")
_CARGO_KEYS = ("lints", "profile", "patch", "replace")
_CARGO_SWITCHES = "test doctest harness path required-features autotests autolib build".split()
# What a runner would load unasked, or in place of its own code.
_HOOKS = re.compile(
    r"(^|/)(conftest|sitecustomize|usercustomize)(\.py|/)"
    r"|^(src/)?(_?pytest|pluggy|unittest|doctest|ratchet_pytest)(\.py|/)"
    r"|\.pth$|\.(dist|egg)-info/|^\.(github|gitea)/workflows/|^build\.rs$"
)


def changes_a_gate(environments: Sequence[Environment], state: Snapshot, path: str) -> bool:
    around = [environment for environment in environments if environment.holds(path)]
    if any(
        _HOOKS.search(inner)
        for inner in (path, *(environment.inner(path) for environment in around))
    ):
        return True
    if any(_drives_own_commands(environment, path) for environment in around):
        return True
    if is_tool_config(path):
        return True
    is_new_package = not state.base.has(path) and not any(
        other.startswith(path.removesuffix(name_of(path))) for other in state.base.paths
    )
    return not is_new_package and _sections(state, path) != _sections(state.base, path)


def _drives_own_commands(environment: Environment, path: str) -> bool:
    commands = environment.overrides.commands.values()
    scripts = {word.removeprefix("./") for command in commands for word in command.run[:2]}
    is_build_file = re.fullmatch(r"pom\.xml|.*\.gradle(\.kts)?|Makefile|justfile", name_of(path))
    return bool(commands) and (environment.inner(path) in scripts or bool(is_build_file))


def _sections(snapshot: Snapshot, path: str) -> dict[str, Any]:
    """The parts of a manifest that belong to the gates."""
    name = name_of(path)
    if name == "go.mod":
        text = snapshot.text(path)
        found: dict[str, Any] = dict.fromkeys(re.findall(r"(?m)^module .*|^.*=>.*", text), True)
    elif name == "package.json":
        manifest = document(snapshot, path)
        found = {k: v for k, v in table(manifest, "scripts").items() if _NODE_SCRIPTS.search(k)}
        found |= {key: manifest.get(key) for key in _NODE_KEYS}
    elif name == "Cargo.toml":
        found = _cargo_sections(document(snapshot, path))
    elif name in ("pyproject.toml", "setup.cfg"):
        manifest = document(snapshot, path)
        sections = table(manifest, "tool") if name == "pyproject.toml" else manifest
        found = {
            k: v for k, v in sections.items() if k.removeprefix("tool:").startswith(_PYTHON_TOOLS)
        }
    else:
        found = {}
    return {key: value for key, value in found.items() if value is not None}


def _cargo_sections(manifest: dict[str, Any]) -> dict[str, Any]:
    found = {key: manifest.get(key) for key in _CARGO_KEYS}
    found["workspace.lints"] = table(manifest, "workspace").get("lints")
    found["default features"] = table(manifest, "features").get("default")
    targets = [table(manifest, "package"), table(manifest, "lib"), *manifest.get("test", ())]
    for number, target in enumerate(map(table, targets)):
        found |= {f"{number}.{key}": target.get(key) for key in _CARGO_SWITCHES}
    return found
