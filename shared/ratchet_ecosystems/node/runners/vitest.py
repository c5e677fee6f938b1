"""vitest."""

import re
from collections.abc import Iterator

from ratchet.text import printable
from ratchet_ecosystems.base.results import Result, selects
from ratchet_ecosystems.node.options import Options
from ratchet_ecosystems.node.runners.jest_report import reported, title_filter
from ratchet_ecosystems.node.runners.steps import RunnerStep, scripted
from ratchet_repo.paths import name_of

_OPTIONS = Options(
    "-[wu]|--(no-)?(run|watch|ui|open|update|coverage(.(enabled|all|thresholds.100))?|color"
    "|passWithNoTests|changed)",
    r"--(bail|reporter|outputFile.*|coverage\..*|shard)",
    "--(typecheck(.only|.enabled)?|globals|dom|silent|isolate|allowOnly|logHeapUsage)",
)
_TYPE_OPTIONS = Options("--typecheck(.only|.enabled)?")
_NO_FILES = re.compile(r"No \w+ files found")
_FAILED_GROUP = re.compile(
    r"^ FAIL +(?:\|.*?\| +)?(\S+)((?: > .*?)?)(?: \[ .* \])?$(?=(?:\n FAIL .*)*([^⎯]*))", re.M
)


async def _run(step: RunnerStep) -> list[Result]:
    invocation, (mode, arguments) = step.invocation, _taken_apart(step)
    if _checks_types(step) and not invocation.selection.checks_types:
        if mode == "typecheck":
            return []
        arguments = [*_TYPE_OPTIONS.kept(arguments)]
        arguments += ["--typecheck.enabled=false"] * (not _is_older(step))
    argv = ["vitest", mode, *step.narrowed(_OPTIONS, arguments, step.files), *title_filter(step)]
    argv += ["--run"] * (mode != "run")
    if not _is_older(step):
        argv += [f"--exclude={invocation.environment.inner(n)}/**" for n in invocation.nested]
    argv += ["--reporter=json", "--reporter=dot", f"--outputFile.json={step.report}", "--bail=0"]
    if _checks_types(step):
        argv = [*step.preloading("ratchet_tsc_cache.cjs"), *argv]
    outcome = await step.run([*argv, *_coverage(step), "--passWithNoTests"], _variables(step))
    results = reported(step)
    if results is None:
        is_empty = not outcome.status and _NO_FILES.search(outcome.stdout + outcome.stderr)
        return [] if is_empty else step.crash(outcome)
    return step.ended(list(_with_failed_hooks(step, results, outcome.stderr)), outcome)


def _taken_apart(step: RunnerStep) -> tuple[str, list[str]]:
    """Its subcommand, which may follow options. Before 1.0, type tests had one of their own."""
    arguments = list(step.command.arguments)
    first = next(iter(_OPTIONS.files(arguments)), "")
    has_own_mode = first == "typecheck" and _is_older(step)
    if has_own_mode or first in ("run", "watch", "dev"):
        arguments.remove(first)
    return first if has_own_mode else "run", arguments


def _is_older(step: RunnerStep) -> bool:
    """Then it has no `--exclude`, and takes the word `false` for true."""
    return step.invocation.environment.versions.get("vitest", "").startswith(("0.", "1.0."))


def _checks_types(step: RunnerStep) -> bool:
    state = step.invocation.state
    configs = (path for path in state.paths if name_of(path).startswith("vite"))
    return any("typecheck" in text for text in (step.command.line, *map(state.text, configs)))


def _variables(step: RunnerStep) -> dict[str, str]:
    return {"RATCHET_COVERAGE": str(step.coverage)} if step.is_traced else {}


def _coverage(step: RunnerStep) -> list[str]:
    """By the project's own provider, or else by ours."""
    if not step.is_traced:
        return [] if _is_older(step) else ["--coverage.enabled=false"]
    for name in ("v8", "istanbul"):
        if f"@vitest/coverage-{name}" in step.invocation.environment.versions:
            return [
                *("--coverage.enabled", f"--coverage.provider={name}"),
                *("--coverage.reporter=lcovonly", "--coverage.reportOnFailure"),
                f"--coverage.reportsDirectory={step.coverage}",
            ]
    provider = step.injected_at_home("ratchet_vitest_coverage.mjs")
    module = f"--coverage.customProviderModule={provider}"
    return ["--coverage.enabled", "--coverage.provider=custom", module]


def _with_failed_hooks(step: RunnerStep, results: list[Result], stderr: str) -> Iterator[Result]:
    """The report has the tests after a failed `beforeAll` as skipped, and gives no cause."""
    section = printable(stderr).partition("Failed Suites")[2].partition("Failed Tests")[0]
    causes = [
        (file, titles.replace(" > ", "::"), text)
        for file, titles, text in _FAILED_GROUP.findall(section)
    ]
    for result in results:
        is_unexplained = result.is_red and not result.message
        for file, titles, text in causes if result.status == "skipped" or is_unexplained else ():
            is_below = is_unexplained or selects(result.path + titles, result.id)
            if is_below and f"/{result.path}".endswith(f"/{file}"):
                yield step.invocation.result(result.id, "failed", text)
                break
        else:
            yield result


VITEST = scripted("vitest", "vitest", _run)
