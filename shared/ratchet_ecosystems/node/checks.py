"""The formatters, linters and type checkers, each with the scope that the project gives it."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from ratchet.contracts.findings import Diagnostic, Gate
from ratchet_ecosystems.base.checker import Call, Checker, both_streams, unformatted
from ratchet_ecosystems.node.options import Options
from ratchet_repo.manifests import document
from ratchet_repo.syntax.javascript.scripts import project_of, uses_of
from ratchet_repo.syntax.javascript.shell import Command, commands_in, line_of

_TSC_ERROR = re.compile(r"^(?:(.+?)\((\d+),(\d+)\): )?error (TS\d+): (.*)$", re.M)
_BIOME_ERROR = re.compile(r"^::error title=(.*?),file=(.*?),line=(\d+).*?::(.*)$", re.M)
_LINTER = Options(
    "--(fix(-dry-run|-suggestions|-dangerously)?|cache|quiet|color|silent|deny-warnings)",
    "-[fo]|--(format|max-warnings|cache-(location|strategy)|fix-type|output-file)",
    "(?!-[cADW]$|--(config|ext|ignore-pa|rule|plugin|parser|env$|global|resolve|tsconfig|flag"
    "|concurrency|threads|allow|deny|warn$|.*-severity|suppressions)).*",
)
_FORMATTER = Options(
    "-[wcl]|--(write|check|list-different|cache)",
    "--(log-?level|cache-(location|strategy))",
    "-u|--(ignore-unknown|single-quote|use-tabs|experimental-cli|with-node-modules)",
)
_BIOME = Options(
    "--(write|fix|unsafe|apply(-unsafe)?|verbose)",
    "--(reporter|max-diagnostics|colors)",
    "--(error-on-warnings|skip-errors)",
)
_TSC = Options("-[wbf]|--(watch|build|force|verbose|preserveWatchOutput)")
_TSC_DECIDED = ("--pretty", "--noEmit", "--emitDeclarationOnly")
_FOR_A_REPORT = re.compile(r" --(format=json|reporter=github|max-diagnostics=none|pretty false)")


def _as_scripted(program: str) -> Callable[[Call], Sequence[str]]:
    """Runs the tool once for each way in which the project does, and fails if any run does."""

    def command(call: Call) -> Sequence[str]:
        arguments = _ARGUMENTS[program]
        lines = (
            line_of([*use.lead, program, *arguments(call, use)]) for use in _uses(call, program)
        )
        each = "".join(f"{line} || status=$?; echo; " for line in dict.fromkeys(lines))
        return ("sh", "-c", f"status=0; {each}exit $status")

    return command


def _uses(call: Call, program: str) -> list[Command]:
    return uses_of(call.base, call.environment.folder, program) or [Command((program,))]


def typed_checks(call: Call, program: str) -> list[Command]:
    """Without the options that only shape a report. None for a program that is no checker."""
    if program not in _ARGUMENTS:
        return []
    typed: list[Command] = []
    for use in _uses(call, program):
        line = _FOR_A_REPORT.sub("", line_of([program, *_ARGUMENTS[program](call, use)]))
        typed += (command._replace(lead=use.lead) for command in commands_in(line))
    return typed


def _scope(options: Options, use: Command) -> list[str]:
    """Its options and files, or this folder if no word could be a file."""
    kept = options.kept(use.arguments)
    return kept if options.files(use.arguments) else [*kept, "."]


def _lint(_: Call, use: Command) -> list[str]:
    """Warnings count only where they fail the project's own command."""
    is_strict = re.search(r"--max-warnings[ =]0|--deny-warnings", " ".join(use.arguments))
    return [*_scope(_LINTER, use), "--format=json", *([] if is_strict else ["--quiet"])]


def _oxlint(call: Call, use: Command) -> list[str]:
    """It leaves out node_modules only where git ignores that."""
    return [*_lint(call, use), "--ignore-pattern=node_modules"]


def _format(_: Call, use: Command) -> list[str]:
    return ["--list-different", *_scope(_FORMATTER, use)]


def _biome(_: Call, use: Command) -> list[str]:
    verb, *arguments = use.arguments or ["check"]
    scope = _scope(_BIOME, Command(("biome", *arguments)))
    return [verb, "--reporter=github", "--max-diagnostics=none", *scope]


