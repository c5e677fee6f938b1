"""`bun test`, by its JUnit report."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from ratchet.text import printable
from ratchet_ecosystems.base.executor import read_left_behind
from ratchet_ecosystems.base.results import Result, Status
from ratchet_ecosystems.node.options import Options
from ratchet_ecosystems.node.runners.steps import RunnerStep, scripted
from ratchet_repo.syntax.javascript.purposes import BUN_TEST

_OPTIONS = Options(
    "-u|--(watch|coverage|update-snapshots|bail|dots|only-failures)",
    "--(reporter.*|coverage-.*)",
    "--(todo|only|concurrent|randomize|smol|isolate)",
)
_STATUSES: dict[str, Status] = {"failure": "failed", "error": "failed", "skipped": "skipped"}
_UNHANDLED = re.compile(
    r"^(?:::group::)?(\S+):\n\s*# Unhandled error between tests\n-+\n(.*?)\n-{9}", re.M | re.S
)
_FOR_THE_FILE = "(unhandled error)"


async def _run(step: RunnerStep) -> list[Result]:
    words = step.command.words
    start = words.index("test") + 1
    # With `./`, a word is a path. Without, it filters what bun finds.
    files = [f"./{file}" if step.is_alone else file for file in step.files]
    argv = [*words[:start], *step.narrowed(_OPTIONS, words[start:], files)]
    argv += ["--reporter=junit", f"--reporter-outfile={step.report}"]
    if step.is_traced:
        argv += ["--coverage", "--coverage-reporter=lcov", f"--coverage-dir={step.coverage}"]
    outcome = await step.run(argv)
    try:
        files_run = list(ElementTree.fromstring(printable(read_left_behind(step.report).decode())))
    except (ElementTree.ParseError, UnicodeDecodeError):
        files_run = []
    results = [result for file in files_run for result in _of_file(step, file)]
    # Older versions leave a file that cannot load out of the report.
    for file, text in _UNHANDLED.findall(outcome.stderr):
        if all(result.path != step.source_of(file) for result in results):
            results.append(step.invocation.result(step.source_of(file), "unimported", text))
    if results:
        return step.ended(results, outcome)
    found_none = re.search("did not match any test|No tests found|0 test files", outcome.stderr)
    return [] if found_none or not outcome.status else step.crash(outcome)


def _of_file(step: RunnerStep, file: ElementTree.Element) -> Iterator[Result]:
    path = step.source_of(file.get("name", ""))

    def walk(group: ElementTree.Element, names: list[str]) -> Iterator[Result]:
        for child in group:
            title = child.get("name", "")
            if child.tag == "testsuite":
                yield from walk(child, [*names, title])
            elif child.tag == "testcase":
                verdict = next((part for part in child if part.tag in _STATUSES), None)
                status = "passed" if verdict is None else _STATUSES[verdict.tag]
                text = "" if verdict is None else verdict.text or verdict.get("message", "")
                name, seconds = "::".join([*names, title]), float(child.get("time") or 0)
                if title == _FOR_THE_FILE:
                    name, status = path, "unimported" if len(file) == 1 else "failed"
                yield step.invocation.result(name, status, text, seconds)

    return walk(file, [path])


BUN_TEST_RUNNER = scripted(BUN_TEST, "bun", _run)
