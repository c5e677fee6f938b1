"""`agent learn`, and its subcommands that look after what has been learned."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ratchet.errors import InputError
from ratchet.text import counted, printable
from ratchet_cli.commands.teach import origin_here
from ratchet_cli.host.services import ask_learning
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import (
    Json,
    Repo,
    option,
)
from ratchet_cli.terminal.report import print_json
from ratchet_cli.workflows.learning import refresh

learn = typer.Typer(invoke_without_command=True)


@learn.callback()
@command
def run(context: typer.Context, as_json: Json = False) -> int | None:
    return None if context.invoked_subcommand else refresh(as_json)


@learn.command()
@command
def models(as_json: Json = False) -> int:
    """List the learned models, with their trials' figures."""
    versions = ask_learning("GET", "/v1/versions").json()
    lines = [f"{v['name']}  {v['state'].replace('_', ' ')}  {v['figures']}" for v in versions]
    return _say({"versions": versions}, "\n".join(lines) or "No model has been trained.", as_json)


@learn.command()
@command
def rollback(as_json: Json = False) -> int:
    """Undo the latest promotion."""
    news = ask_learning("POST", "/v1/rollbacks").json()["news"]
    return _say({"news": [news]}, news, as_json)


@learn.command()
@command
def gaps(as_json: Json = False) -> int:
    """List the frequent errors that no remembered fix covers."""
    found = ask_learning("GET", "/v1/gaps").json()
    lines = [f"{gap['runs']:>5} runs  {gap['text']}" for gap in found]
    return _say({"gaps": found}, "\n".join(lines) or "No error keeps going to a model.", as_json)


@learn.command()
@command
def export(
    pairs: Annotated[bool, option("Only winner and loser pairs.", None, "--pairs")] = False,
) -> int:
    """Print all runs and rules as JSON Lines."""
    sys.stdout.buffer.write(ask_learning("GET", "/v1/export", params={"pairs": pairs}).content)
    return 0


@learn.command("import")
@command
def take_in(
    file: Annotated[str, typer.Argument(help="An export, or - for standard input.")],
    as_json: Json = False,
) -> int:
    """Add an export's runs and rules, less those that are there."""
    try:
        data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}.") from error
    counts = ask_learning("POST", "/v1/imports", content=data).json()
    known = f" {counts['duplicates']:,} were there already." if counts["duplicates"] else ""
    return _say(counts, f"Imported {_counted(counts)}.{known}", as_json)


@learn.command()
@command
def forget(repo: Repo = Path(), as_json: Json = False) -> int:
    """Delete a repository's runs, fixes and rules."""
    origin = origin_here(repo)
    counts = ask_learning("DELETE", f"/v1/repositories/{origin.repository}").json()
    text = f"Forgot {_counted(counts)} of {origin.name}."
    if counts["runs"] and ask_learning("GET", "/v1/versions").json():
        text += " Models that were trained on them keep what they learned: agent learn models"
    return _say(counts, text, as_json)


def _counted(counts: dict[str, int]) -> str:
    return f"{counted(counts['runs'], 'run')} and {counted(counts['rules'], 'rule')}"


def _say(document: Any, text: str, as_json: bool) -> int:
    if as_json:
        print_json(document)
    else:
        print(printable(text))
    return 0
