"""`agent learn`, and its subcommands that look after what has been learned."""

import asyncio
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ratchet.contracts.jobs import Job
from ratchet.contracts.practice import PracticeRequest, PracticeResult
from ratchet.errors import InputError
from ratchet.git.command import repository_root
from ratchet.render.practice import of_session
from ratchet.settings.load import Settings, load_settings
from ratchet.text import counted, printable
from ratchet.validation import validate
from ratchet_cli.commands.teach import origin_here
from ratchet_cli.host.services import ask_learning, hosted_builder, one_command
from ratchet_cli.terminal.exits import BY_FAULT, INTERRUPTED, command
from ratchet_cli.terminal.follow import follow
from ratchet_cli.terminal.options import (
    Json,
    Repo,
    given,
    option,
)
from ratchet_cli.terminal.report import print_json
from ratchet_cli.workflows.learning import refresh

_KINDS_HELP = "Any of history, operators, conditions and statements."
learn = typer.Typer(invoke_without_command=True)


@learn.callback()
@command
def run(context: typer.Context, as_json: Json = False) -> int | None:
    return None if context.invoked_subcommand else refresh(as_json)


@learn.command()
@command
def practice(
    tasks: Annotated[str | None, option("The most new tasks. Default: 20.", "N")] = None,
    minutes: Annotated[str | None, option("The most time. Default: 60.", "N")] = None,
    usd: Annotated[str | None, option("The most money. Default: 1.", "N", "--usd")] = None,
    kinds: Annotated[str | None, option(_KINDS_HELP, "A,B")] = None,
    models: Annotated[str | None, option("The last one solves the tasks.", "A,B")] = None,
    author: Annotated[str | None, option("Who solves them, as for a run.", "NAME")] = None,
    repo: Repo = Path(),
    as_json: Json = False,
) -> int:
    """Make tasks from this repository, and have your strongest author solve them."""
    flags = given(practice_tasks=tasks, practice_minutes=minutes, practice_usd=usd)
    flags |= given(practice_kinds=kinds, models=models, author=author)
    validate(Settings, flags, lambda key: f"--{key.removeprefix('practice_')}", "flag")
    settings = load_settings(flags)
    asked = PracticeRequest(repo=str(repository_root(repo)), settings=dict(flags))
    hosted = hosted_builder(one_command(settings), True, settings.learning, chores=True)
    result = asyncio.run(follow(hosted, "/v1/practices", Job[PracticeResult], asked))
    if result is None:
        raise KeyboardInterrupt
    (session,) = result.sessions
    _say(result.model_dump(mode="json"), of_session(session).strip(), as_json)
    return BY_FAULT[session.error.fault] if session.error else INTERRUPTED * session.interrupted


@learn.command()
@command
def notes(as_json: Json = False) -> int:
    """List the notes that were drafted from practice, with their trials' figures."""
    found = ask_learning("GET", "/v1/notes").json()
    lines = [
        f"{'kept' if n['isKept'] else 'dropped'}  {n['name']}: {n['text']}\n    {n['figures']}"
        for n in found
    ]
    return _say({"notes": found}, "\n".join(lines) or "No note has been tried.", as_json)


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
