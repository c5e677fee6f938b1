"""Names the checks and builds that a package's CI runs, and that its recipe does not."""

from dataclasses import replace

from ratchet.text import clip
from ratchet_ecosystems.base.environment import Environment
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.javascript.chains import chain_of_line, ci_chain
from ratchet_repo.syntax.javascript.purposes import purpose_of, reads_as_a_check, runner_of
from ratchet_repo.syntax.javascript.scripts import checking_steps, testing_chain
from ratchet_repo.syntax.javascript.shell import Command


def with_unrun_steps(environment: Environment, trusted: Snapshot) -> Environment:
    folder = environment.folder
    built = (c for step in environment.build for c in chain_of_line(trusted, step.folder, step.run))
    run = {
        c.words for c in (*built, *checking_steps(trusted, folder), *testing_chain(trusted, folder))
    }
    left = [
        command.line
        for command in ci_chain(trusted, folder)
        if command.words not in run and _is_a_check(command)
        if (runner_of(command) or command.program) not in environment.tools
    ]
    told = clip("; ".join(dict.fromkeys(left)), 240)
    lapses = [f"{environment.label('other steps of CI')}: {told}"] if left else []
    return replace(environment, not_checked=(*environment.not_checked, *lapses))


def _is_a_check(command: Command) -> bool:
    purpose = purpose_of(command)
    if not command.script:  # A workflow's own lines are mostly its plumbing.
        return purpose in ("check", "tests", "other tests")
    return purpose in ("check", "build", "tests", "other tests") or (
        purpose == "unknown" and reads_as_a_check(command)
    )
