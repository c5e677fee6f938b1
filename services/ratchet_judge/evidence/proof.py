"""What proves a change: tests that fail without it, and pass with it."""

import re
from collections.abc import Callable, Iterator

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Evidence, Scope
from ratchet.text import counted
from ratchet_ecosystems.base.results import SuiteRun, file_of, is_about_one_test, selects
from ratchet_gates.inspection import Gates, Inspection
from ratchet_gates.testing.split import is_only_tests, tests_half
from ratchet_judge.evidence.protocol import Change, Doubt, Passed, Result
from ratchet_repo.projects.file_roles import is_prose
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import words_in
from ratchet_repo.syntax.languages import syntax_of
from ratchet_repo.syntax.structure import function_of_test, functions_in

_MOST_RERUN = 20
_MOST_LISTED = 5
_ADD_A_TEST = "Prove it: make a failing test pass, or add one that fails without this change."


async def check_proof(change: Change) -> list[Result]:
    return list(weigh_proof(await change.once(find_proof), change.gates.card))


def weigh_proof(evidence: Evidence, card: Card) -> Iterator[Result]:
    tests = evidence.proving_tests
    if evidence.scope == "nothing":
        yield Doubt("The patch changes nothing.")
    elif evidence.scope != "code":
        yield Passed(f"The gates are green, and the patch changes only {evidence.scope}.")
    elif lacks_proof(evidence, card):
        unproven = "Nothing proves the change: no test fails on the base and passes with the patch."
        yield Doubt(unproven, remedy=_ADD_A_TEST)
        for test in evidence.unsteady[:_MOST_LISTED]:
            yield Doubt(f"{test} is flaky, so it is no proof.")
    elif tests:
        others = f" and {counted(len(tests) - 1, 'other')}" if len(tests) > 1 else ""
        yield Passed(f"The gates are green, and {tests[0]}{others} failed before the patch.")
    else:
        yield Passed("The gates are green, and passing tests execute the refactored lines.")


def lacks_proof(evidence: Evidence, card: Card) -> bool:
    return evidence.scope == "code" and card.kind == "change" and not evidence.proving_tests


async def find_proof(change: Change) -> Evidence:
    gates, state, inspection = change.gates, change.state, change.inspection
    scope = _scope(gates, state, inspection)
    proving, unsteady = await _proof(gates, state, inspection) if scope == "code" else ([], [])
    return Evidence(
        scope=scope,
        proving_tests=tuple(proving),
        unsteady=tuple(unsteady),
        named_tests=tuple(_named_tests(gates, inspection.tests)),
    )


async def prove_ahead(gates: Gates, has_time: Callable[[], bool]) -> None:
    """The reruns on the base that any proof of the card will need, while there is time to spare."""
    failing = [e.test for e in gates.inspect_base().errors if e.test and e.rule == "failed"]
    for number in range(gates.flakes.rounds):
        if has_time():
            await gates.flakes.rerun_on_base(gates.baseline.base, failing[:_MOST_RERUN], number)


def _named_tests(gates: Gates, tests: SuiteRun) -> Iterator[str]:
    """The words and titles in the acceptance statements that stand only for passing tests."""
    wording = "\n".join(gates.card.acceptance)
    titles = {test.rpartition("::")[2] for test in tests.results} if wording else set()
    phrases = {title for title in titles if title.count(" ") > 1 and title in wording}
    for word in sorted({*re.findall(r"[\w/.:]*\w", wording), *phrases}):
        named = [test for test in tests.results if _names(word, test)]
        if named and all(map(tests.passed, named)):
            yield word


def _names(word: str, test: str) -> bool:
    is_id = ("/" in word or "::" in word) and selects(word, test)
    is_name = re.search(r"[_ ]|[a-z][A-Z]", word)  # Not an ordinary word that is also a title.
    return is_id or bool(is_name and word == test.partition("[")[0].rpartition("::")[2])


def _scope(gates: Gates, state: Snapshot, inspection: Inspection) -> Scope:
    others = state.only(lambda path: not is_prose(path))
    if not others.changes:
        return "prose" if state.changes else "nothing"
    brings_a_test = inspection.patchs_tests.having("passed")
    return "tests" if brings_a_test and is_only_tests(others, gates.baseline.is_test) else "code"


async def _proof(
    gates: Gates, state: Snapshot, inspection: Inspection
) -> tuple[list[str], list[str]]:
    """The tests that fail without the patch and pass with it, and those that only seemed to."""
    before, without = gates.baseline.tests, tests_half(state, gates.baseline.is_test)
    passing = [r.id for r in inspection.bases_tests.having("passed") if is_about_one_test(r.id)]
    found, failures = list(filter(before.failed, passing)), before
    if written := [result.id for result in inspection.patchs_tests.having("passed")]:
        run = await gates.run(without, {f for f in map(file_of, written) if without.has(f)})
        # An old test that only shares a file with one that does not compile shows nothing.
        telling = [test for test in written if test in run.results or not before.passed(test)]
        found += [t for t in telling if run.failed(t) or _tests_its_new_file(state, without, t)]
        failures |= run
    found = list(dict.fromkeys(found))
    ran = [test for test in found if test in failures.results][:_MOST_RERUN]
    steady = await gates.flakes.steady(without, state, ran)
    unsteady = [test for test in ran if test not in steady]
    unproven = unsteady if steady else [test for test in found if test in failures.results]
    return [test for test in found if test not in unproven], unsteady


def _tests_its_new_file(state: Snapshot, without: Snapshot, test: str) -> bool:
    """A test inside a new module cannot run on the base, and would not compile there."""
    path = file_of(test)
    if without.has(path) or not syntax_of(path).tests.are_inline:
        return False
    defined = {unit.names[0] for unit in functions_in(state, path) if not unit.is_test}
    unit = function_of_test(state, test)
    return unit is not None and not defined.isdisjoint(words_in(unit.of(state.lines(path))))
