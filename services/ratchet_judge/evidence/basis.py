"""What a verdict rests on: proof of a change, behaviour that is kept, or no code at all."""

from collections.abc import Iterator

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.findings import Evidence
from ratchet.text import clip, counted, listed
from ratchet_gates.testing.split import is_only_tests
from ratchet_judge.diff.files import Roles
from ratchet_judge.evidence.coverage import find_coverage
from ratchet_judge.evidence.proof import is_proven, lacks_proof
from ratchet_judge.evidence.protocol import Change, Doubt, NotChecked, Passed, Result
from ratchet_judge.evidence.roles import find_roles
from ratchet_repo.graph.facts import Facts
from ratchet_repo.projects.file_roles import is_test_module

_MOST_LISTED = 5
_ADD_A_TEST = "Prove it: make a failing test pass, or add one that fails without this change."
_UNPROVEN = "no test shows the change"
_CHANGES_ONLY = {
    "prose": "prose",
    "tests": "tests",
    "inert": "what cannot alter how the code runs",
}


async def check_basis(change: Change) -> list[Result]:
    evidence, roles = await change.once(find_coverage), await change.once(find_roles)
    results = list(weigh_proof(evidence, change.gates.card))
    if is_proven(evidence):
        unread = [*roles.others, *(() if evidence.migrations_ran else roles.migrations)]
        results += [NotChecked(f"{listed(unread)}: no test is seen to use it")] * bool(unread)
    elif not lacks_proof(evidence, change.gates.card):
        results += await off_loop(lambda: list(_unpreserved(change, roles, evidence)))
    if (
        roles.dependencies
        and change.gates.environments(change.state) == change.gates.baseline.environments
    ):
        results.append(
            NotChecked(f"{listed(roles.dependencies)}: the tests use nothing that moves there")
        )
    return results


def weigh_proof(evidence: Evidence, card: Card) -> Iterator[Result]:
    tests, green = evidence.proving_tests, "The gates are green, and"
    if evidence.scope == "nothing":
        yield Doubt("The patch changes nothing.", cause="nothing changes")
    elif lacks_proof(evidence, card):
        unproven = "Nothing proves the change: no test fails on the base and passes with the patch."
        yield Doubt(unproven, remedy=_ADD_A_TEST, cause=_UNPROVEN)
        for test in evidence.unsteady[:_MOST_LISTED]:
            yield Doubt(f"{test} is flaky, so it is no proof.", cause=_UNPROVEN)
    elif tests:
        others = f" and {counted(len(tests) - 1, 'other')}" if len(tests) > 1 else ""
        yield Passed(f"{green} {tests[0]}{others} failed before the patch.", "proof")
    elif evidence.mended:
        yield Passed(f"{green} {clip(evidence.mended[0], 300).rstrip('.')}.", "proof")
    elif evidence.scope in _CHANGES_ONLY:
        yield Passed(f"{green} the patch changes only {_CHANGES_ONLY[evidence.scope]}.", "no_code")
    elif evidence.scope == "dependencies":
        yield Passed(f"{green} the patch changes only dependencies.", "preserved")
    elif evidence.owes_no_coverage:
        yield Passed(f"{green} no line that a test could execute changes.", "preserved")
    else:
        yield Passed(f"{green} passing tests execute the refactored lines.", "preserved")


def _unpreserved(change: Change, roles: Roles, evidence: Evidence) -> Iterator[Doubt]:
    """What speaks against taking a patch with no proof for one that keeps behaviour."""

    def doubt(reason: str, cause: str, path: str, line: int | None = None) -> Doubt:
        return Doubt(
            reason, remedy=_ADD_A_TEST, cause=cause, path=path, line=line, is_baseless=True
        )

    values = [value for value in roles.code.values if value.path not in evidence.unrunnable]
    for path, line, old, new in values[:_MOST_LISTED]:
        now = f'has "{clip(new, 60)}" for' if new else "no longer has"
        what = f'{path}:{line} {now} "{clip(old, 60)}"'
        yield doubt(f"{what}, and no test tells the two apart.", _UNPROVEN, path, line)
    state, gates = change.state, change.gates
    if unread := [*roles.others, *(() if evidence.migrations_ran else roles.migrations)]:
        yield Doubt(
            f"No test shows what the change to {listed(unread)} does.",
            cause="no test reads the file",
            path=unread[0],
            line=min(state.changed_lines(unread[0]), default=None),
            settled_by="Read it, or add a test that fails without it.",
            is_baseless=True,
        )
    has_run = change.inspection.tests.having("passed")
    if evidence.scope == "dependencies" and not has_run:
        yield doubt(
            "No test passes, so nothing tries the dependencies.", _UNPROVEN, roles.dependencies[0]
        )
    if is_only_tests(state, gates.baseline.is_test) and not change.inspection.patchs_tests.having(
        "passed"
    ):
        for path in filter(is_test_module, state.edited):
            if not state.base.has(state.origin(path)) and Facts.read(path, state.text(path)).tests:
                yield doubt(f"No test in {path} runs and passes.", "a new test does not run", path)
