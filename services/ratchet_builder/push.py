"""Pushes an approved patch onto the commit that it was approved for, or not at all."""

import hashlib
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.pushes import RUN_TRAILER, PushRequest, PushResult, may_be_pushed
from ratchet.contracts.runs import Remote
from ratchet.errors import EnvironmentFault, InputError
from ratchet.git.command import Git, GitError
from ratchet.git.patches import RATCHET
from ratchet.git.remotes import CANNOT_PUSH, fetch
from ratchet.service.job_store import JobStore
from ratchet.service.progress import Progress
from ratchet_workspace.artifacts.jobs import finished_run
from ratchet_workspace.branch import commit_patch, message_for
from ratchet_workspace.scratch import scratch_folder


async def push(request: PushRequest, progress: Progress, runs: JobStore) -> PushResult:
    run = await finished_run(runs, request.run_id)
    if run is None or (remote := run.request.remote) is None:
        raise InputError(f'This builder has no finished pull request run "{request.run_id}".')
    if remote.fork:
        raise InputError("The pull request comes from a fork, and Ratchet does not push to forks.")
    if run.request.reviews:
        raise InputError("That run reviewed the pull request, and has no patch of its own.")
    if not may_be_pushed(run.report):
        raise InputError(
            f"The run ended as {run.report.verdict}, with no patch that may be pushed."
        )
    patch_file, card_file = run.artifact("diffs.patch"), run.artifact("card.json")
    if patch_file is None or card_file is None:
        raise EnvironmentFault(f"The run's files are gone from {run.report.artifacts_dir}.")
    patch, card = patch_file.read_bytes(), Card.model_validate_json(card_file.read_bytes())
    if (request.head, request.patch_sha256) != (remote.commit, hashlib.sha256(patch).hexdigest()):
        raise InputError("The approval is for another commit or patch than this run's.")
    progress.cancellable = False
    credit = "Requested-by" if request.is_new else "Approved-by"
    # A patch that was carried to this commit keeps what its author said of it.
    written = await finished_run(runs, run.report.rebases or "") or run
    trailers = {RUN_TRAILER: request.run_id, credit: request.approver}
    message = message_for(card, trailers, written.report.commit_message)
    async with scratch_folder(progress.job_id) as folder:
        commit = await off_loop(_push, request, remote, patch, message, folder / "fetched")
    return PushResult(commit=commit)


def _push(
    request: PushRequest, remote: Remote, patch: bytes, message: str, repo: Path
) -> str | None:
    url, ref = remote.url, f"refs/heads/{request.branch}"
    if not Git(repo.parent).succeeds("check-ref-format", ref):
        raise InputError(f'"{request.branch}" is not a branch name.')
    fetched = fetch(url, {"tip": remote.ref if request.is_new else ref}, repo)
    if not fetched.succeeds("merge-base", "--is-ancestor", request.head, "tip"):
        return None
    # With fixed dates, a job that resumes makes the same commit and can see that it has landed.
    date = f"{request.approved_at} +0000"
    git = Git(repo, {**fetched.env, **RATCHET, "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date})
    commit = commit_patch(git, request.head, patch, message)
    if git.succeeds("merge-base", "--is-ancestor", commit, "tip"):
        return commit
    # The commit's parent is the lease, so this is a fast-forward. A plain push would also
    # succeed on a branch that was reset to an older commit, and bring back what was dropped.
    lease = "" if request.is_new else request.head
    try:
        git.raw("push", f"--force-with-lease={ref}:{lease}", "--", url, f"{commit}:{ref}")
    except GitError as error:
        if "(stale info)" in str(error):
            return None
        raise EnvironmentFault(f"Cannot push. {CANNOT_PUSH} {error}") from error
    return commit
