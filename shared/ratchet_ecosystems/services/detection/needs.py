"""Puts together what each source says of a project's services."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from ratchet_ecosystems.services.detection.clients import kinds_with_clients
from ratchet_ecosystems.services.detection.containers import in_ci, in_compose
from ratchet_ecosystems.services.detection.django import in_django
from ratchet_ecosystems.services.detection.variables import in_families, in_urls
from ratchet_ecosystems.services.kinds.kind import Kind, Need
from ratchet_ecosystems.services.kinds.redis import REDIS
from ratchet_ecosystems.services.kinds.registry import KINDS
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.workflows import testing_jobs

Item = TypeVar("Item")


def needs_of(snapshot: Snapshot, project: Project, env: Mapping[str, str]) -> list[Need]:
    """One for each port. `env` has the variables that the tests get."""
    jobs = (list(in_ci(job)) for job in testing_jobs(snapshot, project.folder))
    ci = next(filter(None, jobs), [])
    compose = [n for n in in_compose(snapshot, project.folder, env) if n.kind not in _kinds(ci)]
    addressed = [*in_urls(env), *in_django(snapshot, project, env)]
    wanted: Sequence[str] | None = project.overrides.services
    if wanted is None:
        clients = kinds_with_clients(snapshot, project) if compose else set()
        wanted = _kinds([*ci, *(need for need in compose if need.kind in clients), *addressed])
    databases = [KINDS[name] for name in wanted if name != REDIS.name]
    families = in_families(env, databases[0] if len(databases) == 1 else None)
    said = [*addressed, *families, *ci, *compose]  # What the tests will say comes first.
    by_port: dict[int, Need] = {}
    for name in wanted:
        for need in _merged(KINDS[name], [need for need in said if need.kind == name]):
            by_port.setdefault(need.port, need)
    return list(by_port.values())


def _merged(kind: Kind, said: Sequence[Need]) -> Iterator[Need]:
    """Each port's server has every user and database, since few sources give a port with them."""
    for port in _distinct(need.port for need in said) or (kind.port,):
        nearest = sorted(said, key=lambda need: need.port != port)
        yield Need(
            kind.name,
            port,
            accounts=tuple(dict.fromkeys(one for need in nearest for one in need.accounts)),
            databases=_distinct(name for need in nearest for name in need.databases),
            hosts=_distinct(host for need in nearest for host in need.hosts),
            image=next((need.image for need in nearest if need.image), kind.image),
            replica_set=next((need.replica_set for need in nearest if need.replica_set), ""),
        )


def _kinds(needs: Iterable[Need]) -> tuple[str, ...]:
    return _distinct(need.kind for need in needs)


def _distinct(items: Iterable[Item]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(filter(None, items)))
