"""cargo test. Stable Rust has no machine-readable results, so its counts are checked as well."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from ratchet.concurrency import off_loop
from ratchet.contracts.findings import Frame
from ratchet.text import clip
from ratchet_ecosystems.base.results import Result, Status, SuiteRun
from ratchet_ecosystems.base.runner import Runner, TestInvocation
from ratchet_ecosystems.rust.checks import compiler_messages
from ratchet_ecosystems.rust.coverage import put_marks, with_coverage
from ratchet_repo.paths import folder_of, joined
from ratchet_sandbox.protocol import Outcome

_STATUSES: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_SECTION = re.compile(r"^ +(?:Running .*?\(?([^\s()]+)\)?|Doc-tests \S+)$", re.M)
# A test's child process may print between its name and its result.
_RESULT = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (?s:.*?)(ok|FAILED|ignored)\b", re.M)
_OUTPUT = re.compile(r"^---- (.+?) stdout ----$(.*?)(?=^---- |^failures:$)", re.M | re.S)
_SUMMARY = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored", re.M)
_DOCTEST = re.compile(r"(.+\.rs) - (.*?) ?\(line \d+\).*")
_IN_ORDER = ("sh", "-c", 'exec "$@" 2>&1', "sh")  # cargo names each section on standard error.


async def _run(invocation: TestInvocation) -> SuiteRun:
    marks = await off_loop(put_marks, invocation)
    return with_coverage(await _test(invocation), invocation, marks)


async def _test(invocation: TestInvocation) -> SuiteRun:
    cargo = ["cargo", "test", "--workspace", f"--target-dir={invocation.cache}", "--color=never"]
    built = await invocation.run([*cargo, "--no-run", "--message-format=json"], compiles=True)
    if built.status:
        return SuiteRun.of([_build_failure(invocation, built)], 0)
    roots = {
        artifact["executable"].rpartition("/")[2]: invocation.path_of(
            artifact["target"]["src_path"]
        )
        for artifact in (json.loads(x) for x in built.stdout.splitlines() if x.startswith("{"))
        if artifact.get("executable")
    }
    # Each doctest is compiled as it runs, so leave them out where none is asked for.
    skips_doctests = invocation.only and not any("::doc" in test for test in invocation.only)
    argv = [*_IN_ORDER, *cargo, "--no-fail-fast", *(["--tests"] if skips_doctests else [])]
    outcome = await invocation.run(argv, {"RUST_TEST_NOCAPTURE": "0"})
    _, *sections = _SECTION.split(outcome.stdout)
    results: list[Result] = []
    for program, text in zip(sections[::2], sections[1::2], strict=True):
        root = roots.get((program or "").rpartition("/")[2]) or invocation.environment.outer(
            "Cargo.toml"
        )
        results += _section(invocation, root, text, outcome)
    return invocation.suite(results, outcome)


def _build_failure(invocation: TestInvocation, built: Outcome) -> Result:
    found = list(compiler_messages(built.stdout))
    errors = [item for item in found if item.rule == "compile"] or found
    if built.exceeded or not errors:
        return invocation.early_end(built)
    frames = [
        Frame(path=invocation.environment.outer(e.path), line=e.line or 1) for e in reversed(errors)
    ]
    message = clip("\n".join(map(str, errors[:8])), 800)
    blocked = tuple(path for path in invocation.state.paths if invocation.environment.owns(path))
    return Result(invocation.whole, "unimported", message, tuple(frames), blocks=blocked)


def _section(
    invocation: TestInvocation, root: str, text: str, outcome: Outcome
) -> Iterator[Result]:
    """The results of one test program."""
    outputs = dict(_OUTPUT.findall(text))
    found = _RESULT.findall(re.sub(r"(?ms)^failures:$.*?(?=^test result: )", "", text))
    # By line, so that the doctests of one item keep their numbers from run to run.
    found.sort(key=lambda item: re.sub(r"\(line (\d+)", lambda n: n[1].zfill(9), item[0]))
    for name, word in found:
        output = re.sub(r"(?m)^thread .* panicked at", "panicked at", outputs.get(name, ""))
        yield invocation.result(_id(invocation, root, name), _STATUSES[word], output)
    announced = sum(map(int, re.findall(r"(?m)^running (\d+) tests?$", text)))
    summed = sum(int(count) for counts in _SUMMARY.findall(text) for count in counts)
    if not (announced == summed == len(found) or outcome.exceeded):
        yield invocation.early_end(replace(outcome, stdout=text), root)


def _id(invocation: TestInvocation, root: str, name: str) -> str:
    """The file that holds the test, then its path within that file."""
    if doctest := _DOCTEST.fullmatch(name):
        return f"{invocation.path_of(doctest[1])}::doc {doctest[2]}".rstrip()
    parts = name.split("::")
    for depth in reversed(range(1, len(parts))):
        stem = joined(folder_of(root), *parts[:depth])
        for file in filter(invocation.state.has, (f"{stem}.rs", f"{stem}/mod.rs")):
            return "::".join([file, *parts[depth:]])
    return f"{root}::{name}"


CARGO_TEST = Runner("cargo test", "cargo", _run, can_trace=lambda _: True, reads_cache=True)
