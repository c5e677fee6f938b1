"""The commands for rules and learning. Each imports its own code late."""

from pathlib import Path
from typing import Annotated

import typer

from ratchet_cli.terminal.exits import finish
from ratchet_cli.terminal.options import Json, Repo, option

rules = typer.Typer(help="List, edit or remove rules.", invoke_without_command=True)
learn = typer.Typer(help="Train and try a model, and draft rules.", invoke_without_command=True)

RuleId = Annotated[int, typer.Argument(help="As `agent rules` lists it.", metavar="ID")]
Words = Annotated[list[str] | None, typer.Argument(help="One or two sentences.", metavar="RULE")]


def teach(
    words: Words = None,
    scope: Annotated[
        str | None, option("Whose runs get it. Default: project.", "file|project|user|org|global")
    ] = None,
    path: Annotated[str | None, option("The files, for the scope file.", "GLOB")] = None,
    corrected: Annotated[
        str | None, option("Learn a rule from your edits to this card's patch.", "SLUG", "--from")
    ] = None,
    model: Annotated[str | None, option("Drafts the rules, with --from.", "M")] = None,
    repo: Repo = Path(),
    as_json: Json = False,
) -> None:
    """Store a rule for later prompts."""

    def command() -> int:
        from ratchet.errors import InputError
        from ratchet_cli.commands import teach as teaching

        if corrected is None:
            return teaching.teach(repo, " ".join(words or ()), scope, path, as_json)
        if words or scope or path:
            raise InputError("--from drafts a rule for the project, so it takes no rule or scope.")
        from ratchet_cli.workflows import learning as refreshing

        return refreshing.teach_from(repo, corrected, model, as_json)

    finish(command, as_json)


def stats(
    days: Annotated[
        int, typer.Option(min=1, max=36_500, metavar="N", help="How far back to look.")
    ] = 30,
    as_json: Json = False,
) -> None:
    """Show the pass rate, cost and time by model and repository."""
    from ratchet_cli.commands import stats as counting

    finish(lambda: counting.stats(days, as_json), as_json)


@rules.callback()
def list_rules(context: typer.Context, as_json: Json = False) -> None:
    from ratchet_cli.commands import teach as teaching

    if context.invoked_subcommand is None:
        finish(lambda: teaching.list_rules(as_json), as_json)


@rules.command()
def edit(rule_id: RuleId, words: Words = None, as_json: Json = False) -> None:
    """Change a rule's words."""
    from ratchet_cli.commands import teach as teaching

    finish(lambda: teaching.edit_rule(rule_id, " ".join(words or ()), as_json), as_json)


@rules.command()
def remove(rule_id: RuleId, as_json: Json = False) -> None:
    """Remove a rule."""
    from ratchet_cli.commands import teach as teaching

    finish(lambda: teaching.remove_rule(rule_id, as_json), as_json)


@learn.callback()
def refresh(context: typer.Context, as_json: Json = False) -> None:
    if context.invoked_subcommand is None:
        from ratchet_cli.workflows import learning as refreshing

        finish(lambda: refreshing.learn(as_json), as_json)


@learn.command()
def models(as_json: Json = False) -> None:
    """List the learned models, with their trials' figures."""
    from ratchet_cli.commands import learn as keeping

    finish(lambda: keeping.models(as_json), as_json)


@learn.command()
def rollback(as_json: Json = False) -> None:
    """Undo the latest promotion."""
    from ratchet_cli.commands import learn as keeping

    finish(lambda: keeping.roll_back(as_json), as_json)


@learn.command()
def gaps(as_json: Json = False) -> None:
    """List the frequent errors that no remembered fix covers."""
    from ratchet_cli.commands import learn as keeping

    finish(lambda: keeping.gaps(as_json), as_json)


@learn.command()
def export(
    pairs: Annotated[bool, option("Only winner and loser pairs.", None, "--pairs")] = False,
) -> None:
    """Print all runs and rules as JSON Lines."""
    from ratchet_cli.commands import learn as keeping

    finish(lambda: keeping.export(pairs), as_json=False)


@learn.command("import")
def take_in(
    file: Annotated[str, typer.Argument(help="An export, or - for standard input.")],
    as_json: Json = False,
) -> None:
    """Add an export's runs and rules, less those that are there."""
    from ratchet_cli.commands import learn as keeping

    finish(lambda: keeping.take_in(file, as_json), as_json)


@learn.command()
def forget(repo: Repo = Path(), as_json: Json = False) -> None:
    """Delete a repository's runs, fixes and rules."""
    from ratchet_cli.commands import learn as keeping

    finish(lambda: keeping.forget(repo, as_json), as_json)
