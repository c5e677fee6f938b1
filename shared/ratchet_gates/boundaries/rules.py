"""The rules on imports that a repository declares, in any of three notations."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from typing import Any, NamedTuple

from ratchet.settings.load import Settings
from ratchet_repo.paths import name_of
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.projects.manifests import document, strings, table
from ratchet_repo.snapshot import Snapshot

Forbids = Callable[[str, str], bool]
"""Takes the importing file, and the imported one or else the outside package's name."""


class Rule(NamedTuple):
    name: str
    forbids: Forbids
    family: str | None = None  # None: any language.


def declared_rules(settings: Settings, trusted: Snapshot) -> list[Rule]:
    rules = list(own_rules(settings))
    for path in trusted.paths:
        if name_of(path) in ("pyproject.toml", "setup.cfg", ".importlinter"):
            rules += _import_linter(document(trusted, path))
        elif name_of(path) == ".dependency-cruiser.json":
            rules += _dependency_cruiser(document(trusted, path), path.removesuffix(name_of(path)))
    return rules


def own_rules(settings: Settings) -> Iterator[Rule]:
    def between(importers: Sequence[str], targets: Sequence[str]) -> Forbids:
        return lambda path, target: (
            matches(importers, path)
            and not matches(importers, target)
            and (matches(targets, target) or matches(targets, target.replace(".", "/")))
        )

    for depth, layer in enumerate(settings.layers):
        yield Rule(
            f"layers: {layer} imports no higher one", between([layer], settings.layers[:depth])
        )
    for entry in settings.forbidden_imports:
        importer, _, target = (part.strip() for part in entry.partition("->"))
        yield Rule(f"forbidden_imports: {entry}", between([importer], [target]))


def _import_linter(config: dict[str, Any]) -> Iterator[Rule]:
    listed = table(config, "tool", "importlinter").get("contracts", ())
    sections = [value for key, value in config.items() if key.startswith("importlinter:contract")]
    for contract in map(table, (*listed, *sections)):
        ignored = [entry.partition("->")[::2] for entry in strings(contract.get("ignore_imports"))]
        name = str(contract.get("name", contract.get("type")))
        yield Rule(name, _between_modules(list(_pairs(contract)), ignored), "python")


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


def _dependency_cruiser(config: dict[str, Any], prefix: str) -> Iterator[Rule]:
    def fits(side: dict[str, Any], place: str) -> bool:
        inner = place.removeprefix(prefix)
        wanted, unwanted = ("|".join(strings(side.get(key))) for key in ("path", "pathNot"))
        with suppress(re.error):
            return bool(re.search(wanted, inner) and not (unwanted and re.search(unwanted, inner)))
        return False

    def between(source: dict[str, Any], target: dict[str, Any]) -> Forbids:
        return lambda path, other: fits(source, path) and fits(target, other)

    for rule in map(table, config.get("forbidden", ())):
        source, target = table(rule, "from"), table(rule, "to")
        by_path = target and {*source, *target} <= {"path", "pathNot"} and "$1" not in str(target)
        if by_path and rule.get("severity") == "error":
            yield Rule(str(rule.get("name", "forbidden")), between(source, target), "javascript")
