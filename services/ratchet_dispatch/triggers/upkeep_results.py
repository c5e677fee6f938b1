"""What the team hears of a finished chore. A callback that comes twice is news only once."""

from collections.abc import Iterable

from ratchet.contracts.benches import BenchResult
from ratchet.contracts.chores import (
    RECENT_DAYS,
    Observation,
    Optimization,
    Retry,
    Sighting,
    Threads,
)
from ratchet.contracts.jobs import Failure, Job
from ratchet.contracts.practice import PracticeResult
from ratchet.contracts.runs import RunResult
from ratchet.redaction import redact
from ratchet.render import bench as bench_summary
from ratchet.render import upkeep as chore_summary
from ratchet.render.practice import of_session
from ratchet.render.report import summarise
from ratchet.text import clip, counted, fenced
from ratchet_dispatch.messages.alerts import announcement
from ratchet_dispatch.outbound.calls import Call
from ratchet_dispatch.outbound.forge import Forge
from ratchet_dispatch.tickets.ticket import Ticket
from ratchet_dispatch.triggers.upkeep import Errands, is_open
from ratchet_dispatch.workflow.leases import Leases

_LONGEST_ISSUE = 58_000


async def of_threads(job: Job[Threads], leases: Leases) -> Errands:
    repository, _, commit = (job.reference or "").partition(" ")
    found, title = job.result, f"Ratchet's threads in {repository}"
    if (found and not found.threads) or not await leases.ledger.claim(f"threads {job.id}"):
        return Errands()
    state, text, lines = "error", _trouble(job.error), [_trouble(job.error)]
    if found:
        commit, combined = found.head, found.combined and found.combined.branch
        stuck = [t.slug for t in found.threads if t.state == "failed"] or ["the combined branch"]
        state, text = "success", f"{counted(len(found.threads), 'thread')}, and nothing to merge."
        if not found.is_whole:
            state, text = "failure", f"Not accepted: {', '.join(stuck)}."
        elif combined:
            text = f"Verified, and ready to merge: {combined}"
        is_new = any(thread.is_recomputed and thread.state != "met" for thread in found.threads)
        lines = list(chore_summary.of_threads(found)) if is_new else []
    status = Forge(leases.settings, repository).create(
        f"statuses/{commit}", context="ratchet/threads", state=state, description=clip(text, 140)
    )
    return _errands(status, announcement("\n".join(lines), leases.settings, title))


async def of_optimization(job: Job[Optimization], leases: Leases, now: float) -> Errands:
    done = job.result
    if not await leases.ledger.claim(f"optimization {job.id}"):
        return Errands()
    reports = [retry.result.report for retry in done.retries] if done else []
    for retry in done.retries if done else ():
        await _offer(retry, leases, now)
    lines: Iterable[str] = chore_summary.of_optimization(done) if done else [_trouble(job.error)]
    is_news = not done or any(report.replaces or report.fault for report in reports)
    return _errands(announcement("\n".join(lines) * is_news, leases.settings, "Ratchet's retries"))


async def of_observation(job: Job[Observation], leases: Leases) -> Errands:
    repository, seen = (job.reference or "").partition(" ")[0], job.result
    lines, issues = list[str](), list[Call]()
    if seen is None and await leases.ledger.claim(f"observation {job.id}"):
        lines.append(_trouble(job.error))
    for patch in seen.patches if seen else ():
        if patch.state != "held" and await leases.ledger.claim(f"{patch.state} {patch.run_id}"):
            lines += chore_summary.of_sighting(patch)
            if seen and patch.state == "regressed":
                issues.append(
                    Forge(leases.settings, repository).create("issues", **_issue(patch, seen))
                )
    title = f"Ratchet's observer in {repository}"
    return _errands(*issues, announcement("\n".join(lines), leases.settings, title))


async def of_canaries(job: Job[BenchResult], leases: Leases) -> Errands:
    if not await leases.ledger.claim(f"canaries {job.id}"):
        return Errands()
    lines = list(bench_summary.troubles(job.result)) if job.result else [_trouble(job.error)]
    if job.result and job.result.regressions:
        lines.append(f"See each task with: agent bench show {job.result.name}")
    return _errands(announcement("\n".join(lines), leases.settings, "Ratchet's canaries"))


async def of_practice(job: Job[PracticeResult], leases: Leases) -> Errands:
    if not await leases.ledger.claim(f"practice {job.id}"):
        return Errands()
    lines = [_trouble(job.error)]
    if job.result:
        lines = [of_session(session) for session in job.result.sessions if session.error]
    return _errands(announcement("\n".join(lines), leases.settings, "Ratchet's practice"))


async def _offer(retry: Retry, leases: Leases, now: float) -> None:
    """A better patch becomes a result like any other, with its own comment and approval."""
    report = retry.result.report
    for old in await leases.ledger.started_since(now - 2 * RECENT_DAYS * 86_400):
        if old.run_id == report.replaces and report.run_id and report.replaces and is_open(old):
            ticket = Ticket.blank(old.pull, now).but(run=old.run, builder=old.builder)
            job = Job[RunResult](id=report.run_id, state="done", result=retry.result)
            await leases.follow_up(ticket, ticket.finished(job, now), now)


def _issue(patch: Sighting, seen: Observation) -> dict[str, str]:
    parts = [f"Seen at {seen.head}.", fenced("\n".join(chore_summary.of_sighting(patch)))]
    if revert := patch.revert:
        is_leak = any(reason.startswith("Security:") for reason in patch.reasons)
        if is_leak:  # The revert would show the secret or the flaw, and an issue can be public.
            parts.append(f"The revert stays with the builder, as run `{revert.report.run_id}`.")
        else:
            parts.append("Nothing was pushed. To take the patch out, `git apply` this revert.")
            parts.append(summarise(revert.report, revert.diff))
    body = clip(redact("\n\n".join(parts)), _LONGEST_ISSUE)
    return {"title": f"Ratchet's patch for {patch.slug} has regressed", "body": body}


def _trouble(error: Failure | None) -> str:
    return error.message if error else "It was cancelled."


def _errands(*calls: Call | None) -> Errands:
    return Errands(calls=tuple(filter(None, calls)))
