"""go test."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ratchet_ecosystems.base.executor import read_left_behind
from ratchet_ecosystems.base.results import Result, Status, SuiteRun
from ratchet_ecosystems.base.runner import HANGS, Runner, Trial
from ratchet_repo.graph.resolve import go_module
from ratchet_repo.paths import folder_of, joined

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


async def _run(trial: Trial) -> SuiteRun:
    selection, module = trial.selection, go_module(trial.state, trial.site.folder)
    argv = ["go", "test", "-json", "-count=1", f"-timeout={selection.suite_seconds:.0f}s"]
    if names := {test.split("::")[1] for test in trial.only if "::" in test}:
        argv.append(f"-run=^({'|'.join(sorted(names))})$")
    if selection.trace is not None:
        traced = [p for p, lines in selection.trace.items() if trial.site.owns(p) and lines != []]
        covered = sorted({f"./{folder_of(trial.site.inner(path))}" for path in traced})
        argv += [f"-coverprofile={trial.box}/cover", f"-coverpkg={','.join(covered) or './...'}"]
    packages = {f"./{folder_of(f)}" if f.endswith(".go") else f"./{f}/..." for f in trial.files}
    argv += sorted(packages) or ["./..."]
    outcome = await trial.run(argv, {"GOCACHE": str(trial.cache)}, compiles=True)

    def place(name: str) -> str:
        return joined(trial.site.folder, name.removeprefix(module).lstrip("/"))

    results = [
        result
        for name, package in _packages(outcome.stdout).items()
        for result in _results(trial, place(name), package, outcome.stderr)
    ]
    if outcome.status and not results and "matched no packages" not in outcome.stderr:
        return SuiteRun.of([trial.early_end(outcome)], outcome.seconds)
    profile = read_left_behind(trial.box / "cover").decode(errors="replace")
    return trial.suite(results, outcome).with_hits(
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


def _results(trial: Trial, folder: str, package: _Package, stderr: str) -> Iterator[Result]:
    files = [p for p in trial.state.paths if p.endswith("_test.go") and folder_of(p) == folder]
    homes = {name: path for path in files for name in _TEST.findall(trial.state.text(path))}
    own, whole = package.output.pop("", ""), f"{folder or '.'}::package"
    if _DID_NOT_BUILD.search(own):
        text = re.sub(r"(?m)^#.*\n", "", package.compiler or stderr)
        yield replace(trial.result(whole, "unimported", text), blocks=tuple(files) or (whole,))
        return
    is_blamed = False
    for name, output in package.output.items():
        test = f"{homes.get(name.partition('/')[0], folder or '.')}::{name.replace('/', '::')}"
        status, seconds = package.ends.get(name, ("crashed", 0))
        if "panic: test timed out" in output:
            status, output = "hung", f"{HANGS} {trial.selection.suite_seconds:.0f} s"
        elif status == "crashed":
            output = f"go test ended early, in this test\n{output}"
        is_blamed |= status not in ("passed", "skipped")
        yield trial.result(test, status, output, seconds, folder)
    if package.ends.get("", ("", 0))[0] == "failed" and not is_blamed:
        failure = trial.result(whole, "unimported", own, folder=folder)
        yield replace(failure, blocks=tuple(files) or (whole,))


GO_TEST = Runner("go test", "go", _run, can_trace=lambda _: True)
