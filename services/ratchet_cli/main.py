"""The commands and their flags. Each imports its own code late, so that --help is instant."""

import gc
import os
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from ratchet_cli import bench_commands, chore_commands, learning_commands
from ratchet_cli.terminal.exits import finish
from ratchet_cli.terminal.options import (
    Budget,
    Candidates,
    ContractsFirst,
    DryRun,
    Explain,
    Fresh,
    Json,
    JudgeModel,
    Mantra,
    Models,
    Repo,
    Sandbox,
    Task,
    option,
)

_OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    help="Ratchet turns a Design Card into a patch that your repository's own tools have passed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"Ratchet {version('ratchet-agent')}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command()
def run(
    words: Annotated[
        list[str] | None,
        typer.Argument(help="A task in plain words, in place of a card.", metavar="[WORDS]"),
    ] = None,
    task: Task = None,
    repo: Repo = Path(),
    models: Models = None,
    judge_model: JudgeModel = None,
    budget: Budget = None,
    candidates: Candidates = None,
    mantra: Mantra = None,
    sandbox: Sandbox = None,
    dry_run: DryRun = False,
    explain: Explain = False,
    fresh: Fresh = False,
    contracts_first: ContractsFirst = False,
    as_json: Json = False,
) -> None:
    """Write a patch for a card, and prove it."""
    from ratchet_cli.commands import run as running

    flags = {"models": models, "judge_model": judge_model, "budget": budget, "sandbox": sandbox}
    flags |= {"candidates": candidates, "mantra": mantra, "recall": "no" if fresh else None}
    flags |= {"contracts_first": "yes" if contracts_first else None}
    order = running.Order(repo, flags, dry_run, as_json, explain)
    finish(lambda: running.run(order, task, " ".join(words or ())), as_json)


@app.command()
def fix(
    task: Annotated[str, option("The card whose last run to continue.", "SLUG")],
    repo: Repo = Path(),
    models: Models = None,
    judge_model: JudgeModel = None,
    budget: Budget = None,
    candidates: Candidates = None,
    mantra: Mantra = None,
    sandbox: Sandbox = None,
    dry_run: DryRun = False,
    explain: Explain = False,
    fresh: Fresh = False,
    contracts_first: ContractsFirst = False,
    as_json: Json = False,
) -> None:
    """Continue from the last run's best attempt."""
    from ratchet_cli.commands import run as running

    flags = {"models": models, "judge_model": judge_model, "budget": budget, "sandbox": sandbox}
    flags |= {"candidates": candidates, "mantra": mantra, "recall": "no" if fresh else None}
    flags |= {"contracts_first": "yes" if contracts_first else None}
    finish(
        lambda: running.fix(running.Order(repo, flags, dry_run, as_json, explain), task), as_json
    )


@app.command()
def verify(
    task: Annotated[str, option("A card's file, or its name in .agent/tasks.", "CARD|SLUG")],
    patch: Annotated[str, option("A patch against HEAD, or - for standard input.", "FILE|-")],
    repo: Repo = Path(),
    judge_model: JudgeModel = None,
    sandbox: Sandbox = None,
    as_json: Json = False,
) -> None:
    """Judge anyone's patch against a card, with no model."""
    from ratchet_cli.commands import run as running

    # Only the flag brings in a model here; a judge_model setting does not.
    flags = {"judge_model": judge_model or "none", "sandbox": sandbox}
    order = running.Order(repo, flags, dry_run=True, as_json=as_json)
    finish(lambda: running.verify(order, task, patch), as_json)


@app.command()
def apply(
    slug: Annotated[str, typer.Argument(help="The card whose patch to apply.")],
    repo: Repo = Path(),
    as_json: Json = False,
) -> None:
    """Put an accepted patch into the working tree."""
    from ratchet_cli.commands import apply as applying

    finish(lambda: applying.apply(repo, slug, as_json), as_json)


@app.command()
def ask(
    words: Annotated[list[str], typer.Argument(help="The question.", metavar="QUESTION")],
    repo: Repo = Path(),
    models: Models = None,
    as_json: Json = False,
) -> None:
    """Answer a question about the code, with citations."""
    from ratchet_cli.commands import ask as asking

    finish(lambda: asking.ask(repo, " ".join(words), {"models": models}, as_json), as_json)


