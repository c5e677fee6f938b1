"""`agent threads`, `optimize` and `observe`."""

import asyncio
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ratchet.cards import slug_for
from ratchet.contracts import Contract, chores
from ratchet.contracts.jobs import Job, JobRequest, Result
from ratchet.errors import InputError, did_you_mean
from ratchet.git.command import repository_root
from ratchet.render import upkeep as chore_summary
from ratchet.settings.load import checkout_config, load_settings
from ratchet.text import printable
from ratchet_cli.host.services import hosted_builder, one_command
from ratchet_cli.terminal import exits
from ratchet_cli.terminal.follow import follow
from ratchet_cli.terminal.report import print_json, print_summary
from ratchet_workspace.artifacts.read import PastRun

Flags = Mapping[str, str | None]
_NO_THREADS = "No card is set off. Give a card `watches` or `dependsOn`, name one, or pass --since."


def threads(repo: Path, flags: Flags, as_json: bool, **orders: Any) -> int:
    found = _do("threads", chores.ThreadsRequest, Job[chores.Threads], repo, flags, **orders)
    _print(found, chore_summary.of_threads(found) if found.threads else [_NO_THREADS], as_json)
    return 0 if found.is_whole else exits.NOT_ACCEPTED


def show_thread(repo: Path, name: str, as_json: bool) -> int:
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


def optimize(repo: Path, flags: Flags, as_json: bool) -> int:
    done = _do("optimizations", chores.OptimizeRequest, Job[chores.Optimization], repo, flags)
    reports = [retry.result.report for retry in done.retries]
    offers = [f"Take the better patch with: agent apply {r.slug}" for r in reports if r.replaces]
    _print(done, [*chore_summary.of_optimization(done), *offers], as_json)
    return max((exits.BY_FAULT[report.fault] for report in reports if report.fault), default=0)


def observe(repo: Path, flags: Flags, as_json: bool) -> int:
    seen = _do("observations", chores.BranchRequest, Job[chores.Observation], repo, flags)
    offers = [
        f"Take it out with: agent apply {report.slug}"
        if report.verdict == "accepted"
        else f"The revert is in {report.artifacts_dir}/diffs.patch."
        for report in (patch.revert.report for patch in seen.patches if patch.revert)
        if report.changed_files
    ]
    _print(seen, [*chore_summary.of_observation(seen), *offers], as_json)
    return exits.NOT_ACCEPTED if any(patch.state == "regressed" for patch in seen.patches) else 0


def _do(
    name: str,
    request_type: type[JobRequest],
    job_type: type[Job[Result]],
    repo: Path,
    flags: Flags,
    **fields: Any,
) -> Result:
    root, given = repository_root(repo), {k: v for k, v in flags.items() if v is not None}
    settings = load_settings(given, checkout_config(root))
    request = request_type.model_validate({"repo": str(root), "settings": given, **fields})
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
