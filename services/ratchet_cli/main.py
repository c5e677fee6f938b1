"""A table from each command to its module, which is loaded only when that command is used."""

import os
import pkgutil
import sys
from collections import UserDict
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ratchet_cli.startup import tune_interpreter

_COMMANDS = {
    "run": ("commands.run:run", "Write a patch for a card, and prove it."),
    "fix": ("commands.run:fix", "Continue the last run, or follow it up with more to do."),
    "verify": ("commands.verify:verify", "Judge uncommitted work, a branch, a commit or a patch."),
    "apply": ("commands.apply:apply", "Merge an accepted patch into the working tree."),
    "ask": ("commands.ask:ask", "Answer a question about the code, with citations."),
    "check": ("commands.check:check", "Run the security gate on the commits since a base."),
    "brief": ("commands.brief:brief", "Print what Ratchet knows of the repository's conventions."),
    "threads": (
        "commands.upkeep:threads",
        "Build a branch for each card that a change sets off, and combine them.",
    ),
    "rebase": (
        "commands.run:rebase",
        "Carry a finished patch to HEAD, resolve its conflicts, and prove it again.",
    ),
    "optimize": (
        "commands.upkeep:optimize",
        "Try recent low scorers again, carefully, and offer what is better.",
    ),
    "observe": (
        "commands.upkeep:observe",
        "Check that the patches merged into this branch still hold.",
    ),
    "teach": ("commands.teach:teach", "Store a rule for later prompts."),
    "stats": (
        "commands.stats:stats",
        "Show the pass rate, cost and mistakes by author, model and repository.",
    ),
    "replay": ("commands.replay:replay", "Repeat a run with no model, and report any difference."),
    "connect": ("commands.connect:connect", "Have Ratchet judge each turn of a coding agent."),
    "mcp": ("mcp_server:serve", "Serve an IDE's agent, on standard input and output."),
    "init": ("commands.init:init", "Add a settings file and an example card to a repository."),
    "hook": ("commands.hook:after_commit", "What the hook of `agent init --hook` runs."),
    "doctor": (
        "commands.doctor:doctor",
        "Check the sandbox, the models and the repository's tools.",
    ),
    "setup": (
        "commands.setup:setup",
        "Set up pull requests: settings, labels, webhooks and workflows. Then try it all.",
    ),
    "up": ("commands.up:up", "Start the services, for n8n."),
    "workflows": (
        "commands.workflows:workflows",
        "Import and publish the n8n workflows, and check that they answer.",
    ),
    "rules": ("commands.teach:rules", "List, edit, remove or export rules."),
    "learn": ("commands.learn:learn", "Train and try a model, and draft rules."),
    "bench": (
        "commands.bench:bench",
        "Measure models on suites of tasks. With no suite, run the baseline's tasks again.",
    ),
}
_HIDDEN = ("hook",)


class _Commands(UserDict[str, Any]):
    def __getitem__(self, name: str) -> Any:
        place, summary = _COMMANDS[name]
        found, parent = (
            pkgutil.resolve_name(f"ratchet_cli.{place}"),
            typer.Typer(rich_markup_mode=None),
        )
        if isinstance(found, typer.Typer):
            parent.add_typer(found, name=name, help=summary)
        else:
            parent.command(name, help=summary, hidden=name in _HIDDEN)(found)
        return typer.main.get_group(parent).commands[name]


class _Group(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = _Commands(_COMMANDS)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """From the table alone, so that --help is instant."""
        with formatter.section("Commands"):
            formatter.write_dl(
                [(n, text) for n, (_, text) in _COMMANDS.items() if n not in _HIDDEN]
            )


app = typer.Typer(
    help="Ratchet turns a Design Card into a patch that your repository's own tools have passed.",
    cls=_Group,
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


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    tune_interpreter()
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
