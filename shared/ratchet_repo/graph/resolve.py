"""Which of the repository's files an import means."""

from functools import cached_property
from typing import TypeVar, cast

from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.files import FileIndex
from ratchet_repo.syntax.base.imports import Import, Imports
from ratchet_repo.syntax.languages import LANGUAGES, syntax_of

_Language = TypeVar("_Language", bound=Imports)


class Resolver:
    """Hands each import in one snapshot to its language."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._files = FileIndex(snapshot)
        self._languages: dict[type[Imports], Imports] = {}

    def targets(self, path: str, imported: Import) -> list[str] | None:
        """Empty if it comes from outside the repository. None if it should be here, and is not."""
        return self.of(syntax_of(path).imports).targets(path, imported)

    def of(self, language: type[_Language]) -> _Language:
        if language not in self._languages:
            self._languages[language] = language(self._files, lambda: self._packages)
        return cast(_Language, self._languages[language])

    @cached_property
    def _packages(self) -> dict[str, str]:
        named = (self.of(syntax.imports).named_packages() for syntax in LANGUAGES)
        return {name: folder for packages in named for name, folder in packages.items()}
