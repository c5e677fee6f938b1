"""jest, and the programs that wrap it, such as react-scripts."""

from dataclasses import replace

from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.node.options import Options
from ratchet_ecosystems.node.runners.jest_report import escaped, reported, title_filter
from ratchet_ecosystems.node.runners.steps import RunnerStep, scripted

_OPTIONS = Options(
    "-[ubo]|--(no-)?(watch(All|man)?|updateSnapshot|json|ci|coverage|collectCoverage|forceExit"
    "|passWithNoTests|onlyChanged|colors?)",
    "--(bail|reporters|outputFile|coverage(Reporters|Directory|Threshold)|cacheDirectory"
    "|changedSince|shard|testResultsProcessor)",
    "-i|--(runInBand|verbose|silent|detectOpenHandles|logHeapUsage|noStackTrace|runTestsByPath)",
    "--(projects|(select|ignore)Projects|roots|reporters|coverageReporters|setupFiles\\w*"
    "|test(Match|Regex|Path\\w+)|modulePath\\w+)",
)


async def _run(step: RunnerStep) -> list[Result]:
    invocation, words = step.invocation, step.command.words
    start = 1 if words[0] == "jest" else 2
    arguments = [word for word in words[start:] if word != "--runTestsByPath"]
    files = list(map(escaped, step.files))
    if invocation.nested and not (files or _OPTIONS.files(arguments)):
        others = "|".join(escaped(f"{invocation.root / folder}/") for folder in invocation.nested)
        files = [f"^(?!{others})/"]
    coverage = [
        *("--coverage", "--coverageReporters=lcovonly", "--coverageThreshold={}"),
        f"--coverageDirectory={step.coverage}",
    ]
    argv = [*words[:start], *step.narrowed(_OPTIONS, arguments, files), *title_filter(step)]
    argv += ["--json", f"--outputFile={step.report}", f"--cacheDirectory={invocation.cache}"]
    argv += coverage if step.is_traced else ["--coverage=false"]
    argv += ["--ci", "--bail=0", "--watchman=false", "--forceExit", "--passWithNoTests"]
    lead = step.preloading("ratchet_jest_coverage.cjs") if step.is_traced else []
    outcome = await step.run([*lead, *argv])
    results = reported(step)
    return step.crash(outcome) if results is None else step.ended(results, outcome)


JEST = replace(scripted("jest", "jest", _run), reads_cache=True)
