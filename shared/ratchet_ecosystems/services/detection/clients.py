"""Which services a project has a client library for."""

import re

from ratchet_ecosystems.services.kinds.registry import KINDS, kind_in
from ratchet_repo.manifests import document
from ratchet_repo.paths import folder_of, folders_above, name_of
from ratchet_repo.projects.file_roles import is_configuration
from ratchet_repo.projects.probe import Project
from ratchet_repo.projects.requirements import dependency_names
from ratchet_repo.snapshot import Snapshot

_PRISMA_SOURCE = re.compile(r'datasource\s+\w+\s*\{[^}]*?provider\s*=\s*"(\w+)"')


def dependencies_of(snapshot: Snapshot, project: Project) -> dict[str, set[str]]:
    """By manifest: its own, those above it, and those of the workspace's packages that it uses."""
    manifests = snapshot.where(is_configuration)
    members = {
        str(document(snapshot, path).get("name")): path
        for path in manifests
        if name_of(path) == "package.json"
    }
    above = folders_above(project.outer("."))
    waiting = [path for path in manifests if project.holds(path) or folder_of(path) in above]
    found: dict[str, set[str]] = {}
    while waiting:
        if (path := waiting.pop()) not in found:
            found[path] = dependency_names(snapshot, path)
            waiting += (members[name] for name in found[path] & members.keys())
    return found


def kinds_with_clients(snapshot: Snapshot, project: Project) -> set[str]:
    declared = dependencies_of(snapshot, project)
    names = {name for names in declared.values() for name in names}
    kinds = {k.name for k in KINDS.values() if any(re.fullmatch(k.clients, n) for n in names)}
    # Prisma has its drivers built in, and its schema says which is used.
    homes = [
        Project(folder_of(p), "") for p in declared if {"prisma", "@prisma/client"} & declared[p]
    ]
    for path in snapshot.paths:
        if path.endswith(".prisma") and any(home.holds(path) for home in homes):
            providers = map(kind_in, _PRISMA_SOURCE.findall(snapshot.text(path)))
            kinds.update(kind.name for kind in providers if kind)
    return kinds
