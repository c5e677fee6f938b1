"""`agent connect`: sets a coding agent's hooks and MCP entry, in this repository."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ratchet.errors import InputError, did_you_mean
from ratchet.git.command import Git, commit_named, repository_root
from ratchet.storage import replace_file
from ratchet_cli.hooks.agents import AGENTS
from ratchet_cli.hooks.connection import Connection
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import Repo, option

_LOCAL = "The files name this machine's Python. Whoever else gets them runs `agent connect` too."


@command
def connect(
    names: Annotated[
        list[str] | None,
        typer.Argument(help=f"{', '.join(AGENTS)}. Default: those that are found.", metavar="NAME"),
    ] = None,
    remove: Annotated[bool, option("Take the hooks and the entry out.", None, "--remove")] = False,
    repo: Repo = Path(),
) -> int:
    root = repository_root(repo)
    chosen = [_known(name) for name in names or ()] or _offered(root, remove)
    for name in chosen:
        agent, connection = AGENTS[name], Connection(root)
        (connection.remove if remove else connection.add)(name)
        files = ", ".join(file for file in connection.texts if _write(connection, file))
        if remove:
            print(agent.title, f"is disconnected: {files}" if files else "was not connected.")
        else:
            print(f"{agent.title} is connected{f': {files}' if files else ' already.'}")
            print(f"  {agent.trust}")
    if chosen and not remove:
        print(f"Ratchet now judges each turn that changes code.\n{_LOCAL}")
        if commit_named(Git(root), "HEAD") is None:
            print("Commit your files first: until then there is nothing to judge a turn against.")
    return 0


def _known(name: str) -> str:
    if name.lower() not in AGENTS:
        hint = did_you_mean(name, AGENTS) or f" Known: {', '.join(AGENTS)}."
        raise InputError(f'There is no agent "{name}".{hint}')
    return name.lower()


def _offered(root: Path, remove: bool) -> list[str]:
    """Without a person to ask, they are only listed."""
    if remove:
        connected = [name for name, agent in AGENTS.items() if Connection(root).has(agent)]
        print(end="" if connected else "No agent is connected.\n")
        return connected
    if not (found := [name for name in AGENTS if _is_found(name, root)]):
        print(f"No agent was found. Name yours: agent connect {'|'.join(AGENTS)}")
        return []
    if sys.stdin.isatty():
        try:
            return [name for name in found if typer.confirm(f"Connect {AGENTS[name].title}?", True)]
        except typer.Abort:
            raise KeyboardInterrupt from None
    for name in found:
        print(f"Found {AGENTS[name].title}. To connect it: agent connect {name}")
    return []


def _is_found(name: str, root: Path) -> bool:
    program, *patterns = AGENTS[name].signs
    places = (place.glob(pattern) for place in (root, Path.home()) for pattern in patterns)
    return bool(shutil.which(program)) or any(map(any, places))


def _write(connection: Connection, name: str) -> bool:
    """As the file was saved. False if it is as it should be."""
    source, text, file = connection.source(name), connection.texts[name], connection.root / name
    if text == (source.text if source else ""):
        return False
    if text or file.is_symlink():
        file.parent.mkdir(parents=True, exist_ok=True)
        text = text or "{}\n" * name.endswith(".json")  # What a link leads to is only emptied.
        replace_file(file.resolve(), source.encode(text) if source else text.encode())
        if name.endswith(".sh"):
            file.chmod(0o755)
        return True
    file.unlink()
    with suppress(OSError):  # Others have files there.
        for folder in Path(name).parents[:-1]:
            (connection.root / folder).rmdir()
    return True
