"""Whether a change to a file could alter what the gates run, or how."""

import re
from collections.abc import Sequence
from typing import Any

from ratchet_ecosystems.base.environment import Environment
from ratchet_repo.paths import name_of
from ratchet_repo.projects.file_roles import is_tool_config
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import LANGUAGES

_CI = r"^\.(github|gitea)/workflows/"
_HOOKS = re.compile("|".join([_CI, *filter(None, (s.packaging.hooks for s in LANGUAGES))]))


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
    parts = (syntax.packaging.gate_settings(snapshot, path) for syntax in LANGUAGES)
    return {key: value for part in parts for key, value in part.items() if value is not None}
