"""Which commands test a package, which must come before them, and which check it."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ratchet_repo.manifests import document, table
from ratchet_repo.paths import joined
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.javascript.chains import chain_of, ci_chain, scripts_of
from ratchet_repo.syntax.javascript.purposes import purpose_of, reads_as_a_check, runner_of
from ratchet_repo.syntax.javascript.shell import Command

_IN_PLACE_OF_TEST = re.compile(r"tests?[:_-]?(unit|ci|run|node|all|only)?|unit([:_-]?tests?)?|spec")
_ALSO_TESTS = re.compile(r"(tests?[:_-].*|jest|vitest|mocha|coverage)")
_CHECKING = re.compile(
    r"(lint|check|type-?check|check[:-]types?|types?[:-]check|types|tsc|test[:-](types?|typescript))"
)
_SHOWS_A_SCOPE = re.compile(r"lint|format|fmt|pretti|check|fix|style|type|tsc|biome|^build|compile")
_PURPOSES_OF_TESTS = ("tests", "other tests", "tests elsewhere")


def testing_chain(snapshot: Snapshot, folder: str) -> list[Command]:
    """That of `test`. Where that runs no tests here, that of the script or CI step which does."""
    own = _named(snapshot, folder, "test")
    purposes = set(map(purpose_of, own))
    if purposes & {"tests", "other tests"} or _is_opaque(own):
        return own
    scripts = scripts_of(snapshot, folder)
    likely = [_named(snapshot, folder, n) for n in scripts if _IN_PLACE_OF_TEST.fullmatch(n)]
    for step in filter(runner_of, ci_chain(snapshot, folder)):
        likely.append(_named(snapshot, folder, step.script) if step.script else [step])
    if "tests elsewhere" not in purposes:
        likely += [_named(snapshot, folder, n) for n in scripts if _ALSO_TESTS.fullmatch(n)]
    return own + next((chain for chain in likely if any(map(runner_of, chain))), [])


def runner_steps(snapshot: Snapshot, folder: str) -> list[Command]:
    """The testing chain's, and those of CI that have another runner, configuration or files."""
    steps = list(filter(runner_of, testing_chain(snapshot, folder)))
    for step in filter(runner_of, ci_chain(snapshot, folder)) if steps else ():
        alike = [other for other in steps if runner_of(other) == runner_of(step)]
        is_new = not any(_covers(snapshot, folder, other, step) for other in alike)
        # Another runtime for the same files would only run each test again.
        if is_new and (alike or step.program != "bun"):
            steps.append(step)
    return steps


def opaque_steps(snapshot: Snapshot, folder: str) -> list[Command]:
    """Where `test` starts no known runner, the steps that test by their exit status alone."""
    chain = _named(snapshot, folder, "test")
    return list(filter(_may_be_tests, chain)) if _is_opaque(chain) else []


def steps_before_tests(snapshot: Snapshot, folder: str) -> list[str]:
    """Shell commands, for the package's folder, that make what its tests need."""
    before, _ = _around_the_tests(testing_chain(snapshot, folder))
    return [command.line for command in before if _prepares(snapshot, folder, command)]


def migrating_steps(snapshot: Snapshot, folder: str) -> list[str]:
    """Shell commands that need the tests' database."""
    before, _ = _around_the_tests(testing_chain(snapshot, folder))
    return [command.line for command in before if purpose_of(command) == "migration"]


def checking_steps(snapshot: Snapshot, folder: str) -> list[Command]:
    """Those of the test, lint and type scripts that neither run tests nor prepare for them."""
    before, after = _around_the_tests(testing_chain(snapshot, folder))
    steps = [*(step for step in before if not _prepares(snapshot, folder, step)), *after]
    for name in filter(_CHECKING.fullmatch, scripts_of(snapshot, folder)):
        steps += (s for s in chain_of(snapshot, folder, name) if s not in before)
    wanted = ("check", "build", "unknown", "other tests")
    tests = opaque_steps(snapshot, folder)
    return _distinct(step for step in steps if purpose_of(step) in wanted and step not in tests)


def steps_out_of_reach(snapshot: Snapshot, folder: str) -> list[Command]:
    """Those that need a browser or a network."""
    names = filter(_CHECKING.fullmatch, scripts_of(snapshot, folder))
    own = testing_chain(snapshot, folder) + [
        c for n in names for c in chain_of(snapshot, folder, n)
    ]
    found = [step for step in own if purpose_of(step) in ("browser", "network")]
    found += (step for step in ci_chain(snapshot, folder) if purpose_of(step) == "browser")
    installs = {"install", "install-deps", "i", "ci"}
    return _distinct(step for step in found if installs.isdisjoint(step.arguments[:1]))


