"""Runs some tests as the judge will, and gives only what failed."""

from ratchet.text import clip
from ratchet_builder.tools.desk import Desk
from ratchet_builder.tools.protocol import Tool, ToolFailed, inside
from ratchet_ecosystems.base.results import concerns, file_of
from ratchet_gates.inspection import Gates
from ratchet_repo.snapshot import Snapshot

_FAILURES = 5


class RunTests(Tool, frozen=True):
    """Run a test file, or one test as file::name."""

    name = "test"
    test: str

    async def use(self, desk: Desk) -> str:
        return await results_of(desk.gates, desk.state, inside(desk, self.test))


async def results_of(gates: Gates, state: Snapshot, selector: str) -> str:
    known = [r.id for r in gates.baseline.tests.results.values() if concerns([selector], r)]
    is_new = file_of(selector) in gates.test_files_in(state)
    if not (known or is_new):
        raise ToolFailed("There is no such test. Give a test's id, or its file.")
    files = {file_of(selector)} if is_new else set(map(file_of, known))
    run = await gates.run(state, files, None if is_new else known)
    failures = [clip(str(result.as_diagnostic()), 600) for result in run.red[:_FAILURES]]
    said = "\n".join([f"{len(run.having('passed'))} passed, {len(run.red)} failed.", *failures])
    if failures:
        raise ToolFailed(said)
    return said
