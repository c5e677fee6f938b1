"""mocha. All files load, as any may hold a root hook, and the reporter drops the unselected."""

import json

from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.base.runner import records
from ratchet_ecosystems.node.options import Options
from ratchet_ecosystems.node.runners.steps import RunnerStep, scripted

_OPTIONS = Options(
    "-[bwcC]|--(no-)?(bail|watch|parallel|exit|colors?)",
    "-[ROj]|--(reporter(-options?)?|jobs|watch-.*)",
)


async def _run(step: RunnerStep) -> list[Result]:
    invocation = step.invocation
    home = invocation.root / invocation.environment.folder
    orders = {
        "report": str(step.report),
        "selected": [str(home / file) for file in step.files],
        "others": [str(invocation.root / folder) for folder in invocation.nested],
        "mayAdd": step.is_alone,
    }
    (invocation.box / "orders.json").write_text(json.dumps(orders))
    argv = [step.command.program, *_OPTIONS.kept(step.command.arguments)]
    argv += ["--reporter", step.injected("ratchet_mocha.cjs"), "--exit"]
    if not invocation.environment.versions.get("mocha", "").startswith(("2.", "3.", "4.", "5.")):
        argv += ["--no-bail", "--no-parallel", "--no-watch"]
    outcome = await step.run(argv, step.v8_variables)
    results = list(step.recorded())
    if any("end" in record for record in records(step.report)):
        return step.ended(results, outcome)
    return [] if "No test files found" in outcome.stderr else results + step.crash(outcome)


MOCHA = scripted("mocha", "mocha", _run)
