"""For a patch whose gates are green: what proves the change, and what casts doubt on it."""

import re
from collections.abc import Callable, Iterator

from ratchet.contracts.findings import Evidence, Scope
from ratchet_ecosystems.base.results import SuiteRun, file_of, is_about_one_test, selects
from ratchet_gates.inspection import Gates, Inspection
from ratchet_gates.testing.source import one_each, source_of_tests
from ratchet_gates.testing.split import is_only_tests, tests_half
from ratchet_judge.evidence.coverage import changed_statements, is_traceable, measure_coverage
from ratchet_judge.integrity.patterns import suspicions
from ratchet_repo.projects.file_roles import is_prose
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import words_in
from ratchet_repo.syntax.structure import function_of_test, functions_in

_MOST_RERUN = 20


async def gather_evidence(gates: Gates, state: Snapshot, inspection: Inspection) -> Evidence:
    scope = _scope(gates, state, inspection)
    proving, unsteady = await _proof(gates, state, inspection) if scope == "code" else ([], [])
    changed = changed_statements(gates, state)
    traceable = {path: found for path, found in changed.items() if is_traceable(gates, path)}
    test_code = {(file_of(test), source_of_tests(state, [test])) for test in one_each(proving)}
    return Evidence(
        scope=scope,
        proving_tests=tuple(proving),
        unsteady=tuple(unsteady),
        named_tests=tuple(_named_tests(gates, inspection.tests)),
        coverage=await measure_coverage(gates, state, inspection, proving, traceable),
        untraceable=tuple(path for path in changed if path not in traceable),
        suspicions=(
            *suspicions(gates.baseline, state, test_code),
            *_uncovered_failures(gates, inspection),
        ),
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
    """A Rust test inside a new module cannot run on the base, and would not compile there."""
    path = file_of(test)
    if without.has(path) or not path.endswith(".rs"):
        return False
    defined = {unit.names[0] for unit in functions_in(state, path) if not unit.is_test}
    unit = function_of_test(state, test)
    return unit is not None and not defined.isdisjoint(words_in(unit.of(state.lines(path))))


def _uncovered_failures(gates: Gates, inspection: Inspection) -> Iterator[str]:
    before = gates.baseline.tests
    for result in inspection.bases_tests.having("failed"):
        if result.id not in before.results and result.id not in inspection.flaky:
            yield f"{result.id} fails, and could not be run on the base, so the patch may break it"
