"""MongoDB. It checks the password of a client that logs in, and requires none to."""

import shlex
import struct
from collections.abc import Iterator
from typing import TypeAlias

from ratchet_ecosystems.services.kinds.kind import Kind, Need, in_own_folder, logged, serving

Value: TypeAlias = "str | int | list[Value] | dict[str, Value]"

_OPTIONS = (
    '--dbpath "$DATA" --bind_ip_all $(grep -qs lo /proc/net/if_inet6 && echo --ipv6)'
    " --nounixsocket --wiredTigerCacheSizeGB 0.25"
    " --wiredTigerEngineConfigString 'log=(prealloc=false,file_max=10MB)'"
    " --setParameter diagnosticDataCollectionEnabled=false"
)
_OP_MSG = 2013
# The server comes without a client, so bash sends a command's bytes, and reads the reply.
_SEND = """exec 3<>"/dev/tcp/127.0.0.1/$0" && printf "$1" >&3 || exit
head -c $(($(head -c 4 <&3 | od -An -tu4) - 4)) <&3 | tr -c '[:print:]' ' ' >reply
! grep errmsg reply"""


def _start(need: Need) -> str:
    return "\n".join(_lines(need))


def _lines(need: Need) -> Iterator[str]:
    server = f"mongod {_OPTIONS} --port {need.port}"
    if need.replica_set:
        server += f" --oplogSize 64 {shlex.quote(f'--replSet={need.replica_set}')}"
    yield in_own_folder(need)
    yield serving(server, "waiting for connections")
    if need.replica_set:
        member: Value = {"_id": 0, "host": f"localhost:{need.port}"}
        members: Value = {"_id": need.replica_set, "members": [member]}
        yield _send(need, {"replSetInitiate": members, "$db": "admin"})
        yield logged("transition to primary complete")
    # The first word on each user's password holds.
    users = {(a.user, a.home or "admin"): a.password for a in reversed(need.accounts) if a.password}
    for (user, home), password in users.items():
        roles: Value = [{"role": "root", "db": "admin"}]
        yield _send(
            need, {"createUser": user or "root", "pwd": password, "roles": roles, "$db": home}
        )


def _send(need: Need, command: dict[str, Value]) -> str:
    body = bytes(5) + _bson(command)  # No flags, and one section.
    message = struct.pack("<4i", 16 + len(body), 1, 0, _OP_MSG) + body
    escaped = "".join(f"\\{byte:03o}" for byte in message)
    return shlex.join(["bash", "-c", _SEND, str(need.port), escaped])


def _bson(document: dict[str, Value]) -> bytes:
    body = b"".join(_element(name.encode() + b"\0", value) for name, value in document.items())
    return struct.pack("<i", len(body) + 5) + body + b"\0"


def _element(name: bytes, value: Value) -> bytes:
    match value:
        case str():
            text = value.encode() + b"\0"
            return b"\x02" + name + struct.pack("<i", len(text)) + text
        case int():
            return b"\x10" + name + struct.pack("<i", value)
        case list():
            return b"\x04" + name + _bson({str(n): item for n, item in enumerate(value)})
        case dict():
            return b"\x03" + name + _bson(value)


MONGODB = Kind(
    name="mongodb",
    title="MongoDB",
    port=27017,
    names=r"mongo(db)?|djongo",
    clients=r"mongodb|mongoose|mongoskin|monk|@(nestjs/mongoose|(fastify|mikro-orm)/mongodb)"
    r"|.*(pymongo|mongoengine|mongo-driver).*|django-mongodb-backend|djongo|motor|beanie|odmantic",
    programs=("mongod",),
    package="from mongodb.com, or conda-forge's `mongodb`",
    image="mongo:8",
    start=_start,
)
