"""`node --test`, also as tsx and borp start it."""

from collections.abc import Iterator

from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.node.options import Options
from ratchet_ecosystems.node.runners.steps import RunnerStep, scripted
from ratchet_repo.syntax.javascript.purposes import NODE_TEST

_OPTIONS = Options(
    "--(test|watch|experimental-test-coverage|test-update-snapshots)",
    "--(test-(reporter.*|coverage-.*|shard)|watch-path)",
    r"--(experimental-(?!loader|config-file|default-type|test-isolation).*|expose.gc|trace-.*"
    r"|enable-source-maps|test-(only|force-exit)|throw-deprecation|pending-deprecation)",
)
_BORP = Options(
    "-[Cw]|--(coverage|check-coverage|coverage-html|watch)",
    "-[rX]|--(reporter|coverage-exclude|lines|branches|functions|statements)",
    "-[To]|--(only|expose-gc)",
)


async def _run(step: RunnerStep) -> list[Result]:
    program, *arguments = step.command.words
    reporter = step.injected("ratchet_reporter.mjs")
    if program == "borp":
        plain = step.files if all(file.endswith("js") for file in step.files) else []
        argv = [f"--reporter={reporter}:{step.report}", *step.narrowed(_BORP, arguments, plain)]
    else:
        argv = [f"--test-reporter={reporter}", f"--test-reporter-destination={step.report}"]
        arguments = list(_without_absent_env_files(step, arguments))
        chosen = _OPTIONS.files(step.narrowed(_OPTIONS, arguments, _runnable(step)))
        argv += ["--test", *_OPTIONS.without_files(arguments)]
        argv += [file for word in chosen for file in _expanded(step, word)]
    outcome = await step.run([program, *argv], step.v8_variables)
    return step.ended(list(step.recorded()), outcome)


def _runnable(step: RunnerStep) -> list[str]:
    """The selected files, if node can be given them in place of those that it would find."""
    is_told = bool(_OPTIONS.files(step.command.arguments))
    are_files = all((step.home / file).is_file() for file in step.files)
    are_plain = all(file.endswith("js") for file in step.files)
    return step.files if are_files and (is_told or (are_plain and step.is_alone)) else []


def _without_absent_env_files(step: RunnerStep, arguments: list[str]) -> Iterator[str]:
    """Node refuses to start without the file, and a user's own `.env` is in no copy."""
    words = iter(arguments)
    for word in words:
        name, _, value = word.partition("=")
        if name != "--env-file":
            yield word
        elif (step.home / (file := value or next(words, ""))).is_file():
            yield f"--env-file={file}"


def _expanded(step: RunnerStep, word: str) -> list[str]:
    """Before version 21, node takes no globs. And in sh, `**` would stand for one folder."""
    is_glob = "*" in word and not word.startswith("/") and not (step.home / word).exists()
    try:
        found = [str(file.relative_to(step.home)) for file in step.home.glob(word) if is_glob]
    except (ValueError, NotImplementedError):
        found = []
    return sorted(file for file in found if "node_modules/" not in file) or [word]


NODE_TEST_RUNNER = scripted(NODE_TEST, "node", _run)
