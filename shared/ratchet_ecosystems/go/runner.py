"""go test."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ratchet_ecosystems.base.executor import read_left_behind
from ratchet_ecosystems.base.results import Result, Status, SuiteRun
from ratchet_ecosystems.base.runner import HANGS, Runner, TestInvocation
from ratchet_repo.paths import folder_of, joined
from ratchet_repo.syntax.go.packaging import go_module

_STATUSES: dict[str, Status] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_BLOCK = re.compile(r"^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$", re.M)
_TEST = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.M)
_DID_NOT_BUILD = re.compile(r"\[(build|setup) failed\]")


@dataclass
class _Package:
    """By test name, and under the empty name for the package itself."""

    output: defaultdict[str, str] = field(default_factory=lambda: defaultdict(str))
    ends: dict[str, tuple[Status, float]] = field(default_factory=dict)
    compiler: str = ""


async def _run(invocation: TestInvocation) -> SuiteRun:
    selection, module = (
        invocation.selection,
        go_module(invocation.state, invocation.environment.folder),
    )
    argv = ["go", "test", "-json", "-count=1", f"-timeout={selection.suite_seconds:.0f}s"]
    if names := {test.split("::")[1] for test in invocation.only if "::" in test}:
        argv.append(f"-run=^({'|'.join(sorted(names))})$")
    if selection.trace is not None:
        traced = [
            p
            for p, lines in selection.trace.items()
            if invocation.environment.owns(p) and lines != []
        ]
        covered = sorted({f"./{folder_of(invocation.environment.inner(path))}" for path in traced})
        argv += [
            f"-coverprofile={invocation.box}/cover",
            f"-coverpkg={','.join(covered) or './...'}",
        ]
    packages = {
        f"./{folder_of(f)}" if f.endswith(".go") else f"./{f}/..." for f in invocation.files
    }
    argv += sorted(packages) or ["./..."]
    outcome = await invocation.run(argv, {"GOCACHE": str(invocation.cache)}, compiles=True)

    def place(name: str) -> str:
        return joined(invocation.environment.folder, name.removeprefix(module).lstrip("/"))

    results = [
        result
        for name, package in _packages(outcome.stdout).items()
        for result in _results(invocation, place(name), package, outcome.stderr)
    ]
    if outcome.status and not results and "matched no packages" not in outcome.stderr:
        return SuiteRun.of([invocation.early_end(outcome)], outcome.seconds)
    profile = read_left_behind(invocation.box / "cover").decode(errors="replace")
    return invocation.suite(results, outcome).with_hits(
        (place(file), line, count != "0")
        for file, first, last, count in _BLOCK.findall(profile)
        for line in range(int(first), int(last) + 1)
    )


def _packages(stream: str) -> dict[str, _Package]:
    packages: dict[str, _Package] = defaultdict(_Package)
    built: dict[str, str] = defaultdict(str)
    for line in stream.splitlines():
        if failed := re.match(r"FAIL\t(\S+) \[\w+ failed\]", line):  # Before Go 1.24.
            packages[failed[1]].output[""] += line
        event = json.loads(line) if line.startswith('{"') and line.endswith("}") else {}
        if "ImportPath" in event:
            built[event["ImportPath"]] += event.get("Output", "")
        elif "Package" in event:
            package, test = packages[event["Package"]], event.get("Test", "")
            package.output[test] = (package.output[test] + event.get("Output", ""))[-20_000:]
            package.compiler += built.get(event.get("FailedBuild", ""), "")
            if event["Action"] in _STATUSES:
                package.ends[test] = _STATUSES[event["Action"]], event.get("Elapsed", 0)
    return packages


def _results(
    invocation: TestInvocation, folder: str, package: _Package, stderr: str
) -> Iterator[Result]:
    files = [p for p in invocation.state.paths if p.endswith("_test.go") and folder_of(p) == folder]
    homes = {name: path for path in files for name in _TEST.findall(invocation.state.text(path))}
    own, whole = package.output.pop("", ""), f"{folder or '.'}::package"
    if _DID_NOT_BUILD.search(own):
        text = re.sub(r"(?m)^#.*\n", "", package.compiler or stderr)
        yield replace(invocation.result(whole, "unimported", text), blocks=tuple(files) or (whole,))
        return
    is_blamed = False
    for name, output in package.output.items():
        test = f"{homes.get(name.partition('/')[0], folder or '.')}::{name.replace('/', '::')}"
        status, seconds = package.ends.get(name, ("crashed", 0))
        if "panic: test timed out" in output:
            status, output = "hung", f"{HANGS} {invocation.selection.suite_seconds:.0f} s"
        elif status == "crashed":
            output = f"go test ended early, in this test\n{output}"
        is_blamed |= status not in ("passed", "skipped")
        yield invocation.result(test, status, output, seconds, folder)
    if package.ends.get("", ("", 0))[0] == "failed" and not is_blamed:
        failure = invocation.result(whole, "unimported", own, folder=folder)
        yield replace(failure, blocks=tuple(files) or (whole,))


GO_TEST = Runner("go test", "go", _run, can_trace=lambda _: True, reads_cache=True)
