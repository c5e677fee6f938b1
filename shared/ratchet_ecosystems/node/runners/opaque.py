"""A test script that starts no runner which Ratchet knows. It gives an exit status only."""

from ratchet.text import tail
from ratchet_ecosystems.base.results import SuiteRun
from ratchet_ecosystems.base.runner import Runner, TestInvocation
from ratchet_repo.syntax.javascript.packaging import OPAQUE_SCRIPT
from ratchet_repo.syntax.javascript.scripts import opaque_steps


async def _run(invocation: TestInvocation) -> SuiteRun:
    """Without the script's linters, one of which could fail first and hide the tests."""
    base = invocation.executor.configured(invocation.state.base)
    steps = opaque_steps(base, invocation.environment.folder)
    line = " && ".join(f"({step.line})" for step in steps) or "npm test --ignore-scripts"
    outcome = await invocation.run(["sh", "-c", line], {"CI": "1"})
    words = tail(f"{outcome.stdout}\n{outcome.stderr}", 8)
    result = invocation.result(invocation.whole, "failed" if outcome.status else "passed", words)
    return invocation.suite([result], outcome)


NPM_TEST = Runner(OPAQUE_SCRIPT, "node", _run)
