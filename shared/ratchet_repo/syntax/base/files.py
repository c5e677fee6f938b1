"""A repository's files, arranged for finding what an import means."""

from contextlib import suppress
from functools import cache, cached_property, partial

from pathspec import GitIgnoreSpec

from ratchet_repo.manifests import document
from ratchet_repo.paths import folder_of, folders_above, joined, name_of
from ratchet_repo.snapshot import Snapshot


class FileIndex:
    """One snapshot's paths by folder and by name, shared by all languages."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        # A large repository asks these the same things many thousand times.
        self.ignored_in = cache(self._find_ignored)
        self._rules = cache(self._read_rules)
        self.document = cache(partial(document, snapshot))

    @cached_property
    def by_folder(self) -> dict[str, list[str]]:
        """Every folder is there, even one that holds only others."""
        found: dict[str, list[str]] = {}
        for path in self.snapshot.paths:
            if folder_of(path) not in found:
                found |= {folder: [] for folder in folders_above(path) if folder not in found}
            found[folder_of(path)].append(path)
        return found

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.snapshot.paths:
            found.setdefault(name_of(path), []).append(path)
        return found

    def is_ignored(self, path: str) -> bool:
        """Whether it is there without git knowing it, or is of those that builds leave."""
        is_listed = name_of(path) in self.ignored_in(folder_of(path))
        return (is_listed and (self.snapshot.root / path).is_file()) or any(
            self._rules(folder).match_file(path[len(folder) :].lstrip("/"))
            for folder in folders_above(path)
        )

    def _read_rules(self, folder: str) -> GitIgnoreSpec:
        with suppress(ValueError):
            return GitIgnoreSpec.from_lines(self.snapshot.base.lines(joined(folder, ".gitignore")))
        return GitIgnoreSpec.from_lines([])

    def _find_ignored(self, folder: str) -> frozenset[str]:
        """The names in it that git does not know."""
        try:
            names = [file.name for file in (self.snapshot.root / folder).iterdir()]
        except (OSError, ValueError):
            return frozenset()
        return frozenset(n for n in names if joined(folder, n) not in self.snapshot.tracked)
