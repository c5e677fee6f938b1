"""vitest, jest, `node --test`, and a test script that is none of them."""

import re
import shutil
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from ratchet.text import tail
from ratchet_ecosystems.base.environment import Site
from ratchet_ecosystems.base.executor import read_left_behind
from ratchet_ecosystems.base.results import Result, Status, SuiteRun
from ratchet_ecosystems.base.runner import Runner, Trial, records
from ratchet_repo.projects.tool_signs import OPAQUE_SCRIPT, Script, script_for_tests

_INJECTED = Path(__file__).with_name("injected")
_OVERRULED = re.compile(
    r"run|watch|dev|-[wu]|--(run|watch|ui|update|bail|reporter|test-reporter|outputFile|json|ci"
    r"|coverage|collectCoverage|experimental-test-coverage|passWithNoTests|forceExit).*"
)
_TAKES_A_VALUE = re.compile(r"--(bail|reporters?|test-reporter.*|outputFile|coverage\w+)")
_MOST_TITLES = 100
_STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}


def _script(trial: Trial) -> tuple[dict[str, str], list[str]]:
    """The test script's variables and arguments, without those that we must decide."""
    found = script_for_tests(trial.rig.configured(trial.state.base), trial.site.folder)
    script = found if found and found.runner == trial.runner else Script("", {}, [])
    arguments = [
        word
        for before, word in pairwise(["", *script.arguments])
        if not _OVERRULED.fullmatch(word)
        if word.startswith("-") or not _TAKES_A_VALUE.fullmatch(before)
    ]
    return {"CI": "1", **script.env}, arguments


def _title_filter(trial: Trial) -> list[str]:
    titles = {re.sub(r"\[\d+\]$", "", test.rpartition("::")[2]) for test in trial.only}
    pattern = "|".join(sorted(map(_escaped, titles)))
    return [f"--testNamePattern=({pattern})$"] if 0 < len(titles) <= _MOST_TITLES else []


def _escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()\[\]{}|]", r"\\\g<0>", text)


def _coverage_provider(site: Site) -> str | None:
    return next((p for p in ("v8", "istanbul") if f"@vitest/coverage-{p}" in site.versions), None)


async def _vitest(trial: Trial) -> SuiteRun:
    env, arguments = _script(trial)
    provider = trial.selection.trace is not None and _coverage_provider(trial.site)
    coverage = [
        *("--coverage.enabled", f"--coverage.provider={provider}", "--coverage.reporter=lcovonly"),
        *("--coverage.reportOnFailure", f"--coverage.reportsDirectory={trial.box}/coverage"),
    ]
    argv = ["vitest", "run", *(f"./{file}" for file in trial.files if file != "."), *arguments]
    argv += ["--reporter=json", f"--outputFile={trial.box}/results.json", "--bail=0"]
    argv += [*_title_filter(trial), *(coverage if provider else ["--coverage.enabled=false"])]
    return await _run_jest_like(trial, [*argv, "--passWithNoTests"], env)


async def _jest(trial: Trial) -> SuiteRun:
    env, arguments = _script(trial)
    coverage = [
        *("--coverage", "--coverageReporters=lcovonly", "--coverageThreshold={}"),
        f"--coverageDirectory={trial.box}/coverage",
    ]
    argv = ["jest", *map(_escaped, trial.files), *arguments, *_title_filter(trial)]
    argv += ["--json", f"--outputFile={trial.box}/results.json", f"--cacheDirectory={trial.cache}"]
    argv += ["--coverage=false"] if trial.selection.trace is None else coverage
    argv += ["--ci", "--bail=0", "--watchman=false", "--forceExit", "--passWithNoTests"]
    return await _run_jest_like(trial, argv, env)


async def _run_jest_like(trial: Trial, argv: list[str], env: dict[str, str]) -> SuiteRun:
    outcome = await trial.run(argv, env)
    report = next(records(trial.box / "results.json"), None)
    if not isinstance(report, dict):
        return SuiteRun.of([trial.early_end(outcome)], outcome.seconds)
    results = [result for file in report["testResults"] for result in _of_file(trial, file)]
    lcov = read_left_behind(trial.box / "coverage/lcov.info").decode(errors="replace")
    return trial.suite(results, outcome).with_hits(_hits(trial, lcov))


def _of_file(trial: Trial, file: dict[str, Any]) -> Iterator[Result]:
    path, tests = trial.path_of(file["name"]) or file["name"], file["assertionResults"]
    for test in tests:
        name = "::".join(filter(None, [path, *test["ancestorTitles"], test["title"]]))
        status = _STATUSES.get(test["status"], "skipped")
        text = "\n".join(map(str, test.get("failureMessages") or ()))
        yield trial.result(name, status, text, (test.get("duration") or 0) / 1000)
    if file["status"] == "failed" and all(test["status"] != "failed" for test in tests):
        yield trial.result(path, "failed" if tests else "unimported", file.get("message") or "")


def _hits(trial: Trial, lcov: str) -> Iterator[tuple[str, int, bool]]:
    for file, body in re.findall(r"(?ms)^SF:(.*?)$(.*?)^end_of_record", lcov):
        if path := trial.path_of(file):
            for line, count in re.findall(r"(?m)^DA:(\d+),(\d+)", body):
                yield path, int(line), count != "0"


async def _node_test(trial: Trial) -> SuiteRun:
    env, arguments = _script(trial)
    shutil.copy(_INJECTED / "ratchet_reporter.mjs", trial.box)
    argv = [
        *("node", f"--test-reporter={trial.box}/ratchet_reporter.mjs"),
        f"--test-reporter-destination={trial.box}/results.jsonl",
        *([] if trial.selection.trace is None else ["--experimental-test-coverage"]),
    ]
    # Before version 21, node leaves globs to the shell.
    home = trial.tree.copy / trial.site.folder
    for word in arguments or ["--test"]:
        is_glob = "*" in word and not word.startswith(("-", "/"))
        argv += sorted(str(f.relative_to(home)) for f in home.glob(word)) if is_glob else [word]
    outcome = await trial.run(argv, env)
    results, hits, complaints = [], list[tuple[str, int, bool]](), dict[str, str]()
    for record in records(trial.box / "results.jsonl"):
        path = trial.path_of(record.get("file") or "") or "."
        if "lines" in record:
            hits += [(path, item["line"], item["count"] > 0) for item in record["lines"]]
        elif "stderr" in record:
            complaints[path] = complaints.get(path, "") + record["stderr"].rstrip("\n") + "\n"
        elif trial.path_of(record["titles"][0]) != path:
            name = "::".join([path, *record["titles"]])
            results.append(trial.result(name, record["status"], record["text"], record["seconds"]))
        elif record["status"] == "failed":  # The file as a whole. Its exit status 0 is no result.
            results.append(trial.result(path, "unimported", complaints.get(path, record["text"])))
    return trial.suite(results, outcome).with_hits(hits)


async def _npm_test(trial: Trial) -> SuiteRun:
    outcome = await trial.run(["npm", "test", "--ignore-scripts"], {"CI": "1"})
    words = tail(f"{outcome.stdout}\n{outcome.stderr}", 8)
    result = trial.result(trial.whole, "failed" if outcome.status else "passed", words)
    return trial.suite([result], outcome)


VITEST = Runner("vitest", "vitest", _vitest, lambda site: bool(_coverage_provider(site)))
JEST = Runner("jest", "jest", _jest, can_trace=lambda _: True)
NODE_TEST = Runner("node --test", "node", _node_test, can_trace=lambda _: True)
NPM_TEST = Runner(OPAQUE_SCRIPT, "node", _npm_test)
