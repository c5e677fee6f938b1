"""A repository's own test command that writes JUnit XML."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree

from ratchet.settings.overrides import OwnCommand
from ratchet_ecosystems.base.executor import read_left_behind, reports_in
from ratchet_ecosystems.base.results import Result, Status, SuiteRun
from ratchet_ecosystems.base.runner import Runner, TestInvocation
from ratchet_repo.paths import name_of

_STATUSES: dict[str, Status] = {"failure": "failed", "error": "failed", "skipped": "skipped"}


def own_runner(name: str, command: OwnCommand) -> Runner:
    return Runner(name, "", partial(_run, command))


async def _run(command: OwnCommand, invocation: TestInvocation) -> SuiteRun:
    home = invocation.tree.copy / invocation.environment.folder
    for stale in reports_in(home, command.report):
        stale.unlink()
    outcome = await invocation.run(command.run, compiles=True)
    files = [read_left_behind(file) for file in reports_in(home, command.report)]
    try:
        documents = [ElementTree.fromstring(x) for x in files or [outcome.stdout.strip().encode()]]
    except ElementTree.ParseError:
        failure = invocation.result(
            invocation.whole, "unimported", f"{outcome.stderr}\n{outcome.stdout}"
        )
        # With no report, an error that points into the code is the compiler's.
        if outcome.status and failure.frames and not outcome.exceeded:
            blocked = (invocation.environment.folder,)
            return SuiteRun.of([replace(failure, blocks=blocked)], outcome.seconds)
        return SuiteRun.of([invocation.early_end(outcome)], outcome.seconds)
    return invocation.suite([r for root in documents for r in _results(invocation, root)], outcome)


def _results(invocation: TestInvocation, root: ElementTree.Element) -> Iterator[Result]:
    paths = [path for path in invocation.state.paths if invocation.environment.holds(path)]
    by_name = {name_of(path): path for path in paths}
    homes: dict[tuple[str, str], str] = {}
    for case in root.iter("testcase"):
        key = case.get("file", ""), case.get("classname", "")
        if key not in homes:
            homes[key] = _home(invocation, paths, *key)
        verdict = next((child for child in case if child.tag in _STATUSES), None)
        status = "passed" if verdict is None else _STATUSES[verdict.tag]
        text = "" if verdict is None else (verdict.text or "").strip() or verdict.get("message", "")
        # A Java stack names its files without their folders.
        text = re.sub(
            r"\((\w+\.\w+):", lambda n: f"({invocation.root / by_name.get(n[1], n[1])}:", text
        )
        seconds = re.fullmatch(r"\d+(\.\d+)?", case.get("time", ""))
        test = f"{homes[key]}::{case.get('name', '')}"
        yield invocation.result(test, status, text, float(seconds[0]) if seconds else 0)


def _home(invocation: TestInvocation, paths: list[str], file: str, owner: str) -> str:
    """The start of an id: the test's file if it can be found, and its class if that says more."""
    parts = re.split(r"[./$]", owner)
    for depth in range(len(parts), 0, -1):
        ending = "/" + "/".join(parts[:depth])
        found = [p for p in paths if f"/{p}".rpartition(".")[0].endswith(ending)]
        if len(found) == 1:
            return "::".join([found[0], *parts[depth:]])
    named = invocation.path_of(file) if file else None
    return "::".join(filter(None, [named or invocation.environment.folder or ".", owner]))
