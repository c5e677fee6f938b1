"""A repository's own command that writes SARIF."""

import json
from collections.abc import Iterator
from functools import partial
from urllib.parse import unquote, urlsplit

from ratchet.contracts.findings import Diagnostic, Gate
from ratchet.settings.overrides import OwnCommand
from ratchet_ecosystems.base.checker import Checker
from ratchet_repo.manifests import table


def own_checker(name: str, command: OwnCommand) -> Checker:
    parse = partial(_results, command.gate)
    return Checker(name, command.gate, "", lambda _: command.run, parse, report=command.report)


def _results(gate: Gate, output: str) -> Iterator[Diagnostic]:
    for run in json.loads(output)["runs"]:
        for item in run.get("results") or ():
            place = table(next(iter(item.get("locations") or ()), None), "physicalLocation")
            if item.get("kind", "fail") == "fail" and not item.get("suppressions"):
                yield Diagnostic(
                    gate=gate,
                    rule=item.get("ruleId") or table(item, "rule").get("id", "finding"),
                    message=table(item, "message").get("text", ""),
                    path=unquote(urlsplit(table(place, "artifactLocation").get("uri", "")).path),
                    line=table(place, "region").get("startLine"),
                )
