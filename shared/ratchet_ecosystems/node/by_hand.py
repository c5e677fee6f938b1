"""A Node.js package's recipe, as a person types it."""

import re
from collections.abc import Iterator

from ratchet_ecosystems.base.by_hand import ByHand, typed_in
from ratchet_ecosystems.base.checker import Call
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import first_failure
from ratchet_ecosystems.node.checks import typed_checks
from ratchet_ecosystems.node.managers import Manager, manager_of
from ratchet_ecosystems.node.workspace import Workspace
from ratchet_repo.syntax.javascript.packaging import OPAQUE_SCRIPT
from ratchet_repo.syntax.javascript.purposes import runner_of
from ratchet_repo.syntax.javascript.scripts import opaque_steps, runner_steps
from ratchet_repo.syntax.javascript.shell import Command, commands_in

_OUR_INSTALL_WORDS = re.compile(
    r"env|YARN_\w+=.*|--(ignore-(scripts|pnpmfile)|no-audit|no-fund|loglevel.*)"
)
_WAITS_OR_WRITES = re.compile(r"-u|--(watch(All)?|ui|open|update\w*|coverage(\.enabled)?)(=true)?")
_STARTERS = {"pnpm": ("pnpm", "exec"), "bun": ("bunx",)}


def node_by_hand(call: Call) -> ByHand:
    node, trusted = call.environment, call.base
    workspace = Workspace.around(trusted, node.folder)
    manager = manager_of(workspace)
    starter = ("yarn", "run") if manager.is_berry else _STARTERS.get(manager.name, ("npx",))

    def started(command: Command) -> str:
        words = (*command.lead, *command.words)
        first = next(n for n, word in enumerate(words) if not re.match(r"env$|\w+=", word))
        if any((mount.source / ".bin" / words[first]).is_file() for mount in node.mounts):
            words = (*words[:first], *starter, *words[first:])
        line = command._replace(lead=(), words=words).line
        return f"({line})" if command.folder else line

    def step(line: str) -> str:
        commands = list(commands_in(line))
        is_plain = all(started(command) == command.line for command in commands)
        return line if is_plain else " && ".join(map(started, commands))

    steps = runner_steps(trusted, node.folder)
    tools = {line: [step(line)] for line in node.checks}
    for tool in node.tools:
        runs = [s for s in steps if runner_of(s) == tool] or [Command(tuple(tool.split()))]
        if tool == OPAQUE_SCRIPT:
            runs = opaque_steps(trusted, node.folder) or runs
        tools[tool] = list(map(started, typed_checks(call, tool) or map(_once, runs)))
    install = [typed_in(workspace.root, node.folder, line) for line in _install(node, manager)]
    return ByHand(install, tools, step)


def _once(test: Command) -> Command:
    words = [word for word in test.words if not _WAITS_OR_WRITES.fullmatch(word)]
    if words[0] == "vitest" and not {"run", "--run", "typecheck"} & {*words}:
        words = ["vitest", "run", *(word for word in words[1:] if word not in ("watch", "dev"))]
    return test._replace(words=tuple(words))


def _install(node: Environment, manager: Manager) -> Iterator[str]:
    """Nothing where it is not known which of several later attempts worked."""
    if node.installed_in and not node.overrides.install:
        first, *later = manager.installs()
        worked = later if first_failure(node.installed_in) else [first]
        if len(worked) == 1:
            yield " ".join(word for word in worked[0] if not _OUR_INSTALL_WORDS.fullmatch(word))
