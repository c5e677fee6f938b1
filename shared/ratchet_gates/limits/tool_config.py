"""Whether a change to a file could alter what the gates run, or how."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ratchet.text import listed
from ratchet_ecosystems.base.environment import Environment
from ratchet_gates.limits.new_projects import founded_in, set_up_of
from ratchet_repo.manifests import changed_keys, document
from ratchet_repo.paths import name_of
from ratchet_repo.projects.file_roles import is_tool_config
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import hunks
from ratchet_repo.syntax.languages import LANGUAGES, family_of, syntax_of
from ratchet_repo.syntax.statements import running_statements

_CI = r"^\.(github|gitea)/workflows/"
_HOOKS = re.compile("|".join([_CI, *filter(None, (s.packaging.hooks for s in LANGUAGES))]))
_OF_THE_COPY = re.compile(r"(^|/)\.git(modules|attributes)$|^\.agent/config\.toml$")
_GIVES_COMMANDS = re.compile(rf"{_CI}|(^|/)(tox\.ini|\.pre-commit-config\.yaml)$")
# The release of an action, a hook or a package. To move one is to move a dependency.
_A_VERSION = re.compile(r"repos\.\d+\.rev|ci\..*|(catalogs?|overrides)\..*")
# What a workflow and its parts are called, and where and for how long they run.
_OF_NO_CONSEQUENCE = re.compile(
    r"(jobs\.[^.]+\.(steps\.\d+\.)?)?(name|runs-on|timeout-minutes|concurrency(\..*)?)"
    r"|.*\.strategy\.fail-fast"
)
_ACTIONS_VERSION = re.compile(r"""(?m)^([\s-]*uses: *["']?[\w./-]+)@[^\s"']*""")


class Setting(NamedTuple):
    """A change to what configures a gate."""

    path: str
    names: str  # The keys that change, or else the first line that does.
    line: int | None
    gives_commands: bool  # Then the patch's version of it cannot be followed.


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


def changed_settings(environments: Sequence[Environment], state: Snapshot) -> Iterator[Setting]:
    """Not a comment, a version that moves, or a plain fixture."""
    set_up = set_up_of(founded_in(state), state)
    for path in (path for path in state.changes if path not in set_up):
        is_ours = _OF_THE_COPY.search(path) or changes_a_gate(environments, state, path)
        if is_ours and (names := _names(state, path)):
            is_script = name_of(path) == "package.json" and not set(names) <= {
                *document(state, path)
            }
            is_own = any(_drives_own_commands(environment, path) for environment in environments)
            yield Setting(
                path,
                _as_a_whole(state, path) or listed(names),
                min(state.changed_lines(path), default=None),
                bool(is_script or is_own or _GIVES_COMMANDS.search(path)),
            )


def _as_a_whole(state: Snapshot, path: str) -> str:
    """In new code, the lines that count say more."""
    if not state.has(path):
        return "it is removed"
    return "" if state.base.has(path) or family_of(path) else "it is new"


def _names(state: Snapshot, path: str) -> list[str]:
    sides = state.base, state
    if (sections := [_sections(side, path) for side in sides]) != [{}, {}]:
        return changed_keys(sections[0], sections[1])
    if family_of(path) and state.is_plain(path):
        return _changed_code(state, path)
    plain = (s.updated({path: _ACTIONS_VERSION.sub(r"\1", s.text(path)).encode()}) for s in sides)
    if all(documents := [document(side, path) for side in plain]):
        keys = changed_keys(documents[0], documents[1])
        idle = _OF_NO_CONSEQUENCE if re.match(_CI, path) else _A_VERSION
        return [key for key in keys if not idle.fullmatch(key)]
    old, new = (side.lines(path) for side in sides)
    lines = (
        line.strip()
        for removed, added in hunks(old, new)
        for line in (*new[added.start : added.stop], *old[removed.start : removed.stop])
    )
    return [line for line in lines if line and not line.startswith("#")] or ["all of it"] * (
        old == new
    )


def _changed_code(state: Snapshot, path: str) -> list[str]:
    """In a file that is also for fixtures, only what the runner acts on unasked."""
    syntax, found = syntax_of(path), []
    is_for_fixtures = name_of(path) in syntax.tests.support
    for side, other in ((state, state.base), (state.base, state)):
        known = {statement.key for statement in running_statements(path, other.text(path))}
        lines, top = side.lines(path), None
        for statement in running_statements(path, side.text(path)):
            top = statement if top is None or not statement.depth else top
            is_plain = is_for_fixtures and not re.search(syntax.tests.acts_unasked, top.key)
            if statement.key not in known and not is_plain:
                theirs = set(other.lines(path))
                changed = (n for n in sorted(statement.lines) if lines[n - 1] not in theirs)
                found += [lines[number - 1].strip() for number in changed] or ["its layout"]
    return list(dict.fromkeys(found)) or ["all of it"] * (
        not is_for_fixtures and state.has(path) != state.base.has(path)
    )


def _drives_own_commands(environment: Environment, path: str) -> bool:
    commands = environment.overrides.commands.values()
    scripts = {word.removeprefix("./") for command in commands for word in command.run[:2]}
    is_build_file = re.fullmatch(r"pom\.xml|.*\.gradle(\.kts)?|Makefile|justfile", name_of(path))
    return bool(commands) and (environment.inner(path) in scripts or bool(is_build_file))


def _sections(snapshot: Snapshot, path: str) -> dict[str, Any]:
    """The parts of a manifest that belong to the gates."""
    parts = (syntax.packaging.gate_settings(snapshot, path) for syntax in LANGUAGES)
    return {key: value for part in parts for key, value in part.items() if value is not None}