def uses_of(snapshot: Snapshot, folder: str, program: str) -> list[Command]:
    """How the package's checks and CI run a tool, or else how its other scripts do."""
    scripts = scripts_of(snapshot, folder)
    checks = [n for n in scripts if n == "test" or _CHECKING.fullmatch(n)]
    groups = (
        [*(c for n in checks for c in chain_of(snapshot, folder, n)), *ci_chain(snapshot, folder)],
        (c for n in scripts if _SHOWS_A_SCOPE.search(n) for c in chain_of(snapshot, folder, n)),
    )
    for group in groups:
        if found := [c for c in group if c.program == program and _has_a_fixed_scope(c)]:
            return _distinct(found)
    return []


def project_of(tsc: Command) -> str:
    """The file that configures this run of tsc."""
    named = _configuration(tsc)
    return named if named.endswith(".json") else joined(named, "tsconfig.json")


def _covers(snapshot: Snapshot, folder: str, first: Command, second: Command) -> bool:
    """Whether one start of a runner has all the tests of another."""

    def choice(command: Command) -> set[str]:
        words = [part for word in command.arguments for part in word.split("=", 1)]
        places = (joined(folder, word.removeprefix("./")) for word in words if word[:1] != "-")
        return {
            *(b for a, b in pairwise(words) if a in ("--project", "--selectProjects")),
            *(p for p in places if any(f.startswith(p.partition("*")[0]) for f in snapshot.paths)),
        }

    ours, theirs = choice(first), choice(second)
    if _configuration(second) not in ("", _configuration(first)):
        return False
    return not ours or all(place.startswith(tuple(ours)) for place in theirs)


def _has_a_fixed_scope(command: Command) -> bool:
    is_by_git = re.search(r"\$\(git|`git|\$\{?[A-Z@]|--(staged|changed|stdin)", command.line)
    return not (command.folder or is_by_git or purpose_of(command) == "nothing")


def _named(snapshot: Snapshot, folder: str, script: str) -> list[Command]:
    """A script's chain. A file of node:test's that it starts directly is given to that runner."""

    def for_the_runner(command: Command) -> Command:
        file = posixpath.normpath(joined(folder, command.words[-1]))
        is_direct = command.program in ("node", "tsx") and not runner_of(command)
        text = snapshot.text(file) if is_direct else ""
        if "node:test" in text and not re.search(r"(?<![.\w])run\(", text):
            return command._replace(words=(command.program, "--test", *command.arguments))
        return command

    return list(map(for_the_runner, chain_of(snapshot, folder, script)))


def _may_be_tests(command: Command) -> bool:
    purpose = purpose_of(command)
    is_aside = re.search(r"^(pre|post)|lint|type|format|build|check", command.script)
    return purpose == "other tests" or (purpose == "unknown" and not is_aside)


def _is_opaque(chain: Sequence[Command]) -> bool:
    purposes = set(map(purpose_of, chain))
    if "tests" in purposes:
        return False
    is_for_others = purposes & {"tests elsewhere", "browser"}
    return "other tests" in purposes or (any(map(_may_be_tests, chain)) and not is_for_others)


def _around_the_tests(chain: Sequence[Command]) -> tuple[Sequence[Command], Sequence[Command]]:
    """Divided at the last step that runs tests."""
    for is_it in (runner_of, lambda c: purpose_of(c) in _PURPOSES_OF_TESTS, _may_be_tests):
        if places := [n for n, command in enumerate(chain) if is_it(command)]:
            return chain[: places[-1]], chain[places[-1] + 1 :]
    return [], chain


def _prepares(snapshot: Snapshot, folder: str, command: Command) -> bool:
    purpose = purpose_of(command)
    if command.program in ("tsc", "tsgo", "vue-tsc") and purpose == "build":
        file = posixpath.normpath(joined(folder, command.folder, project_of(command)))
        emits = not table(document(snapshot, file), "compilerOptions").get("noEmit")
        return emits and not re.search("lint|check|test.types", command.script)
    is_unknown = purpose == "unknown" and not reads_as_a_check(command)
    return is_unknown or purpose in ("build", "tidying")


def _configuration(command: Command) -> str:
    words = [part for word in command.words for part in word.split("=", 1)]
    options = ("-c", "--config") if runner_of(command) else ("-p", "--project")
    named = next((word for before, word in pairwise(words) if before in options), "")
    return named.removeprefix("./")


def _distinct(commands: Iterable[Command]) -> list[Command]:
    return list({command.words: command for command in commands}.values())
