"""A workspace's root and members, and which of them need which."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pathspec import GitIgnoreSpec

from ratchet_repo.manifests import document, strings, table
from ratchet_repo.paths import folder_of, folders_above, joined, name_of
from ratchet_repo.snapshot import Snapshot

GROUPS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


@dataclass(frozen=True)
class Workspace:
    """The packages that one install serves. A package on its own is a workspace of one."""

    snapshot: Snapshot
    root: str
    members: tuple[str, ...]  # With the root.

    @classmethod
    def around(cls, snapshot: Snapshot, folder: str) -> Self:
        for root in reversed(folders_above(joined(folder, "package.json"))):
            if folder in (members := _members(snapshot, root)):
                return cls(snapshot, root, members)
        return cls(snapshot, folder, (folder,))

    def manifest(self, folder: str) -> dict[str, Any]:
        return document(self.snapshot, joined(folder, "package.json"))

    def dependencies(self, folder: str) -> dict[str, str]:
        manifest = self.manifest(folder)
        return {name: str(spec) for g in GROUPS for name, spec in table(manifest, g).items()}

    def local_dependencies(self, folder: str) -> dict[str, str]:
        """By name, the folders of those that a path names."""
        found = {}
        for name, spec in self.dependencies(folder).items():
            kind, _, path = spec.partition(":")
            home = posixpath.normpath(posixpath.join(folder, path))
            home = "" if home == "." else home
            if kind in ("file", "link", "portal") and self.manifest(home):
                found[name] = home
        return found

    def needed_by(self, folder: str) -> list[str]:
        """The repository's packages that this one uses, each after those that it uses itself."""
        seen, order = {folder}, []

        def visit(home: str) -> None:
            for other in self._uses(home):
                if other not in seen:
                    seen.add(other)
                    visit(other)
                    order.append(other)

        for start in self.members if folder == self.root else (folder,):
            visit(start)
        return order

    def _uses(self, folder: str) -> Iterator[str]:
        yield from (self._by_name[n] for n in self.dependencies(folder) if n in self._by_name)
        yield from self.local_dependencies(folder).values()

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {str(self.manifest(home).get("name")): home for home in self.members}


def _members(snapshot: Snapshot, root: str) -> tuple[str, ...]:
    listed = document(snapshot, joined(root, "package.json")).get("workspaces")
    globs = strings(document(snapshot, joined(root, "pnpm-workspace.yaml")).get("packages"))
    globs = globs or strings(table(listed).get("packages", listed))
    if not globs:
        return ()
    patterns = (
        "!" * glob.startswith("!") + posixpath.normpath(f"/{root}/{glob.lstrip('!')}/package.json")
        for glob in globs
    )
    spec = GitIgnoreSpec.from_lines(
        pattern.replace("\\", "/").replace("//", "/") for pattern in patterns
    )
    manifests = (path for path in snapshot.paths if name_of(path) == "package.json")
    return tuple(dict.fromkeys((root, *map(folder_of, filter(spec.match_file, manifests)))))
