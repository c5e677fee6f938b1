"""What proves a change: a test that fails without it, an error that is gone, a migration run."""

import re
from collections.abc import Callable, Iterator

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Evidence, Scope
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.results import SuiteRun, file_of, is_about_one_test, selects
from ratchet_ecosystems.registry import runners_of
from ratchet_gates.inspection import Gates
from ratchet_gates.testing.split import tests_half
from ratchet_judge.diff.files import Roles
from ratchet_judge.evidence.protocol import Change
from ratchet_judge.evidence.roles import find_roles
from ratchet_repo.file_names import is_prose
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import words_in
from ratchet_repo.syntax.languages import syntax_of
from ratchet_repo.syntax.structure import function_of_test, functions_in

MOST_RERUN = 20
_CLAIMS = re.compile(
    r"\W*(fix|feat|add|support|allow|prevent|handle|implement|reject|correct)", re.I
)
_OF_NO_BEHAVIOUR = re.compile(
    r"(?i)\b(typ(o|e|ing)s?|lint\w*|doc(s|strings?|umentation)?|comments?|tests?|ci|style"
    r"|perf(ormance)?|imports?|deps|refactor\w*|warnings?)\b"
)


def is_proven(evidence: Evidence) -> bool:
    return bool(evidence.proving_tests or evidence.mended)


def lacks_proof(evidence: Evidence, card: Card) -> bool:
    """With `auto`, a goal that speaks of a fix or a feature asks for proof."""
    if is_proven(evidence) or evidence.scope not in ("code", "dependencies"):
        return False
    title = card.goals[0].strip().partition("\n")[0]
    claims = (
        evidence.scope == "code" and _CLAIMS.match(title) and not _OF_NO_BEHAVIOUR.search(title)
    )
    return card.kind == "change" or (card.kind == "auto" and bool(claims))


async def find_proof(change: Change) -> Evidence:
    gates, state, inspection = change.gates, change.state, change.inspection
    roles = await change.once(find_roles)
    scope, has_migrated = _scope(gates, state, roles), _have_migrations_run(change, roles)
    has_news = any(map(gates.baseline.tests.failed, inspection.tests.results))
    is_worth_it = scope in ("code", "dependencies") or (scope == "inert" and has_news)
    proving, unsteady = await _proof(change) if is_worth_it else ([], [])
    mended = list(_mended(change, roles))
    if has_migrated and not (roles.code.lines or roles.others):
        mended.append(f"the tests pass after {roles.migrations[0]} has run")
    return Evidence(
        scope=scope,
        proving_tests=tuple(proving),
        unsteady=tuple(unsteady),
        named_tests=tuple(_named_tests(gates, inspection.tests)),
        mended=tuple(mended),
        migrations_ran=has_migrated,
    )


def _mended(change: Change, roles: Roles) -> Iterator[str]:
    """A lint error speaks only for its function, and a type error for its file and its imports."""
    state = change.state
    found = [
        error
        for error in change.inspection.mended
        if error.gate in ("lint", "types", "syntax") and state.has(error.path)
    ]
    spoken_for = {
        (error.path, unit.qualified)
        for error in found
        for unit in functions_in(state.base, error.path)
        if (error.line or 0) - 1 in unit.lines
    }
    touched = {
        (path, unit.qualified)
        for path, lines in roles.code.lines.items()
        for unit in functions_in(state, path)
        if any(line - 1 in unit.lines for line in lines)
    }
    files, code = {error.path for error in found}, roles.code
    near = files.union(*(change.gates.graph.imported.get(path, ()) for path in files))
    is_all_near = code.lines.keys() <= near and all(value.path in files for value in code.values)
    is_all = touched <= spoken_for and code.lines.keys() <= files and not code.values
    for error in found:
        if is_all if error.gate == "lint" else is_all_near:
            yield f"this error of the base is gone: {' '.join(str(error).split())}"


def _have_migrations_run(change: Change, roles: Roles) -> bool:
    """Before the tests, by the project's own step or by its runner."""

    def runs(package: Environment, path: str) -> bool:
        by_runner = package.has_tests and any(r.migrates(package) for r in runners_of(package))
        return bool(
            (package.migrations and package.holds(path)) or (by_runner and package.owns(path))
        )

    return bool(roles.migrations and change.inspection.tests.having("passed")) and all(
        change.state.has(path) and any(runs(p, path) for p in change.gates.baseline.environments)
        for path in roles.migrations
    )


async def prove_ahead(gates: Gates, has_time: Callable[[], bool]) -> None:
    """The reruns on the base that any proof of the card will need, while there is time to spare."""
    failing = [e.test for e in gates.inspect_base().errors if e.test and e.rule == "failed"]
    for number in range(gates.flakes.rounds):
        if has_time():
            await gates.flakes.rerun(gates.baseline.base, failing[:MOST_RERUN], number)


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


def _scope(gates: Gates, state: Snapshot, roles: Roles) -> Scope:
    if roles.code.lines or roles.others or roles.migrations:
        return "code"
    if roles.dependencies:
        return "dependencies"
    if all(map(is_prose, state.changes)):
        return "prose" if state.changes else "nothing"
    is_all_tests = all(is_prose(path) or gates.baseline.is_test(path) for path in state.changes)
    return "tests" if is_all_tests else "inert"


async def run_new_tests_on_base(change: Change) -> SuiteRun:
    """The files of those that the patch writes, and that pass with it."""
    without = tests_half(change.state, change.gates.baseline.is_test)
    files = {result.path for result in change.inspection.patchs_tests.having("passed")}
    if (files := set(filter(without.has, files))) == change.ahead.files:
        return change.ahead.on_base
    return await change.gates.run(without, files) if files else SuiteRun()


async def _proof(change: Change) -> tuple[list[str], list[str]]:
    """The tests that fail without the patch and pass with it, and those that only seemed to."""
    gates, state, inspection = change.gates, change.state, change.inspection
    before, without = gates.baseline.tests, tests_half(state, gates.baseline.is_test)
    passing = [r.id for r in inspection.bases_tests.having("passed") if is_about_one_test(r.id)]
    found, failures = list(filter(before.failed, passing)), before
    if written := [result.id for result in inspection.patchs_tests.having("passed")]:
        run = await change.once(run_new_tests_on_base)
        # An old test that only shares a file with one that does not compile shows nothing.
        telling = [test for test in written if test in run.results or not before.passed(test)]
        found += [t for t in telling if run.failed(t) or _tests_its_new_file(state, without, t)]
        failures |= run
    found = list(dict.fromkeys(found))
    ran = [test for test in found if test in failures.results][:MOST_RERUN]
    steady = await gates.flakes.steady(without, state, ran, change.ahead.traced)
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
