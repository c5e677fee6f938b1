"""What is known of a kind of service, and what a repository expects of one."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Account(NamedTuple):
    """A user that may do anything."""

    user: str  # Empty: the kind's usual one.
    password: str = ""
    home: str = ""  # The database that knows the user, where that matters.


@dataclass(frozen=True)
class Need:
    """What a repository expects of a service. Each source tells a part."""

    kind: str
    port: int = 0  # 0: not said.
    accounts: tuple[Account, ...] = ()
    databases: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    image: str = ""
    replica_set: str = ""


@dataclass(frozen=True)
class Kind:
    """PostgreSQL, say. The patterns are regular expressions."""

    name: str  # As the `services` setting has it.
    title: str
    port: int
    names: str  # A pattern for its name in a URL's scheme, a variable, an image or an action.
    clients: str  # A pattern for the libraries that speak to it.
    programs: tuple[str, ...]  # Any one of them is its server.
    package: str  # Debian's, or else where to get it.
    image: str  # For a repository that names none.
    start: Callable[[Need], str]  # The script for `Server.start`.
    variables: Callable[[Need], Mapping[str, str]] = lambda _: {}  # Its clients' defaults.


def in_own_folder(need: Need) -> str:
    """A script's first line. $DATA is empty."""
    return f'set -e; DATA={folder_for(need)}/data; mkdir -p "$DATA"; cd "$DATA/.."'


def folder_for(need: Need) -> str:
    return f"/tmp/.{need.kind}-{need.port}"


def seeded(commands: str) -> str:
    """Fills $DATA with these commands, or far sooner with what they made the first time."""
    return f"""if [ -f "$SEED/data.tar" ]; then tar -xf "$SEED/data.tar" -C "$DATA"; else
{commands}
tar -cf "$SEED/data.tar" -C "$DATA" . 2>/dev/null || rm -f "$SEED/data.tar"
fi"""


def serving(command: str, ready: str) -> str:
    return f": >log; {command} </dev/null >>log 2>&1 &\n{logged(ready)}"


def logged(words: str) -> str:
    """Waits for the server to say these words. If it ends instead, its errors are the output."""
    return f"""until grep -qi {shlex.quote(words)} log; do
kill -0 $! 2>/dev/null || {{ grep -iE 'error|fatal|"s":"[EF]"' log || cat log; exit 1; }}
sleep 0.02
done"""
