"""Prisma's client, which is generated into node_modules or among the sources."""

import re
import shlex
from collections.abc import Iterator

from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.node.workspace import Workspace
from ratchet_repo.paths import folders_above
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot

_GENERATOR = re.compile(r"^\s*generator\s+\w+\s*\{[^}]*prisma-client[^}]*\}", re.M)
# Generating needs neither a database nor the engine for migrations, though it asks for both.
_WITHOUT = (
    'DATABASE_URL="${DATABASE_URL:-postgresql://localhost/none}" '
    "PRISMA_SCHEMA_ENGINE_BINARY=/bin/true"
)


def client_generation(
    snapshot: Snapshot, workspace: Workspace, among_sources: bool = False
) -> Iterator[tuple[str, str]]:
    """Each package's folder and command, for the clients that go to one place or the other."""
    for path in (path for path in snapshot.paths if path.endswith(".prisma")):
        home = next((f for f in folders_above(path) if workspace.manifest(f)), "")
        generator = _GENERATOR.search(snapshot.text(path))
        has_prisma = any("prisma" in workspace.dependencies(f) for f in (home, workspace.root))
        if generator and has_prisma and home in workspace.members:
            output = re.search(r'^\s*output\s*=\s*"(?!.*node_modules)', generator[0], re.M)
            if bool(output) == among_sources:
                folder = path.rpartition("/")[0]
                is_split = (
                    sum(
                        p.startswith(f"{folder}/") and p.endswith(".prisma") for p in snapshot.paths
                    )
                    > 1
                )
                schema = Project(home, "").inner(folder if is_split else path)
                yield home, f"{_WITHOUT} prisma generate --schema {shlex.quote(f'./{schema}')}"


def changes_a_generator(installer: Installer) -> bool:
    """A generator may be any program."""

    def generators(snapshot: Snapshot, path: str) -> list[str]:
        return re.findall(r"generator\s[^}]*", snapshot.text(path))

    sides = installer.trusted, installer.declared
    return installer.changes(lambda path: generators(sides[0], path) != generators(sides[1], path))
