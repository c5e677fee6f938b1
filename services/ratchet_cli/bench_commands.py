"""The flags of `agent bench` and its subcommands. Each imports its own code late."""

from pathlib import Path
from typing import Annotated

import typer

from ratchet_cli.terminal.exits import finish
from ratchet_cli.terminal.options import Budget, Candidates, Json, Mantra, Repo, Sandbox, option

bench = typer.Typer(invoke_without_command=True)
_SUITES = "Any of real-bugs, humaneval, tricks, seeded, cards and swe-bench."
Side = Annotated[str, typer.Argument(help="NAME:MODEL if it has several.", metavar="NAME")]


@bench.callback()
def run(
    context: typer.Context,
    suites: Annotated[list[str] | None, option(_SUITES, "A,B", "--suite")] = None,
    models: Annotated[str | None, option("Each is run by itself.", "A,B")] = None,
    limit: Annotated[str | None, option("The most tasks of each suite.", "N")] = None,
    name: Annotated[str | None, option("Default: the date and time.", "NAME", "--name")] = None,
    resume: Annotated[str | None, option("Continue this bench.", "NAME")] = None,
    hidden: Annotated[
        Path | None, option("Unseen tests, in a folder for each card.", "DIR")
    ] = None,
    instances: Annotated[Path | None, option("SWE-bench's, as JSON Lines.", "FILE")] = None,
    seconds: Annotated[str | None, option("The most for one run.", "N")] = None,
    repo: Repo = Path(),
    budget: Budget = None,
    candidates: Candidates = None,
    mantra: Mantra = None,
    sandbox: Sandbox = None,
    as_json: Json = False,
) -> None:
    """Measure models on suites of tasks. With no suite, run the baseline's tasks again."""
    if context.invoked_subcommand is None:
        from ratchet_cli.commands import bench as benching

        plan = {"suites": suites, "models": models, "limit": limit}
        paths = {"hidden": hidden, "instances": instances}
        flags = {"budget": budget, "candidates": candidates, "mantra": mantra}
        flags |= {"sandbox": sandbox, "run_seconds": seconds}
        finish(lambda: benching.run(repo, name, resume, plan | paths, flags, as_json), as_json)


@bench.command()
def show(
    name: Annotated[str | None, typer.Argument(help="Default: list them.")] = None,
    as_json: Json = False,
) -> None:
    """Print a bench's tasks and scores."""
    from ratchet_cli.commands import bench as benching

    finish(lambda: benching.show(name, as_json) if name else benching.listing(as_json), as_json)


@bench.command()
def compare(first: Side, second: Side, as_json: Json = False) -> None:
    """Compare two benches or models on the tasks that both have, with intervals."""
    from ratchet_cli.commands import bench as benching

    finish(lambda: benching.compare(first, second, as_json), as_json)


@bench.command()
def baseline(
    name: Annotated[str, typer.Argument(help="A finished bench.")],
    tolerance: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many tasks fewer is no regression.")
    ] = 0,
) -> None:
    """Hold later benches to this one, and make its tasks the nightly canaries."""
    from ratchet_cli.commands import bench as benching

    finish(lambda: benching.set_baseline(name, tolerance), as_json=False)


@bench.command()
def export(name: Side) -> None:
    """Print the patches as SWE-bench predictions."""
    from ratchet_cli.commands import bench as benching

    finish(lambda: benching.export(name), as_json=False)
