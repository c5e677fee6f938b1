"""The rules on imports that a repository declares."""

from collections.abc import Iterator, Sequence

from ratchet.settings.load import Settings
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.imports import Forbids, ImportRule
from ratchet_repo.syntax.base.syntax import Syntax
from ratchet_repo.syntax.languages import LANGUAGES


def declared_rules(settings: Settings, trusted: Snapshot) -> dict[Syntax, list[ImportRule]]:
    """For each language: the settings' rules, and then those of its own import linters."""
    return {
        syntax: [
            *own_rules(settings),
            *(rule for path in trusted.paths for rule in syntax.imports.rules_in(trusted, path)),
        ]
        for syntax in LANGUAGES
    }


def own_rules(settings: Settings) -> Iterator[ImportRule]:
    def between(importers: Sequence[str], targets: Sequence[str]) -> Forbids:
        return lambda path, target: (
            matches(importers, path)
            and not matches(importers, target)
            and (matches(targets, target) or matches(targets, target.replace(".", "/")))
        )

    for depth, layer in enumerate(settings.layers):
        yield ImportRule(
            f"layers: {layer} imports no higher one", between([layer], settings.layers[:depth])
        )
    for entry in settings.forbidden_imports:
        importer, _, target = (part.strip() for part in entry.partition("->"))
        yield ImportRule(f"forbidden_imports: {entry}", between([importer], [target]))
