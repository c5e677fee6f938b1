"""A hook's slow work, in a process of its own: measuring a baseline, and judging a turn."""

import asyncio
import os
import signal
import sys
from dataclasses import asdict
from pathlib import Path

from pydantic import JsonValue

from ratchet.concurrency import off_loop
from ratchet.contracts.jobs import Event, Job, JobRequest, Result
from ratchet.contracts.runs import RunResult
from ratchet.contracts.verifications import BaselineRequest, BaselineResult, VerificationRequest
from ratchet.errors import EnvironmentFault, failure_of
from ratchet.git.command import Git
from ratchet.git.patches import encode_patch, patch_between
from ratchet.service.client import JobClient
from ratchet.settings.load import checkout_config, load_settings
from ratchet_cli.hooks.goal import card_of
from ratchet_cli.hooks.rulings import for_a_turn, ruling_for
from ratchet_cli.hooks.turns import Turns, read, write
from ratchet_cli.host.experience import remember
from ratchet_cli.host.services import hosted_judge, one_command
from ratchet_cli.startup import tune_interpreter

_NO_MODEL: dict[str, JsonValue] = {"judge_model": "none"}
_POLL_SECONDS = 0.2


def measure(turns: Turns, base: str) -> None:
    """The judge keeps a checkout's last baseline, where the next verification finds it."""
    os.nice(5)
    request = BaselineRequest(
        repo=str(turns.root), base=base, card=card_of([], []), settings=_NO_MODEL, session="turn"
    )
    with turns.lock():
        if _is_wanted(turns, base):
            asyncio.run(_job(turns, "/v1/baselines", Job[BaselineResult], request, base))


def judge(turns: Turns, session: str, tree: str, agent: str) -> None:
    turn = turns.turn(session)
    assert turn
    patch = patch_between(git := Git(turns.root), turn.base, tree)
    changed = git.records("diff-tree", "-r", "--name-only", turn.base, tree)
    request = VerificationRequest(
        repo=str(turns.root),
        base=turn.base,
        card=(card := card_of(turn.prompts, changed)),
        slug=f"{agent}-turn",
        settings=_NO_MODEL,
        patch_base64=encode_patch(patch),
    )
    with turns.lock():  # It only waits for the baseline.
        pass
    result = asyncio.run(_job(turns, "/v1/verifications", Job[RunResult], request))
    if result is None or result.report.interrupted:
        raise EnvironmentFault("The judge was interrupted.")
    if result.report.verdict == "error":
        raise EnvironmentFault(" ".join(result.report.reasons))
    result = result.model_copy(update={"report": for_a_turn(result.report, card)})
    write(turns.ruling_file(turn, tree), asdict(ruling_for(result.report)))
    asyncio.run(remember(turns.root, card, result, agent, is_in_tree=True))


async def _job(
    turns: Turns, path: str, kind: type[Job[Result]], request: JobRequest, baseline: str = ""
) -> Result | None:
    """It is cancelled by a signal, and a `baseline` also once another is wanted."""
    ended = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, ended.set)

    async def cancel_when_due() -> None:
        while not ended.is_set() and (not baseline or await off_loop(_is_wanted, turns, baseline)):
            await asyncio.sleep(_POLL_SECONDS)
        await jobs.cancel(job_id)

    async def unseen(_: Event) -> None:
        pass

    async with hosted_judge(one_command(load_settings({}, checkout_config(turns.root)))) as service:
        jobs = JobClient(service, path, kind)
        job_id = await jobs.submit(request)
        watcher = asyncio.create_task(cancel_when_due())
        try:
            return (await jobs.follow(job_id, unseen)).result
        finally:
            watcher.cancel()


def _is_wanted(turns: Turns, base: str) -> bool:
    return base in (read(turns.file("wanted")) or ())


if __name__ == "__main__":
    tune_interpreter()
    try:
        (measure if sys.argv[1] == "measure" else judge)(Turns.at(Path.cwd()), *sys.argv[2:])
    except Exception as error:
        print(failure_of(error)[1], file=sys.stderr, flush=True)
    os._exit(0)  # Ending in good order takes as long as a small test suite.
