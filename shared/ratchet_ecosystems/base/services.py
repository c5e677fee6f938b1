"""What a test command gets, and no other: its services, and the migrations before it."""

import shlex
from dataclasses import replace
from pathlib import Path

from ratchet_ecosystems.base.environment import Environment, Step
from ratchet_sandbox.protocol import Command

MIGRATION_FAILED = 70  # No runner has this status for failed tests.
# A migration says nothing unless it fails, since a runner's results may be read from the output.
# Then its first error comes last, where a report looks.
_FAIL = (
    """printf '%s\\nA migration fails. %s\\n' "$said" """
    f""""$(echo "$said" | grep -i -m 1 "error[: ]")" >&2; exit {MIGRATION_FAILED}"""
)


def as_test_command(command: Command, environment: Environment, root: Path) -> Command:
    """`root` is where the sandbox shows the copy."""
    argv = command.argv
    if environment.migrations:
        lines = [*(_migration(step, root) for step in environment.migrations), 'exec "$@"']
        argv = ("sh", "-c", "\n".join(lines), "sh", *argv)
    return replace(command, argv=argv, servers=environment.services)


def _migration(step: Step, root: Path) -> str:
    run = f"cd {shlex.quote(str(root / step.folder))} && sh -c {shlex.quote(step.run)}"
    return f"said=$({run} 2>&1) || {{ {_FAIL}; }}"
