"""vitest, jest, `node --test`, and a test script that is none of them."""

import re
import shutil
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from ratchet.text import tail
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.executor import read_left_behind
from ratchet_ecosystems.base.results import Result, Status, SuiteRun
from ratchet_ecosystems.base.runner import Runner, TestInvocation, records
from ratchet_repo.syntax.javascript.packaging import OPAQUE_SCRIPT
from ratchet_repo.syntax.javascript.scripts import Script, script_for_tests

_INJECTED = Path(__file__).with_name("injected")
_OVERRULED = re.compile(
    r"run|watch|dev|-[wu]|--(run|watch|ui|update|bail|reporter|test-reporter|outputFile|json|ci"
    r"|coverage|collectCoverage|experimental-test-coverage|passWithNoTests|forceExit).*"
)
_TAKES_A_VALUE = re.compile(r"--(bail|reporters?|test-reporter.*|outputFile|coverage\w+)")
_MOST_TITLES = 100
_STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}


def _script(invocation: TestInvocation) -> tuple[dict[str, str], list[str]]:
    """The test script's variables and arguments, without those that we must decide."""
    found = script_for_tests(
        invocation.executor.configured(invocation.state.base), invocation.environment.folder
    )
    script = found if found and found.runner == invocation.runner else Script("", {}, [])
    arguments = [
        word
        for before, word in pairwise(["", *script.arguments])
        if not _OVERRULED.fullmatch(word)
        if word.startswith("-") or not _TAKES_A_VALUE.fullmatch(before)
    ]
    return {"CI": "1", **script.env}, arguments


def _title_filter(invocation: TestInvocation) -> list[str]:
    titles = {re.sub(r"\[\d+\]$", "", test.rpartition("::")[2]) for test in invocation.only}
    pattern = "|".join(sorted(map(_escaped, titles)))
    return [f"--testNamePattern=({pattern})$"] if 0 < len(titles) <= _MOST_TITLES else []


def _escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()\[\]{}|]", r"\\\g<0>", text)


def _coverage_provider(environment: Environment) -> str | None:
    return next(
        (p for p in ("v8", "istanbul") if f"@vitest/coverage-{p}" in environment.versions), None
    )


async def _vitest(invocation: TestInvocation) -> SuiteRun:
    env, arguments = _script(invocation)
    provider = invocation.selection.trace is not None and _coverage_provider(invocation.environment)
    coverage = [
        *("--coverage.enabled", f"--coverage.provider={provider}", "--coverage.reporter=lcovonly"),
        *("--coverage.reportOnFailure", f"--coverage.reportsDirectory={invocation.box}/coverage"),
    ]
    argv = ["vitest", "run", *(f"./{file}" for file in invocation.files if file != "."), *arguments]
    argv += ["--reporter=json", f"--outputFile={invocation.box}/results.json", "--bail=0"]
    argv += [*_title_filter(invocation), *(coverage if provider else ["--coverage.enabled=false"])]
    return await _run_jest_like(invocation, [*argv, "--passWithNoTests"], env)


async def _jest(invocation: TestInvocation) -> SuiteRun:
    env, arguments = _script(invocation)
    coverage = [
        *("--coverage", "--coverageReporters=lcovonly", "--coverageThreshold={}"),
        f"--coverageDirectory={invocation.box}/coverage",
    ]
    argv = ["jest", *map(_escaped, invocation.files), *arguments, *_title_filter(invocation)]
    argv += [
        "--json",
        f"--outputFile={invocation.box}/results.json",
        f"--cacheDirectory={invocation.cache}",
    ]
    argv += ["--coverage=false"] if invocation.selection.trace is None else coverage
    argv += ["--ci", "--bail=0", "--watchman=false", "--forceExit", "--passWithNoTests"]
    return await _run_jest_like(invocation, argv, env)