def _tsc(call: Call, use: Command) -> list[str]:
    """Only a build follows references, and it cannot do so without writing what they declare."""
    words = list(use.arguments)
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if word not in _TSC_DECIDED and not (before in _TSC_DECIDED and word in ("true", "false"))
    ]
    project = project_of(use)
    settings = document(call.base, posixpath.normpath(call.environment.outer(project)))
    if {"-b", "--build"} & {*words}:
        return ["--build", "--force", *_TSC.kept(kept), "--pretty", "false"]
    if settings.get("references") and (settings.get("files") == [] or not use.script):
        return ["--build", "--force", project, "--pretty", "false"]
    return [*_TSC.kept(kept), "--noEmit", "--emitDeclarationOnly", "false", "--pretty", "false"]


_ARGUMENTS: dict[str, Callable[[Call, Command], Sequence[str]]] = {
    **dict.fromkeys(("prettier", "oxfmt"), _format),
    **dict.fromkeys(("tsc", "tsgo", "vue-tsc"), _tsc),
    "eslint": _lint,
    "oxlint": _oxlint,
    "biome": _biome,
}


def _documents(output: str) -> Iterator[Any]:
    """One for each run. A plugin may print other lines between them."""
    decoder, found = json.JSONDecoder(), False
    for start in re.finditer(r'(?m)^(\[[{\]]|\[$|\{ *"diagnostics")', output):
        found = True
        yield decoder.raw_decode(output, start.start())[0]
    if not found:
        raise ValueError("no report")


def _eslint_errors(output: str) -> Iterator[Diagnostic]:
    for file in {f["filePath"]: f for run in _documents(output) for f in run}.values():
        for item in file["messages"]:
            yield Diagnostic(
                gate="syntax" if item.get("fatal") else "lint",
                rule=item.get("ruleId") or "syntax",
                message=item["message"],
                path=file["filePath"],
                line=item.get("line"),
            )


def _biome_errors(output: str) -> Iterator[Diagnostic]:
    for rule, path, line, message in dict.fromkeys(_BIOME_ERROR.findall(output)):
        gate: Gate = "format" if rule == "format" else "lint"
        yield Diagnostic(
            gate=gate, rule=rule, message=unquote(message), path=unquote(path), line=int(line)
        )


def _oxlint_errors(output: str) -> Iterator[Diagnostic]:
    for item in (item for run in _documents(output) for item in run["diagnostics"]):
        yield Diagnostic(
            gate="lint" if item.get("code") else "syntax",
            rule=item.get("code") or "syntax",
            message=item["message"],
            path=item["filename"],
            line=next((label["span"].get("line") for label in item["labels"]), None),
        )


def _tsc_errors(output: str) -> Iterator[Diagnostic]:
    for path, line, _, rule, message in dict.fromkeys(_TSC_ERROR.findall(output)):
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
    _as_scripted("prettier"),
    unformatted(r"^(.+)$"),
    reformat=lambda _: ("prettier", "--write", "--ignore-unknown"),
)
ESLINT = Checker(
    "eslint",
    "lint",
    "eslint",
    _as_scripted("eslint"),
    _eslint_errors,
    fix=lambda _: ("eslint", "--fix", "--quiet"),
)
BIOME = Checker(
    "biome",
    "lint",
    "@biomejs/biome",
    _as_scripted("biome"),
    _biome_errors,
    both_streams,
    reformat=lambda _: ("biome", "format", "--write"),
    fix=lambda _: ("biome", "lint", "--write"),
)
OXFMT = Checker(
    "oxfmt",
    "format",
    "oxfmt",
    _as_scripted("oxfmt"),
    unformatted(r"^(\S.*\.\w+)$"),
    reformat=lambda _: ("oxfmt", "--write"),
)
OXLINT = Checker(
    "oxlint",
    "lint",
    "oxlint",
    _as_scripted("oxlint"),
    _oxlint_errors,
    fix=lambda _: ("oxlint", "--fix", "--quiet"),
)
TYPE_CHECKERS = tuple(
    Checker(name, "types", package, _as_scripted(name), _tsc_errors)
    for name, package in (
        ("tsc", "typescript"),
        ("tsgo", "@typescript/native-preview"),
        ("vue-tsc", "vue-tsc"),
    )
)
