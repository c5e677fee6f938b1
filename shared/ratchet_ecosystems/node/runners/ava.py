"""ava. Its own reports shorten the files' names, so its workers are listened to."""

from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.node.options import Options
from ratchet_ecosystems.node.runners.steps import RunnerStep, scripted

_OPTIONS = Options(
    "-[wutv]|--(no-)?(watch|update-snapshots|tap|verbose|fail-fast|color)",
    switches="-s|--serial",
)


async def _run(step: RunnerStep) -> list[Result]:
    arguments = step.narrowed(_OPTIONS, step.command.arguments, step.files)
    outcome = await step.run(
        [*step.preloading("ratchet_ava.cjs"), "ava", *arguments, "--no-fail-fast"],
        {"RATCHET_REPORT": str(step.report), **step.v8_variables},
    )
    if results := list(step.recorded()):
        return step.ended(results, outcome)
    found_none = "find any files to test" in outcome.stdout or "No tests found" in outcome.stdout
    return [] if found_none else step.crash(outcome)


AVA = scripted("ava", "ava", _run)
