"""What variables say of services: URLs, and families such as DB_HOST, DB_USER and DB_NAME."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import parse_qsl, unquote, urlsplit

from ratchet_ecosystems.services.kinds.kind import Account, Kind, Need
from ratchet_ecosystems.services.kinds.registry import kind_in

_LOOPBACK = re.compile(r"|localhost|127\.0\.0\.1|0\.0\.0\.0|::1")
_CONTAINER = re.compile(r"[a-z][\w-]*|host\.docker\.internal", re.ASCII)
_PART = re.compile(
    r"(?P<family>.+?)_?(?P<part>HOST(NAME)?|SERVER|PORT|USER(NAME)?|ROOT_PASSWORD|PASS(WORD)?"
    r"|DATABASE|DB(_?NAME)?|NAME|REPLICA_SET)"
)
_SYNONYMS = {
    "HOSTNAME": "HOST",
    "SERVER": "HOST",
    "USERNAME": "USER",
    "PASS": "PASSWORD",
    **dict.fromkeys(("DATABASE", "DB", "DBNAME", "DB_NAME"), "NAME"),
}
_ANY_DATABASE = re.compile(r"(.*_)?(DB|DATABASE|TYPEORM)(_TEST)?")


def in_urls(env: Mapping[str, str]) -> list[Need]:
    return [need for value in env.values() if (need := in_url(value))]


def in_url(text: str) -> Need | None:
    """None for a server elsewhere, which no test can reach."""
    try:
        url = urlsplit(text.removeprefix("jdbc:"))
        port = url.port
    except ValueError:
        return None
    kind, options = kind_in(url.scheme), dict(parse_qsl(url.query))
    if kind is None or "://" not in text:
        return None
    database = unquote(url.path.lstrip("/"))
    parts = {
        "HOST": url.hostname or "",
        "PORT": str(port or kind.port),
        "USER": unquote(url.username or ""),
        "PASSWORD": unquote(url.password or ""),
        "NAME": database,
        "HOME": options.get("authSource", database),
        "REPLICA_SET": options.get("replicaSet", ""),
    }
    return in_parts(kind, parts)


def in_families(env: Mapping[str, str], usual: Kind | None) -> Iterator[Need]:
    """`usual` is the kind of a family that names none, such as DB_HOST and DB_PORT."""
    families: dict[str, dict[str, str]] = {}
    for name, value in env.items():
        if found := _PART.fullmatch(re.sub(r"^MONGO_INITDB(_ROOT)?", "MONGO", name)):
            part = _SYNONYMS.get(found["part"], found["part"])
            families.setdefault(found["family"], {})[part] = value
    for family, parts in families.items():
        kind = kind_in(family) or (usual if _ANY_DATABASE.fullmatch(family) else None)
        if kind and (need := in_parts(kind, parts)):
            yield need


def in_parts(kind: Kind, given: Mapping[str, str]) -> Need | None:
    """The parts are named as in Django's DATABASES. None for a server elsewhere."""
    parts = {name: value for name, value in given.items() if value and value.isprintable()}
    host = parts.get("HOST", "").lower()
    is_loopback = _LOOPBACK.fullmatch(host) or host.startswith("/")  # Or a socket's folder.
    if not (is_loopback or is_container(host)):
        return None
    accounts = []
    if "USER" in parts or "PASSWORD" in parts:
        accounts.append(Account(*(parts.get(name, "") for name in ("USER", "PASSWORD", "HOME"))))
    if "ROOT_PASSWORD" in parts:
        accounts.append(Account("root", parts["ROOT_PASSWORD"]))
    return Need(
        kind.name,
        port=as_port(parts.get("PORT", "")),
        accounts=tuple(accounts),
        databases=(parts["NAME"],) if "NAME" in parts else (),
        hosts=() if is_loopback else (host,),
        replica_set=parts.get("REPLICA_SET", ""),
    )


def is_container(host: str) -> bool:
    return bool(_CONTAINER.fullmatch(host)) and host != "localhost"


def as_port(text: str) -> int:
    """0 for anything else."""
    return int(text) if re.fullmatch(r"[0-9]{1,5}", text) and int(text) < 2**16 else 0
