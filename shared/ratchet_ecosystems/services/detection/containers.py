"""The services that CI or a compose file starts."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ratchet_ecosystems.services.detection.variables import as_port, in_families, is_container
from ratchet_ecosystems.services.kinds.kind import Kind, Need
from ratchet_ecosystems.services.kinds.registry import kind_in
from ratchet_repo.manifests import document, strings, table
from ratchet_repo.paths import folder_of, folders_above, joined, name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.workflows import Job

_COMPOSE = re.compile(r"(docker-)?compose([.-][\w.-]+)?\.ya?ml")
_COMPOSE_FOLDERS = ("", "docker", ".docker", ".devcontainer", "test", "tests")
_FOR_PRODUCTION = re.compile(r"prod|stag|deploy")
_INTERPOLATION = re.compile(r"\$\$|\$\{(\w+)(?::?([-?])([^}]*))?\}|\$(\w+)")
# The rest of a server's image's name. `mongo-express` and `redis-commander` are no servers.
_SERVER_WORDS = re.compile(r"server|stack|community|enterprise|alpine|ha|replica|set|\d+")
_SYSTEM_SERVICE = re.compile(r"\b(?:systemctl start|services start|service|init\.d/) ?([\w@.-]+)")
_OPTION = r"--{}[= ]+['\"]?([^\s'\"]+)"


def in_ci(job: Job) -> Iterator[Need]:
    for name, service in job.services.items():
        yield from _in_container(name, service, table(dict(service), "env"))
    for action, inputs in job.actions:
        if kind := kind_in(action.partition("@")[0].rpartition("/")[2]):
            yield from _in_action(kind, inputs)
    for step in job.steps:
        started = _SYSTEM_SERVICE.search(step.run)
        if started and "start" in step.run and (kind := kind_in(started[1])):
            yield Need(kind.name)


def in_compose(snapshot: Snapshot, folder: str, env: Mapping[str, str]) -> list[Need]:
    """Each kind comes from one file: one for tests if there is one, and then the nearest."""
    homes = [joined(h, f) for h in folders_above(joined(folder, ".")) for f in _COMPOSE_FOLDERS]
    files = [
        path
        for path in snapshot.paths
        if _COMPOSE.fullmatch(name_of(path)) and folder_of(path) in homes
        if not _FOR_PRODUCTION.search(name_of(path))
    ]
    files.sort(key=lambda p: (not re.search(r"test|\bci\b", p), homes.index(folder_of(p)), len(p)))
    needs: list[Need] = []
    for path in files:
        known = {need.kind for need in needs}
        for name, written in table(document(snapshot, path), "services").items():
            service = table(_filled(written, env))
            listed = (item.partition("=")[::2] for item in strings(service.get("environment")))
            own = table(service, "environment") or dict(listed)
            needs += (n for n in _in_container(name, service, own) if n.kind not in known)
    return needs


def _in_container(name: str, service: Mapping[str, Any], env: Mapping[str, Any]) -> Iterator[Need]:
    image = str(service.get("image", ""))
    kind = _kind_of(image)
    if kind is None:
        return
    names = (name, service.get("container_name", ""), service.get("hostname", ""))
    command = " ".join([*strings(service.get("command")), *strings(service.get("entrypoint"))])
    own = {key: value for key, value in env.items() if isinstance(value, str)}
    for option, variable in (("requirepass", "REDIS_PASSWORD"), ("replSet", "MONGO_REPLICA_SET")):
        if given := re.search(_OPTION.format(option), command):
            own[variable] = given[1]
    yield Need(
        kind.name,
        port=_published(service.get("ports"), kind),
        hosts=tuple(filter(is_container, (str(name).lower() for name in names))),
        image="" if "$" in image else image,
    )
    yield from (replace(n, port=0) for n in in_families(own, None) if n.kind == kind.name)


def _kind_of(image: str) -> Kind | None:
    words = re.split(r"[-_]", re.split(r"[:@$]", image.rpartition("/")[2])[0])
    is_server = all(kind_in(word) or _SERVER_WORDS.fullmatch(word) for word in words)
    return kind_in(" ".join(words)) if is_server else None


def _published(ports: Any, kind: Kind) -> int:
    for entry in ports if isinstance(ports, list) else ():
        if isinstance(entry, dict):
            return as_port(str(entry.get("published", "")))
        *outer, inner = str(entry).removesuffix("/tcp").split(":")
        if outer and (inner == str(kind.port) or len(ports) == 1):
            return as_port(outer[-1])
    return 0


def _in_action(kind: Kind, inputs: Mapping[str, str]) -> Iterator[Need]:
    """Their inputs are `port`, `mongodb-port`, `postgresql user` and the like."""
    named = {re.sub(r"\W", "_", name).upper(): value for name, value in inputs.items()}
    own = {name if kind_in(name) else f"DB_{name}": value for name, value in named.items()}
    yield Need(kind.name)
    yield from in_families(own, kind)


def _filled(value: Any, env: Mapping[str, str], depth: int = 3) -> Any:
    """With compose's variables filled in. YAML's aliases can make a document endless."""

    def variable(found: re.Match[str]) -> str:
        default = found[3] if found[2] == "-" else ""
        return "$" if found[0] == "$$" else env.get(found[1] or found[4]) or default

    if isinstance(value, dict) and depth:
        own = table(value, "<<") | value
        return {key: _filled(item, env, depth - 1) for key, item in own.items() if key != "<<"}
    if isinstance(value, list) and depth:
        return [_filled(item, env, depth - 1) for item in value]
    return _INTERPOLATION.sub(variable, value) if isinstance(value, str) else ""
