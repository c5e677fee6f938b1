"""ruff, as a linter, as a formatter, and for tidying the lines of a patch."""

import json
from collections.abc import Collection, Iterator, Sequence

from ratchet.contracts.findings import Diagnostic
from ratchet_ecosystems.base.checker import Call, Checker, unformatted
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.python.checks import hooks_arguments, run_module

_EVERYTHING = ("--no-cache", "--no-respect-gitignore", ".")
# `fix = true` in a project's settings would have ruff rewrite the code and report nothing.
_LINT = ("check", "--no-fix", "--no-fix-only", "--output-format", "json", *_EVERYTHING)
_FIX = ("check", "--fix-only", "--no-unsafe-fixes", "--no-cache", "--force-exclude")
_ONE_FILE = ("--no-cache", "--force-exclude")


def _lint_errors(output: str) -> Iterator[Diagnostic]:
    for item in json.loads(output):
        yield Diagnostic(
            gate="lint",
            rule=item["code"] or "syntax",
            message=item["message"],
            path=item["filename"],
            line=item["location"]["row"],
        )


class _Polisher:
    def fix(self, call: Call, rules: Collection[str]) -> Sequence[str] | None:
        if codes := ",".join(sorted(filter(str.isupper, rules))):
            only = ("--no-unsafe-fixes", "--fixable", codes)
            return run_module(call, "ruff", "check", "--fix-only", *only, *_ONE_FILE)
        return None

    def formats(self, environment: Environment) -> bool:
        return "black" not in environment.tools

    def format(self, call: Call, has_formatter: bool, lines: range | None) -> Sequence[str]:
        # A project that only lints with ruff has not chosen its quotes.
        quotes = [] if has_formatter else ["--config=format.quote-style='preserve'"]
        part = [] if lines is None else [f"--range={lines.start + 1}-{lines.stop + 1}"]
        return run_module(call, "ruff", "format", *quotes, *part, *_ONE_FILE)


RUFF = Checker(
    "ruff",
    "lint",
    "ruff",
    lambda call: run_module(call, "ruff", *_LINT, *hooks_arguments(call, "ruff")),
    _lint_errors,
    fix=lambda call: run_module(call, "ruff", *_FIX),
    polisher=_Polisher(),
)
RUFF_FORMAT = Checker(
    "ruff format",
    "format",
    "ruff",
    lambda call: run_module(
        call, "ruff", "format", "--diff", *_EVERYTHING, *hooks_arguments(call, "ruff format")
    ),
    unformatted(r"^--- (.+)\n\+\+\+ \1$"),
)
