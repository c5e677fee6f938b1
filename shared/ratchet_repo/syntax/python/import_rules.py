"""import-linter's contracts."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

from ratchet_repo.manifests import strings, table
from ratchet_repo.syntax.base.imports import Forbids, ImportRule


def import_linter_rules(config: dict[str, Any]) -> Iterator[ImportRule]:
    listed = table(config, "tool", "importlinter").get("contracts", ())
    sections = [value for key, value in config.items() if key.startswith("importlinter:contract")]
    for contract in map(table, (*listed, *sections)):
        ignored = [entry.partition("->")[::2] for entry in strings(contract.get("ignore_imports"))]
        name = str(contract.get("name", contract.get("type")))
        yield ImportRule(name, _between_modules(list(_pairs(contract)), ignored))


def _pairs(contract: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each importer with a module that it may not import."""
    for source in strings(contract.get("source_modules")):
        yield from ((source, other) for other in strings(contract.get("forbidden_modules")))
    if contract.get("type") == "independence":
        yield from permutations(strings(contract.get("modules")), 2)
    for prefix in [f"{name}." for name in strings(contract.get("containers"))] or [""]:
        above: list[str] = []
        for layer in strings(contract.get("layers")):
            members = [prefix + name for name in re.findall(r"[\w.]+", layer)]
            yield from ((member, higher) for member in members for higher in above)
            yield from permutations(members, 2) if "|" in layer else ()
            above += members


def _between_modules(
    pairs: Sequence[tuple[str, str]], ignored: Sequence[tuple[str, str]]
) -> Forbids:
    def is_within(module: str, place: str) -> bool:
        pattern = re.escape(module.strip()).replace(r"\*\*", ".+").replace(r"\*", r"\w+")
        dotted = re.sub(r"(/__init__)?\.pyi?$", "", place).replace("/", ".")
        start = r"(^|\.)" if place.endswith(".py") else "^"  # Below whichever source folder.
        return bool(re.search(rf"{start}{pattern}($|\.)", dotted))

    def any_of(listed: Sequence[tuple[str, str]], path: str, target: str) -> bool:
        return any(is_within(ours, path) and is_within(theirs, target) for ours, theirs in listed)

    return lambda path, target: any_of(pairs, path, target) and not any_of(ignored, path, target)