@app.command()
def check(
    base: Annotated[str | None, option("Default: where HEAD left the main branch.", "REV")] = None,
    task: Annotated[str | None, option("A card whose constraints apply.", "CARD|SLUG")] = None,
    sarif: Annotated[Path | None, option("Also write the findings as SARIF.", "FILE")] = None,
    repo: Repo = Path(),
    as_json: Json = False,
) -> None:
    """Run the security gate on the commits since a base."""
    from ratchet_cli.commands import check as checking

    finish(lambda: checking.check(repo, base, task, sarif, as_json), as_json)


@app.command()
def brief(repo: Repo = Path(), as_json: Json = False) -> None:
    """Print what Ratchet knows of the repository's conventions."""
    from ratchet_cli.commands import brief as describing

    finish(lambda: describing.brief(repo, as_json), as_json)


app.command()(chore_commands.threads)
app.command()(chore_commands.rebase)
app.command()(chore_commands.optimize)
app.command()(chore_commands.observe)
app.command()(learning_commands.teach)
app.command()(learning_commands.stats)
app.add_typer(learning_commands.rules, name="rules")
app.add_typer(learning_commands.learn, name="learn")
app.add_typer(bench_commands.bench, name="bench")


@app.command()
def replay(
    run: Annotated[str, typer.Argument(help="Its id or folder, or a card's slug for the latest.")],
    repo: Repo = Path(),
    sandbox: Sandbox = None,
    as_json: Json = False,
) -> None:
    """Repeat a run with no model, and report any difference."""
    from ratchet_cli.commands import replay as replaying

    flags = {"sandbox": sandbox} if sandbox else {}
    finish(lambda: replaying.replay(repo, run, flags, as_json), as_json)


@app.command()
def mcp(repo: Repo = Path()) -> None:
    """Serve an IDE's agent, on standard input and output."""
    from ratchet_cli import mcp_server as ide

    finish(lambda: ide.serve(repo), as_json=False)


@app.command()
def init(
    repo: Repo = Path(),
    hook: Annotated[bool, option("Act on triggers in commit messages.", None, "--hook")] = False,
    as_json: Json = False,
) -> None:
    """Add a settings file and an example card to a repository."""
    from ratchet_cli.commands import init as initialising

    finish(lambda: initialising.init(repo, hook, as_json), as_json)


@app.command("hook", hidden=True)
def after_commit(repo: Repo = Path()) -> None:
    """What the hook of `agent init --hook` runs."""
    from ratchet_cli.commands import hook as hooking

    finish(lambda: hooking.after_commit(repo), as_json=False)


@app.command()
def doctor(
    repo: Repo = Path(), models: Models = None, sandbox: Sandbox = None, as_json: Json = False
) -> None:
    """Check the sandbox, the models and the repository's tools."""
    from ratchet_cli.commands import doctor as diagnosis

    finish(lambda: diagnosis.doctor(repo, {"models": models, "sandbox": sandbox}, as_json), as_json)


@app.command()
def up(
    services: Annotated[
        list[str] | None,
        typer.Argument(help="Only these: builder (with its peers), dispatch.", metavar="[SERVICE]"),
    ] = None,
) -> None:
    """Start the services, for n8n."""
    from ratchet_cli.commands import up as serving

    finish(lambda: serving.up(services or ()), as_json=False)


@app.command()
def workflows(
    n8n: Annotated[str, option("The n8n program. Default: n8n.", "PATH")] = "n8n",
    export: Annotated[
        Path | None, option("Only write the files, for an n8n elsewhere to import.", "DIR")
    ] = None,
    check: Annotated[
        bool, option("Only check that the workflows answer.", None, "--check")
    ] = False,
) -> None:
    """Import and publish the n8n workflows, and check that they answer."""
    from ratchet_cli.commands import workflows as importing

    finish(lambda: importing.workflows(n8n, export, check), as_json=False)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    if not sys.warnoptions:  # A library's warnings are not the user's to act on.
        warnings.simplefilter("ignore")
    # Starting and ending would otherwise take as long as a small test suite.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # httpx's own command line.
    try:
        try:
            app(prog_name="agent")
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
    except BrokenPipeError:
        os._exit(141)
    except SystemExit as end:
        if isinstance(end.code, int):
            os._exit(end.code)
        raise
