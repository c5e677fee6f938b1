"""black, flake8, mypy and pyright."""

import json
import re
from collections.abc import Iterator, Sequence

from ratchet.contracts.findings import Diagnostic
from ratchet_ecosystems.base.checker import Call, Checker, both_streams, unformatted
from ratchet_ecosystems.python.environment import as_python, python_of
from ratchet_ecosystems.python.own_install import OWN_ENVIRONMENT

_FLAKE8_ERROR = re.compile(r"^(.+?):(\d+):\d+: (\w+) (.*)$", re.M)
_PLAIN = ("--no-pretty", "--no-color-output", "--no-error-summary", "--show-error-codes")
_CONFIG_FILES = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
_NAMES_ITS_TARGETS = re.compile(
    r"^\[(tool\.)?mypy\]\n(?:(?!\[).*\n)*?(files|packages|modules) *=", re.M
)
_MYPY_SWITCH = re.compile(
    r"--(strict|ignore-|(dis)?allow-|warn-|check-|no-)[\w-]*|--(?!pretty)\S+=.*"
)
_MYPY_ERROR = re.compile(r"^(.+?):(\d+)(?::\d+)*: error: (.*?)(?:  \[([\w-]+)\])?$", re.M)


def run_module(call: Call, module: str, *args: str) -> list[str]:
    # -I: nothing in the repository can stand in for the tool.
    python = as_python(call.environment).pinned.get(module) or python_of(call.environment)
    return [python, "-I", "-B", "-m", module, *args]


def hooks_arguments(call: Call, tool: str) -> Sequence[str]:
    """pre-commit runs at the root, so a path among them holds only there."""
    hook = as_python(call.environment).hooks.get(tool)
    return hook.arguments if hook and not call.environment.folder else ()


def _flake8_errors(output: str) -> Iterator[Diagnostic]:
    for path, line, rule, message in _FLAKE8_ERROR.findall(output):
        yield Diagnostic(gate="lint", rule=rule, message=message, path=path, line=int(line))


def _pyright(call: Call) -> list[str]:
    return run_module(call, "pyright", "--outputjson", "--pythonpath", python_of(call.environment))


def _pyright_errors(output: str) -> Iterator[Diagnostic]:
    for item in json.loads(output)["generalDiagnostics"]:
        if item["severity"] == "error":
            yield Diagnostic(
                gate="types",
                rule=item.get("rule", "error"),
                message=item["message"],
                path=item["file"],
                line=item["range"]["start"]["line"] + 1 if "range" in item else None,
            )


def _flake8(call: Call) -> list[str]:
    # flake8 does not read .gitignore, and would go through the environment.
    installed = as_python(call.environment).interpreter.installation
    skipped = ",".join([OWN_ENVIRONMENT, *map(str, installed)])
    return run_module(
        call,
        "flake8",
        *hooks_arguments(call, "flake8"),
        "--format=default",
        f"--extend-exclude={skipped}",
    )


BLACK = Checker(
    "black",
    "format",
    "black",
    lambda call: run_module(call, "black", *hooks_arguments(call, "black"), "--check", "."),
    unformatted(r"^would reformat (.+)$"),
    both_streams,
    reformat=lambda call: run_module(call, "black", *hooks_arguments(call, "black")),
)
FLAKE8 = Checker("flake8", "lint", "flake8", _flake8, _flake8_errors)
PYRIGHT = Checker("pyright", "types", "pyright", _pyright, _pyright_errors)


def _mypy(call: Call) -> list[str]:
    environment = as_python(call.environment)
    argv = run_module(call, "mypy", *_PLAIN, "--cache-dir", str(call.cache))
    if "mypy" in environment.pinned:
        argv.append(f"--python-executable={python_of(environment)}")
    return [*argv, *mypy_scope(call)]


def mypy_scope(call: Call) -> list[str]:
    """The project's own options and files."""
    environment = as_python(call.environment)
    argv = [word for word in hooks_arguments(call, "mypy") if _MYPY_SWITCH.fullmatch(word)]
    if targets := environment.targets.get("mypy"):
        return [*argv, *(f"./{target}" for target in targets)]
    if any(
        _NAMES_ITS_TARGETS.search(call.base.text(environment.outer(name))) for name in _CONFIG_FILES
    ):
        return argv
    return [*argv, "src" if environment.outer("src") in environment.import_roots else "."]


def _mypy_errors(output: str) -> Iterator[Diagnostic]:
    for path, line, message, rule in _MYPY_ERROR.findall(output):
        yield Diagnostic(
            gate="types", rule=rule or "error", message=message, path=path, line=int(line)
        )


MYPY = Checker("mypy", "types", "mypy", _mypy, _mypy_errors)
