"""The flags of the commands that go beyond one patch."""

from pathlib import Path
from typing import Annotated

import typer

from ratchet_cli.terminal.exits import finish
from ratchet_cli.terminal.options import (
    Budget,
    Candidates,
    DryRun,
    Json,
    Models,
    Repo,
    Sandbox,
    option,
)

Slugs = list[str] | None


def threads(
    cards: Annotated[
        Slugs, typer.Argument(help="Cards to build, besides those set off.", metavar="[SLUG]...")
    ] = None,
    since: Annotated[
        str | None, option("Where the change that sets cards off begins.", "REV")
    ] = None,
    drop: Annotated[Slugs, option("Leave a thread out, from now on.", "SLUG")] = None,
    redo: Annotated[Slugs, option("Write a thread anew, or bring it back.", "SLUG")] = None,
    show: Annotated[str | None, option("Only print a thread's run and patch.", "SLUG")] = None,
    dry_run: Annotated[bool, option("Only show the graph.", None, "--dry-run")] = False,
    repo: Repo = Path(),
    models: Models = None,
    budget: Budget = None,
    sandbox: Sandbox = None,
    as_json: Json = False,
) -> None:
    """Build a branch for each card that a change sets off, and combine them."""
    from ratchet_cli.commands import upkeep as chores

    if show is not None:
        finish(lambda: chores.show_thread(repo, show, as_json), as_json)
    flags = {"models": models, "budget": budget, "sandbox": sandbox}
    orders = {"cards": cards or (), "since": since, "drop": drop or (), "redo": redo or ()}
    finish(lambda: chores.threads(repo, flags, as_json, dry_run=dry_run, **orders), as_json)


def rebase(
    slug: Annotated[str, typer.Argument(help="The card whose patch to carry to HEAD.")],
    repo: Repo = Path(),
    models: Models = None,
    budget: Budget = None,
    sandbox: Sandbox = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Carry a finished patch to HEAD, resolve its conflicts, and prove it again."""
    from ratchet_cli.commands import run as running

    flags = {"models": models, "budget": budget, "sandbox": sandbox}
    finish(lambda: running.rebase(running.Order(repo, flags, dry_run, as_json), slug), as_json)


def optimize(
    repo: Repo = Path(),
    models: Models = None,
    budget: Budget = None,
    candidates: Candidates = None,
    sandbox: Sandbox = None,
    as_json: Json = False,
) -> None:
    """Try recent low scorers again, carefully, and offer what is better."""
    from ratchet_cli.commands import upkeep as chores

    flags = {"models": models, "budget": budget, "candidates": candidates, "sandbox": sandbox}
    finish(lambda: chores.optimize(repo, flags, as_json), as_json)


def observe(repo: Repo = Path(), sandbox: Sandbox = None, as_json: Json = False) -> None:
    """Check that the patches merged into this branch still hold."""
    from ratchet_cli.commands import upkeep as chores

    finish(lambda: chores.observe(repo, {"sandbox": sandbox}, as_json), as_json)
