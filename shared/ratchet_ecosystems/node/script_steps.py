"""The steps of a package's scripts that no adapter knows. Each is run, or else named."""

from dataclasses import replace

from ratchet.text import clip, tail
from ratchet_ecosystems.base.checker import Checker, ToolFailed, both_streams
from ratchet_ecosystems.base.environment import Environment
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.javascript.packaging import SCRIPT_STEPS, other_steps
from ratchet_repo.syntax.javascript.purposes import purpose_of
from ratchet_repo.syntax.javascript.scripts import steps_out_of_reach
from ratchet_sandbox.protocol import Outcome

_WRITING = ("--fix", "--write", "--watch")
_TYPE_CHECKERS = ("tsd", "tstyche", "dtslint", "attw", "flow", "svelte-check")


def with_script_steps(environment: Environment, trusted: Snapshot) -> Environment:
    folder = environment.folder
    steps = other_steps(trusted, folder) if SCRIPT_STEPS in environment.tools else []
    lines = [
        step._replace(words=tuple(w for w in step.words if w not in _WRITING)).line
        for step in steps
    ]
    unrun = [
        f"{environment.label(clip(step.line, 80))}: not run, as it needs a {purpose_of(step)}"
        for step in steps_out_of_reach(trusted, folder)
    ]
    return replace(
        environment,
        checks=tuple(dict.fromkeys(lines)),
        not_checked=(*environment.not_checked, *unrun),
    )


def by_exit_status(line: str) -> Checker:
    return replace(
        OTHER_STEPS,
        name=line,
        gate="types" if line.partition(" ")[0] in _TYPE_CHECKERS else "lint",
        command=lambda _: ("env", "CI=1", "sh", "-c", line),
    )


def _nothing_but_success(outcome: Outcome) -> str:
    if outcome.status:
        words = " ".join(tail(both_streams(outcome).strip(), 12).split())
        raise ToolFailed(clip(f"exit status {outcome.status}. {words}".strip(), 600))
    return ""


OTHER_STEPS = Checker(SCRIPT_STEPS, "lint", "", lambda _: (), lambda _: (), _nothing_but_success)
