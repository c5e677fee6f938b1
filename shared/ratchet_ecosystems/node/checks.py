"""prettier, eslint, biome and tsc."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

from ratchet.contracts.findings import Diagnostic, Gate
from ratchet_ecosystems.base.checker import Call, Checker, both_streams, unformatted
from ratchet_repo.manifests import document
from ratchet_repo.syntax.javascript.scripts import steps_of

_TSC_ERROR = re.compile(r"^(?:(.+?)\((\d+),\d+\): )?error (TS\d+): (.*)$", re.M)
_BIOME_ERROR = re.compile(r"^::error title=(.*?),file=(.*?),line=(\d+).*?::(.*)$", re.M)
_ESLINT_OVERRULED = re.compile(r"--(fix|cache|max-warnings|format)\b.*|-f")
_TAKES_A_VALUE = ("--max-warnings", "--format", "-f", "--cache-location", "--fix-type")


def _eslint(call: Call) -> list[str]:
    """With the files and extensions of the `lint` script, but never fixing."""
    steps = steps_of(call.base, call.environment.folder, "lint")
    words = next((step for step in steps if step[:1] == ["eslint"]), ["eslint", "."])
    kept = [
        word
        for before, word in pairwise(words)
        if not _ESLINT_OVERRULED.fullmatch(word) and before not in _TAKES_A_VALUE
    ]
    is_strict = any(word.startswith("--max-warnings") for word in words)
    return ["eslint", *kept, "--format=json", *([] if is_strict else ["--quiet"])]


def _eslint_errors(output: str) -> Iterator[Diagnostic]:
    for file in json.loads(output):
        for item in file["messages"]:
            yield Diagnostic(
                gate="syntax" if item.get("fatal") else "lint",
                rule=item.get("ruleId") or "syntax",
                message=item["message"],
                path=file["filePath"],
                line=item.get("line"),
            )


def _biome_errors(output: str) -> Iterator[Diagnostic]:
    for rule, path, line, message in _BIOME_ERROR.findall(output):
        gate: Gate = "format" if rule == "format" else "lint"
        yield Diagnostic(
            gate=gate, rule=rule, message=unquote(message), path=unquote(path), line=int(line)
        )


def _tsc(call: Call) -> list[str]:
    has_parts = document(call.base, call.environment.outer("tsconfig.json")).get("references")
    return ["tsc", *(["--build", "--force"] if has_parts else ["--noEmit"]), "--pretty", "false"]


def _tsc_errors(output: str) -> Iterator[Diagnostic]:
    for path, line, rule, message in _TSC_ERROR.findall(output):
        is_syntax = bool(re.fullmatch(r"TS1[01]\d\d", rule))  # It then checks no types.
        yield Diagnostic(
            gate="syntax" if is_syntax else "types",
            rule="syntax" if is_syntax else rule,
            message=message,
            path=path or "tsconfig.json",
            line=int(line) if line else None,
        )


PRETTIER = Checker(
    "prettier",
    "format",
    "prettier",
    lambda _: ("prettier", "--list-different", "."),
    unformatted(r"^(.+)$"),
    reformat=lambda _: ("prettier", "--write", "--ignore-unknown"),
)
ESLINT = Checker(
    "eslint",
    "lint",
    "eslint",
    _eslint,
    _eslint_errors,
    fix=lambda _: ("eslint", "--fix", "--quiet"),
)
BIOME = Checker(
    "biome",
    "lint",
    "@biomejs/biome",
    lambda _: ("biome", "check", "--reporter=github", "--max-diagnostics=none", "."),
    _biome_errors,
    both_streams,
    reformat=lambda _: ("biome", "format", "--write"),
    fix=lambda _: ("biome", "lint", "--write"),
)
TSC = Checker("tsc", "types", "typescript", _tsc, _tsc_errors)