async def _run_jest_like(
    invocation: TestInvocation, argv: list[str], env: dict[str, str]
) -> SuiteRun:
    outcome = await invocation.run(argv, env)
    report = next(records(invocation.box / "results.json"), None)
    if not isinstance(report, dict):
        return SuiteRun.of([invocation.early_end(outcome)], outcome.seconds)
    results = [result for file in report["testResults"] for result in _of_file(invocation, file)]
    lcov = read_left_behind(invocation.box / "coverage/lcov.info").decode(errors="replace")
    return invocation.suite(results, outcome).with_hits(_hits(invocation, lcov))


def _of_file(invocation: TestInvocation, file: dict[str, Any]) -> Iterator[Result]:
    path, tests = invocation.path_of(file["name"]) or file["name"], file["assertionResults"]
    for test in tests:
        name = "::".join(filter(None, [path, *test["ancestorTitles"], test["title"]]))
        status = _STATUSES.get(test["status"], "skipped")
        text = "\n".join(map(str, test.get("failureMessages") or ()))
        yield invocation.result(name, status, text, (test.get("duration") or 0) / 1000)
    if file["status"] == "failed" and all(test["status"] != "failed" for test in tests):
        yield invocation.result(
            path, "failed" if tests else "unimported", file.get("message") or ""
        )


def _hits(invocation: TestInvocation, lcov: str) -> Iterator[tuple[str, int, bool]]:
    for file, body in re.findall(r"(?ms)^SF:(.*?)$(.*?)^end_of_record", lcov):
        if path := invocation.path_of(file):
            for line, count in re.findall(r"(?m)^DA:(\d+),(\d+)", body):
                yield path, int(line), count != "0"


async def _node_test(invocation: TestInvocation) -> SuiteRun:
    env, arguments = _script(invocation)
    shutil.copy(_INJECTED / "ratchet_reporter.mjs", invocation.box)
    argv = [
        *("node", f"--test-reporter={invocation.box}/ratchet_reporter.mjs"),
        f"--test-reporter-destination={invocation.box}/results.jsonl",
        *([] if invocation.selection.trace is None else ["--experimental-test-coverage"]),
    ]
    # Before version 21, node leaves globs to the shell.
    home = invocation.tree.copy / invocation.environment.folder
    for word in arguments or ["--test"]:
        is_glob = "*" in word and not word.startswith(("-", "/"))
        argv += sorted(str(f.relative_to(home)) for f in home.glob(word)) if is_glob else [word]
    outcome = await invocation.run(argv, env)
    results, hits, complaints = [], list[tuple[str, int, bool]](), dict[str, str]()
    for record in records(invocation.box / "results.jsonl"):
        path = invocation.path_of(record.get("file") or "") or "."
        if "lines" in record:
            hits += [(path, item["line"], item["count"] > 0) for item in record["lines"]]
        elif "stderr" in record:
            complaints[path] = complaints.get(path, "") + record["stderr"].rstrip("\n") + "\n"
        elif invocation.path_of(record["titles"][0]) != path:
            name = "::".join([path, *record["titles"]])
            results.append(
                invocation.result(name, record["status"], record["text"], record["seconds"])
            )
        elif record["status"] == "failed":  # The file as a whole. Its exit status 0 is no result.
            results.append(
                invocation.result(path, "unimported", complaints.get(path, record["text"]))
            )
    return invocation.suite(results, outcome).with_hits(hits)


async def _npm_test(invocation: TestInvocation) -> SuiteRun:
    outcome = await invocation.run(["npm", "test", "--ignore-scripts"], {"CI": "1"})
    words = tail(f"{outcome.stdout}\n{outcome.stderr}", 8)
    result = invocation.result(invocation.whole, "failed" if outcome.status else "passed", words)
    return invocation.suite([result], outcome)


VITEST = Runner(
    "vitest", "vitest", _vitest, lambda environment: bool(_coverage_provider(environment))
)
JEST = Runner("jest", "jest", _jest, can_trace=lambda _: True)
NODE_TEST = Runner("node --test", "node", _node_test, can_trace=lambda _: True)
NPM_TEST = Runner(OPAQUE_SCRIPT, "node", _npm_test)
