"""What the forge shows of a ticket: its one comment, its commit status and its issue."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from ratchet.redaction import redact
from ratchet.render.report import headline, summarise
from ratchet.text import clip, literal
from ratchet_dispatch.messages import check_comments
from ratchet_dispatch.messages.links import ARTIFACTS, Links
from ratchet_dispatch.tickets.ticket import Ticket

_LONGEST_SUMMARY = 58_000  # With the links, inside GitHub's 65,536 characters.
_STATES = {"accepted": "success", "error": "error"}


def marker(ticket: Ticket) -> str:
    """Ends the comment and the issue, so that each can be found if its id was lost."""
    return f"<!-- ratchet:{ticket.id} -->"


def comment(ticket: Ticket, links: Links) -> str:
    if ticket.check and ticket.check.report:
        parts = check_comments.comment_parts(ticket.check.report, ticket.pull.head)
    elif ticket.notice:
        parts = ["### Ratchet", ticket.notice]
    elif ticket.result is None:
        parts = [
            "### Ratchet: Queued",
            f"Working on {ticket.pull.head[:10]}. The result will replace this comment.",
        ]
    else:
        title, _, rest = _summary(ticket).partition("\n")
        decision = decision_in_words(ticket, literal) if ticket.outcome else ""
        parts = [title, decision and f"> {decision}", rest.strip(), *_ending(ticket, links)]
    return "\n\n".join(filter(None, (*parts, marker(ticket))))


def decision_in_words(ticket: Ticket, quoted: Callable[[str], str]) -> str:
    if ticket.decision is None:
        return ""
    by = quoted(ticket.decision.by)
    if ticket.outcome is None:
        return f"{by} has chosen to {'push' if ticket.decision.choice == 'push' else 'run a fix'}."
    detail = ticket.outcome.detail
    return {
        "pushed": f"Pushed as {detail[:10]}, approved by {by}.",
        "fixing": f"{by} asked for a fix, which gets its own result.",
        "rejected": f"Rejected by {by}. Nothing was pushed.",
        "stale": f"Stale: {detail} So the decision of {by} was not carried out. The patch is kept.",
        "failed": f"Approved by {by}, but the push failed: {quoted(redact(detail))}",
    }[ticket.outcome.state]


def status(ticket: Ticket) -> tuple[str, dict[str, str]]:
    """The commit, and what its status says."""
    commit, report = ticket.pull.head, ticket.report
    if ticket.check:
        state, text = check_comments.state_and_text(ticket.check.report)
    elif ticket.outcome and ticket.outcome.state == "pushed":
        commit, state, text = ticket.outcome.detail, "success", decision_in_words(ticket, str)
    elif report:
        state = _STATES.get(report.verdict, "failure")
        text = f"{headline(report)}. The comment has the details."
    else:
        state, text = "pending", "Queued."
    url = ticket.comment_url or ticket.pull.url
    return commit, {
        "context": check_comments.CONTEXT if ticket.check else "ratchet",
        "state": state,
        "description": clip(text, 140),
        "target_url": url,
    }


def issue(ticket: Ticket) -> dict[str, str]:
    where = f"The run on {ticket.pull.url} was not accepted."
    return {
        "title": f"Ratchet could not finish pull request {ticket.pull.number}",
        "body": f"{where}\n\n{_summary(ticket)}\n{marker(ticket)}",
    }


def _summary(ticket: Ticket) -> str:
    assert ticket.result
    whole = summarise(ticket.result.report, ticket.result.diff)
    if len(whole) > _LONGEST_SUMMARY:
        whole = clip(summarise(ticket.result.report, ""), _LONGEST_SUMMARY)
    return redact(whole)


def _ending(ticket: Ticket, links: Links) -> Iterator[str]:
    report = ticket.report
    assert report
    if ticket.holds_a_secret:
        yield f"The patch holds a secret, so it stays with the builder, as run `{ticket.run_id}`."
    elif report.artifacts_dir:
        files = " · ".join(f"[{name}]({links.to(ticket, name)})" for name in ARTIFACTS)
        until = datetime.fromtimestamp(links.expiry(ticket), UTC)
        yield f"Run `{ticket.run_id}` on {ticket.pull.head[:10]}: {files} (until {until:%Y-%m-%d})"
    if ticket.issue_url:
        yield f"This is tracked in {ticket.issue_url}."
    if ticket.pull.fork and report.changed_files and not ticket.holds_a_secret:
        yield "Ratchet does not push to a fork. Download `diffs.patch` and `git apply` it."
    if "push" in ticket.choices:
        yield _advice("push this patch", "agent:approve")
    elif report.verdict == "error":
        yield _advice("try again", "agent:run")
    elif report.verdict != "accepted" and ticket.choices:
        yield _advice("continue from this attempt", "agent:fix")


def _advice(aim: str, label: str) -> str:
    return f"To {aim}, add the label `{label}`. If it is there already, remove it first."
