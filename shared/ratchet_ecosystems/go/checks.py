"""gofmt and go vet."""

import json
import re
from collections.abc import Iterator

from ratchet.contracts.findings import Diagnostic
from ratchet_ecosystems.base.checker import Call, Checker, both_streams, unformatted

_ERROR = re.compile(r"^(?:vet: )?(\S.*?\.go):(\d+)(?::\d+)?: (.*)$", re.M)


def _gofmt_errors(output: str) -> Iterator[Diagnostic]:
    yield from unformatted(r"^((?!vendor/)[^:\n]+\.go)$")(output)
    for path, line, message in _ERROR.findall(output):
        yield Diagnostic(gate="syntax", rule="syntax", message=message, path=path, line=int(line))


def _vet(call: Call) -> list[str]:
    return ["env", f"GOCACHE={call.cache}", "go", "vet", "-json", "./..."]


def _vet_errors(output: str) -> Iterator[Diagnostic]:
    for path, line, message in dict.fromkeys(_ERROR.findall(output)):
        yield Diagnostic(gate="types", rule="compile", message=message, path=path, line=int(line))
    findings = {
        (item["posn"], rule, item["message"])
        for start in re.finditer(r"(?m)^\{", output)
        for package in json.JSONDecoder().raw_decode(output, start.start())[0].values()
        for rule, items in package.items()
        for item in (items if isinstance(items, list) else ())
    }
    for position, rule, message in sorted(findings):
        path, line, _ = position.rsplit(":", 2)
        yield Diagnostic(gate="lint", rule=rule, message=message, path=path, line=int(line))


GOFMT = Checker(
    "gofmt",
    "format",
    "go",
    lambda _: ("gofmt", "-l", "."),
    _gofmt_errors,
    both_streams,
    reformat=lambda _: ("gofmt", "-w"),
)
GO_VET = Checker("go vet", "lint", "go", _vet, _vet_errors, both_streams)
