"""`agent bench`."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from ratchet.contracts.benches import (
    FROM_HISTORY,
    OWN_SUITES,
    BenchRequest,
    BenchResult,
    Comparison,
    Plan,
    Row,
    Suite,
)
from ratchet.contracts.jobs import Job
from ratchet.errors import InputError, did_you_mean
from ratchet.git.command import repository_root
from ratchet.settings.load import load_settings
from ratchet.settings.types import as_names
from ratchet.text import counted, printable
from ratchet.validation import validate
from ratchet_bench.app import prediction, scores, store
from ratchet_cli.host.services import hosted_builder, one_command
from ratchet_cli.terminal.bench_report import print_bench, print_comparison
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.follow import follow
from ratchet_cli.terminal.options import (
    Budget,
    Candidates,
    Json,
    Mantra,
    Repo,
    Sandbox,
    given,
    option,
)
from ratchet_cli.terminal.report import columns, print_json

_SUITES = get_args(Suite)
_SUITES_HELP = f"Any of {', '.join(_SUITES[:-1])} and {_SUITES[-1]}."
Side = Annotated[str, typer.Argument(help="NAME:MODEL if it has several.", metavar="NAME")]
bench = typer.Typer(invoke_without_command=True)


@bench.callback()
@command
def run(
    context: typer.Context,
    suites: Annotated[list[str] | None, option(_SUITES_HELP, "A,B", "--suite")] = None,
    models: Annotated[str | None, option("Each is run by itself.", "A,B")] = None,
    limit: Annotated[str | None, option("The most tasks of each suite.", "N")] = None,
    name: Annotated[str | None, option("Default: the date and time.", "NAME", "--name")] = None,
    resume: Annotated[str | None, option("Continue this bench.", "NAME")] = None,
    hidden: Annotated[
        Path | None, option("Unseen tests, in a folder for each card.", "DIR")
    ] = None,
    instances: Annotated[Path | None, option("SWE-bench's, as JSON Lines.", "FILE")] = None,
    commits: Annotated[str | None, option("The ones to make tasks of.", "REV,REV")] = None,
    seconds: Annotated[str | None, option("The most for one run.", "N")] = None,
    repo: Repo = Path(),
    budget: Budget = None,
    candidates: Candidates = None,
    mantra: Mantra = None,
    sandbox: Sandbox = None,
    as_json: Json = False,
) -> int | None:
    if context.invoked_subcommand:
        return None
    orders = given(suites=suites, models=models, limit=limit, hidden=hidden, instances=instances)
    orders |= given(commits=commits and as_names(commits))
    flags = given(budget=budget, candidates=candidates, mantra=mantra)
    flags |= given(sandbox=sandbox, run_seconds=seconds)
    settings = load_settings(flags)
    if resume is not None and (orders or flags or name):
        raise InputError("--resume continues a bench as it was planned, and takes no other flag.")
    if resume is None and not orders.get("suites") and (orders or flags or not store.baseline()):
        raise InputError(f"Choose --suite from {', '.join(_SUITES)}.")
    plan = _plan(repo, orders, flags) if orders else None
    if name and not plan and (baseline := store.baseline()):
        plan = baseline.plan
    asked = validate(BenchRequest, {"name": name or resume, "plan": plan}, _flag, "flag")
    hosted = hosted_builder(one_command(settings), True, settings.learning, chores=True)
    result = asyncio.run(follow(hosted, "/v1/benches", Job[BenchResult], asked))
    if result is None:
        raise KeyboardInterrupt
    return print_bench(result, as_json, with_rows=False)


def _flag(key: str) -> str:
    return f"--{key}"


def _plan(repo: Path, orders: Mapping[str, Any], settings: Mapping[str, Any]) -> Plan:
    suites = [name.lower() for names in orders["suites"] for name in as_names(names)]
    for suite in (suite for suite in suites if suite not in _SUITES):
        hint = did_you_mean(suite, _SUITES) or f" Known: {', '.join(_SUITES)}."
        raise InputError(f'Unknown suite "{suite}".{hint}')
    if ("swe-bench" in suites) != ("instances" in orders):
        raise InputError("--suite swe-bench and --instances go together.")
    if "hidden" in orders and "cards" not in suites:
        raise InputError("--hidden goes with --suite cards.")
    fields = {k: str(v.absolute()) if isinstance(v, Path) else v for k, v in orders.items()}
    fields |= {"suites": suites, "models": as_names(orders.get("models", ())), "settings": settings}
    if FROM_HISTORY.intersection(suites):
        fields["repo"] = str(repo.absolute())
    if OWN_SUITES.intersection(suites):
        fields["repo"] = str(repository_root(repo))
    return validate(Plan, fields, _flag, "flag")


@bench.command()
@command
def show(
    name: Annotated[str | None, typer.Argument(help="Default: list them.")] = None,
    as_json: Json = False,
) -> int:
    """Print a bench's tasks and scores."""
    if not name:
        return _listing(as_json)
    return print_bench(scores.result_of(store.load(name), store.baseline()), as_json, True)


def _listing(as_json: bool) -> int:
    benches = list(map(store.load, store.names()))
    if as_json:
        print_json({"benches": [b.model_dump(mode="json", exclude={"rows"}) for b in benches]})
        return 0
    rows = [
        (b.name, ", ".join(b.plan.suites), ", ".join(b.plan.models), str(len(b.rows)))
        for b in benches
    ]
    table = "\n".join(columns([("bench", "suites", "models", "runs"), *rows]))
    print(printable(table) if rows else "There is no bench yet. Try: agent bench --suite tricks")
    return 0


@bench.command()
@command
def compare(first: Side, second: Side, as_json: Json = False) -> int:
    """Compare two benches or models on the tasks that both have, with intervals."""
    others = {row.key[:2]: row for row in _rows(second)}
    pairs = [(row, others[row.key[:2]]) for row in _rows(first) if row.key[:2] in others]
    if len(pairs) < 2:
        raise InputError(f"{first} and {second} share {counted(len(pairs), 'task')}. It takes two.")
    found = scores.differences(pairs)
    whole = Comparison(first=first, second=second, tasks=len(pairs), differences=found)
    print_comparison(whole, as_json)
    return 0


@bench.command("baseline")
@command
def set_baseline(
    name: Annotated[str, typer.Argument(help="A finished bench.")],
    tolerance: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many tasks fewer is no regression.")
    ] = 0,
) -> int:
    """Hold later benches to this one, and make its tasks the nightly canaries."""
    found = store.load(name)
    if not found.is_finished:
        raise InputError(f'"{name}" is not finished. Continue with: agent bench --resume {name}')
    if not (graded := sum(row.solved is not None for row in found.rows)):
        raise InputError(f'"{name}" has no graded run, so nothing could fall below it.')
    store.set_baseline(found.model_copy(update={"tolerance": tolerance}))
    print(f"The baseline is now {name}, with {counted(graded, 'graded run')}.")
    return 0


@bench.command()
@command
def export(name: Side) -> int:
    """Print the patches as SWE-bench predictions."""
    for row in _rows(name):
        print(prediction(row, store.patch_file(name.partition(":")[0], row).read_bytes()))
    return 0


def _rows(side: str) -> list[Row]:
    """One model's, less those that did not run."""
    name, _, model = side.partition(":")
    found = store.load(name)
    models = found.plan.models
    if (model := model or (models[0] if len(models) == 1 else "")) not in models:
        raise InputError(f"Choose from {', '.join(f'{name}:{known}' for known in models)}.")
    return [row for row in found.rows if row.model == model and row.verdict != "error"]
