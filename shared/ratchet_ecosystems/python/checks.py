"""black, flake8 and pyright."""

import json
import re
from collections.abc import Iterator

from ratchet.contracts.findings import Diagnostic
from ratchet_ecosystems.base.checker import Call, Checker, both_streams, unformatted

_FLAKE8_ERROR = re.compile(r"^(.+?):(\d+):\d+: (\w+) (.*)$", re.M)


def _flake8_errors(output: str) -> Iterator[Diagnostic]:
    for path, line, rule, message in _FLAKE8_ERROR.findall(output):
        yield Diagnostic(gate="lint", rule=rule, message=message, path=path, line=int(line))


def _pyright(call: Call) -> list[str]:
    assert call.environment.python
    return call.python(
        "pyright", "--outputjson", "--pythonpath", str(call.environment.python.program)
    )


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
    installed = call.environment.python.installation if call.environment.python else ()
    skipped = ",".join(map(str, installed))
    return call.python("flake8", "--format=default", f"--extend-exclude={skipped}")


BLACK = Checker(
    "black",
    "format",
    "black",
    lambda call: call.python("black", "--check", "."),
    unformatted(r"^would reformat (.+)$"),
    both_streams,
    reformat=lambda call: call.python("black"),
)
FLAKE8 = Checker("flake8", "lint", "flake8", _flake8, _flake8_errors)
PYRIGHT = Checker("pyright", "types", "pyright", _pyright, _pyright_errors)


_EVERYTHING = ("--no-cache", "--no-respect-gitignore", ".")
# `fix = true` in a project's settings would have ruff rewrite the code and report nothing.
_LINT = ("check", "--no-fix", "--no-fix-only", "--output-format", "json", *_EVERYTHING)
_FIX = ("check", "--fix-only", "--no-unsafe-fixes", "--no-cache", "--force-exclude")


def _lint_errors(output: str) -> Iterator[Diagnostic]:
    for item in json.loads(output):
        yield Diagnostic(
            gate="lint",
            rule=item["code"] or "syntax",
            message=item["message"],
            path=item["filename"],
            line=item["location"]["row"],
        )


RUFF = Checker(
    "ruff",
    "lint",
    "ruff",
    lambda call: call.python("ruff", *_LINT),
    _lint_errors,
    fix=lambda call: call.python("ruff", *_FIX),
)
RUFF_FORMAT = Checker(
    "ruff format",
    "format",
    "ruff",
    lambda call: call.python("ruff", "format", "--diff", *_EVERYTHING),
    unformatted(r"^--- (.+)\n\+\+\+ \1$"),
)


_PLAIN = ("--no-pretty", "--no-color-output", "--no-error-summary", "--show-error-codes")
_CONFIG_FILES = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
_NAMES_ITS_TARGETS = re.compile(
    r"^\[(tool\.)?mypy\]\n(?:(?!\[).*\n)*?(files|packages|modules) *=", re.M
)
_ERROR = re.compile(r"^(.+?):(\d+)(?::\d+)*: error: (.*?)(?:  \[([\w-]+)\])?$", re.M)


def _command(call: Call) -> list[str]:
    environment, argv = (
        call.environment,
        call.python("mypy", *_PLAIN, "--cache-dir", str(call.cache)),
    )
    if any(
        _NAMES_ITS_TARGETS.search(call.base.text(environment.outer(name))) for name in _CONFIG_FILES
    ):
        return argv
    return [*argv, "src" if environment.outer("src") in environment.import_roots else "."]


def _errors(output: str) -> Iterator[Diagnostic]:
    for path, line, message, rule in _ERROR.findall(output):
        yield Diagnostic(
            gate="types", rule=rule or "error", message=message, path=path, line=int(line)
        )


MYPY = Checker("mypy", "types", "mypy", _command, _errors)
