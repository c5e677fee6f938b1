"""`agent threads`, `optimize` and `observe`."""

import asyncio
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from ratchet.cards import slug_for
from ratchet.contracts import Contract, chores
from ratchet.contracts.jobs import Job, JobRequest, Result
from ratchet.errors import InputError, did_you_mean
from ratchet.git.command import repository_root
from ratchet.render import upkeep
from ratchet.settings.load import checkout_config, load_settings
from ratchet.text import printable
from ratchet_cli.host.services import hosted_builder, one_command
from ratchet_cli.terminal import exits
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.follow import follow
from ratchet_cli.terminal.options import (
    Budget,
    Candidates,
    Json,
    Models,
    Repo,
    Sandbox,
    given,
    option,
)
from ratchet_cli.terminal.report import print_json, print_summary
from ratchet_workspace.artifacts.read import PastRun

Slugs = list[str] | None
_NO_THREADS = "No card is set off. Give a card `watches` or `dependsOn`, name one, or pass --since."


@command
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
) -> int:
    if show is not None:
        return _show_thread(repo, show, as_json)
    flags = given(models=models, budget=budget, sandbox=sandbox)
    orders = given(cards=cards, since=since, drop=drop, redo=redo, dry_run=dry_run)
    found = _do("threads", chores.ThreadsRequest, Job[chores.Threads], repo, flags, **orders)
    _print(found, upkeep.of_threads(found) if found.threads else [_NO_THREADS], as_json)
    return 0 if found.is_whole else exits.NOT_ACCEPTED


def _show_thread(repo: Path, name: str, as_json: bool) -> int:
    found = _do("threads", chores.ThreadsRequest, Job[chores.Threads], repo, {}, dry_run=True)
    by_name = {"combined": found.combined} | {thread.slug: thread for thread in found.threads}
    if (thread := by_name.get(slug_for(name))) is None:
        raise InputError(f'{found.branch} has no thread "{name}".{did_you_mean(name, by_name)}')
    run = PastRun(Path(thread.artifacts_dir)) if thread.artifacts_dir else None
    if not (run and (report := run.report)):
        raise InputError(f'The thread "{name}" is {thread.state}, and has no run to show.')
    report = report.model_copy(update={"branch": thread.branch})
    if as_json:
        print_json(report.model_dump(mode="json"))
    else:
        print_summary(report, run.patch.decode(errors="replace"))
    return 0


@command
def optimize(
    repo: Repo = Path(),
    models: Models = None,
    budget: Budget = None,
    candidates: Candidates = None,
    sandbox: Sandbox = None,
    as_json: Json = False,
) -> int:
    flags = given(models=models, budget=budget, candidates=candidates, sandbox=sandbox)
    done = _do("optimizations", chores.OptimizeRequest, Job[chores.Optimization], repo, flags)
    reports = [retry.result.report for retry in done.retries]
    offers = [f"Take the better patch with: agent apply {r.slug}" for r in reports if r.replaces]
    _print(done, [*upkeep.of_optimization(done), *offers], as_json)
    return max((exits.BY_FAULT[report.fault] for report in reports if report.fault), default=0)


@command
def observe(repo: Repo = Path(), sandbox: Sandbox = None, as_json: Json = False) -> int:
    flags = given(sandbox=sandbox)
    seen = _do("observations", chores.BranchRequest, Job[chores.Observation], repo, flags)
    offers = [
        f"Take it out with: agent apply {report.slug}"
        if report.verdict == "accepted"
        else f"The revert is in {report.artifacts_dir}/diffs.patch."
        for report in (patch.revert.report for patch in seen.patches if patch.revert)
        if report.changed_files
    ]
    _print(seen, [*upkeep.of_observation(seen), *offers], as_json)
    return exits.NOT_ACCEPTED if any(patch.state == "regressed" for patch in seen.patches) else 0


def _do(
    name: str,
    request_type: type[JobRequest],
    job_type: type[Job[Result]],
    repo: Path,
    flags: Mapping[str, str],
    **fields: Any,
) -> Result:
    root = repository_root(repo)
    settings = load_settings(flags, checkout_config(root))
    request = request_type.model_validate({"repo": str(root), "settings": flags, **fields})
    hosted = hosted_builder(one_command(settings), True, settings.learning, chores=True)
    if result := asyncio.run(follow(hosted, f"/v1/{name}", job_type, request)):
        return result
    print("Interrupted. What was finished is kept.", file=sys.stderr)
    raise KeyboardInterrupt


def _print(result: Contract, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        print(printable("\n".join(lines)))
