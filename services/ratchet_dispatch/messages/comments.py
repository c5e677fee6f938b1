"""What the forge shows of a run: its one comment, its issue, and the pull request that it opens."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from ratchet.redaction import redact
from ratchet.render.report import summarise
from ratchet.text import clip, literal
from ratchet_dispatch.messages import check_comments
from ratchet_dispatch.messages.links import ARTIFACTS, Links
from ratchet_dispatch.outbound.orders import MARKER
from ratchet_dispatch.tickets.ticket import Ticket

_LONGEST_SUMMARY = 58_000  # With the links, inside GitHub's 65,536 characters.
_WILL_FOLLOW = "The result will replace this comment."


def marker(ticket: Ticket) -> str:
    """Ends all that is posted, so that each can be found if its id was lost."""
    return f"{MARKER}{ticket.id} -->"


def comment(ticket: Ticket, links: Links) -> str:
    if ticket.check and ticket.check.report:
        parts = check_comments.comment_parts(ticket.check.report, ticket.pull.head)
    elif ticket.notice:
        parts = ["### Ratchet", ticket.notice]
    elif ticket.report is None:
        parts = [*_progress(ticket), *_history(ticket)]
    elif ticket.report.is_met:
        parts = ["### Ratchet: Nothing to do", _already_met(ticket), *_history(ticket)]
    elif ticket.pull.is_issue:
        parts = list(_on_an_issue(ticket, links))
    else:
        title, _, rest = _summary(ticket).partition("\n")
        decision = decision_in_words(ticket, literal) if ticket.outcome else ""
        parts = [title, decision and f"> {decision}", *_history(ticket), rest.strip()]
        parts += _ending(ticket, links)
    return "\n\n".join(filter(None, (*parts, marker(ticket))))


def decision_in_words(ticket: Ticket, quoted: Callable[[str], str]) -> str:
    decision, outcome = ticket.decision, ticket.outcome
    if ticket.is_to_be_carried or (outcome and outcome.state == "carried"):
        return "The branch has moved. The patch is carried to its new head, and proved again."
    if outcome and outcome.state == "replaced":
        return "A later patch has taken this one's place."
    if decision is None:
        return ""
    by = quoted(decision.by)
    if outcome is None:
        return f"{by} has chosen to {'push' if decision.choice == 'push' else 'run a fix'}."
    detail = outcome.detail
    words = {
        "pushed": f"Pushed as {detail[:10]}, approved by {by}.",
        "fixing": f"{by} asked for a fix, which gets its own result.",
        "rejected": f"Rejected by {by}. Nothing was pushed.",
        "stale": f"Stale: {detail} So the decision of {by} was not carried out. The patch is kept.",
        "failed": f"Approved by {by}, but the push failed: {quoted(redact(detail))}",
    }[outcome.state]
    return f"{words} Reason: {quoted(redact(decision.reason))}" if decision.reason else words


def issue(ticket: Ticket) -> dict[str, str]:
    where = f"The run on {ticket.pull.url} was not accepted."
    return {
        "title": f"Ratchet could not finish pull request {ticket.pull.number}",
        "body": f"{where}\n\n{_summary(ticket)}\n{marker(ticket)}",
    }


def pull_request(ticket: Ticket, links: Links) -> dict[str, str]:
    """For an issue. The patch is its diff."""
    assert ticket.report
    subject = ticket.report.commit_message.partition("\n")[0] or ticket.pull.title
    parts = (
        f"Closes #{ticket.pull.number}. Asked for by {literal(ticket.asked_by)}.",
        _summary(ticket, with_patch=False),
        *files_of(ticket, links),
        marker(ticket),
    )
    return {"title": clip(redact(subject), 200), "body": "\n\n".join(parts)}


def files_of(ticket: Ticket, links: Links) -> Iterator[str]:
    assert ticket.report
    if ticket.holds_a_secret:
        yield f"The patch holds a secret, so it stays with the builder, as run `{ticket.run_id}`."
    elif ticket.report.artifacts_dir:
        files = " · ".join(f"[{name}]({links.to(ticket, name)})" for name in ARTIFACTS)
        until = datetime.fromtimestamp(links.expiry(ticket), UTC)
        yield f"Run `{ticket.run_id}` on {ticket.pull.head[:10]}: {files} (until {until:%Y-%m-%d})"


def _progress(ticket: Ticket) -> Iterator[str]:
    head = ticket.pull.head[:10]
    if ticket.stage:
        yield "### Ratchet: Working"
        yield f"On {head}. Now: {literal(redact(ticket.stage))}"
    else:
        yield "### Ratchet: Queued"
        awaited = "earlier work" if ticket.waits_for else "a builder"
        yield f"Waiting for {awaited}, to work on {head}."
    yield _WILL_FOLLOW


def _history(ticket: Ticket) -> Iterator[str]:
    if ticket.earlier_patch:
        yield (
            f"The branch has moved, so [the patch]({ticket.earlier_patch}) "
            f"is carried to {ticket.pull.head[:10]} and proved again."
        )


def _already_met(ticket: Ticket) -> str:
    head = ticket.pull.head[:10]
    if ticket.carried_from:
        return f"{head} has that patch already."
    return f"The card's tests pass on {head} already, so no model was asked."


def _on_an_issue(ticket: Ticket, links: Links) -> Iterator[str]:
    report, outcome = ticket.report, ticket.outcome
    assert report
    title, _, rest = _summary(ticket).partition("\n")
    if ticket.opened:
        yield from (title, f"The patch and its evidence are in the draft #{ticket.opened.number}.")
        return
    if ticket.decision and not ticket.is_undecided:
        yield from ("### Ratchet: Working", "Now: Opening a pull request", _WILL_FOLLOW)
        return
    yield "### Ratchet: No pull request"
    if outcome:
        yield f"The patch is ready, but it could not be offered: {literal(redact(outcome.detail))}"
    else:
        yield "No patch has passed the repository's checks. This is what is missing:"
    yield from (rest.strip(), *files_of(ticket, links))
    is_its_task = not outcome and report.verdict != "error"
    cure = "Say what should happen instead, with an example or a failing test" * is_its_task
    yield f"{cure or 'Put that right'}, and add the label `agent:run` again."


def _summary(ticket: Ticket, with_patch: bool = True) -> str:
    assert ticket.result
    whole = summarise(ticket.result.report, ticket.result.diff * with_patch)
    if len(whole) > _LONGEST_SUMMARY:
        whole = clip(summarise(ticket.result.report, ""), _LONGEST_SUMMARY)
    return redact(whole)


def _ending(ticket: Ticket, links: Links) -> Iterator[str]:
    report = ticket.report
    assert report
    yield from files_of(ticket, links)
    if ticket.issue_url:
        yield f"This is tracked in {ticket.issue_url}."
    if ticket.pull.fork and report.changed_files and not ticket.holds_a_secret:
        yield "Ratchet does not push to a fork. Download `diffs.patch` and `git apply` it."
    if "push" in ticket.choices:
        yield "This patch is not on the branch yet. To push it, add the label `agent:approve`."
    elif report.verdict == "error":
        is_continued = (run := ticket.run) and (run.asked or run.carries or run.continues)
        yield f"To try again, add the label `agent:{'fix' if is_continued else 'run'}`."
    elif report.verdict != "accepted" and ticket.choices:
        yield "To continue from this attempt, add the label `agent:fix`."
