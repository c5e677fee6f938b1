"""What the forge shows of a review: its summary, its comments on lines, and the commit's state."""

from collections.abc import Iterator
from typing import Any

from ratchet.contracts.runs import Report
from ratchet.redaction import redact
from ratchet.render.annotations import Annotation, annotations_of
from ratchet.render.report import findings_list, headline, particulars
from ratchet.settings.load import Settings
from ratchet.text import clip, digest, fenced, literal
from ratchet_dispatch.messages.comments import files_of, marker
from ratchet_dispatch.messages.links import Links
from ratchet_dispatch.outbound.forge import LineComment
from ratchet_dispatch.outbound.orders import MARKER
from ratchet_dispatch.tickets.ticket import Ticket

CONTEXT = "ratchet"
RETIRED = "A later review has taken this one's place."
_MOST_LINES = 20
_MOST_ANNOTATIONS = 50  # In one request to GitHub.
_LONGEST_PART = 28_000  # Two of them fit in a review, and in a check run's 65,535 characters.
_LEVELS = {"failure": "Error", "warning": "To look at", "notice": "Advice"}


def summary(ticket: Ticket, links: Links) -> str:
    report, pull = ticket.report, ticket.pull
    assert report and ticket.review
    details = clip("\n\n".join(particulars(report)), _LONGEST_PART)
    cleared_by = ticket.review.cleared_by
    parts = (
        f"### Ratchet review: {headline(report)}",
        cleared_by and f"> Cleared by {literal(cleared_by)}, for this commit.",
        f"Commit {pull.head[:10]}, against its merge base with {literal(pull.target_branch)}.",
        ticket.review.note and f"It was judged with no card: {literal(ticket.review.note)}",
        clip(findings_list(report), _LONGEST_PART),
        details and f"<details><summary>Evidence</summary>\n\n{details}\n\n</details>",
        *files_of(ticket, links),
        not cleared_by and _advice(report, links.settings),
        marker(ticket),
    )
    return redact("\n\n".join(part for part in parts if part))


def line_comments(ticket: Ticket, anywhere: bool) -> dict[str, LineComment]:
    """By their keys. Unless the forge takes them `anywhere`, only those in changed files."""
    report, comments = ticket.report, {}
    assert report
    for found in annotations_of(report):
        if anywhere or found.path in report.changed_files:
            key = digest(repr(found))[:12]
            body = f"{_words(found)}\n\n{MARKER}{ticket.id} {key} -->"
            comments[key] = LineComment(found.path, found.line, body)
    return dict(list(comments.items())[:_MOST_LINES])


def key_of(body: str, ticket: Ticket) -> str | None:
    """Of one of our comments on a line."""
    last = (body.strip().splitlines() or [""])[-1]
    return last.split()[2] if last.startswith(f"{MARKER}{ticket.id} ") else None


def state_and_text(ticket: Ticket, settings: Settings) -> tuple[str, str]:
    """Of the reviewed commit itself. No patch that a run offers has any part in it."""
    assert ticket.review
    if not ticket.review.is_allowed:
        return "pending", "A fork's code runs once a writer adds the label agent:review."
    if (report := ticket.report) is None:
        return "pending", "Reviewing."
    if ticket.review.cleared_by:
        return "success", f"Needed review, and was cleared by {ticket.review.cleared_by}."
    text = redact(": ".join((headline(report), *report.reasons[:1])))
    passes = ("accepted",) if settings.needs_review_blocks else ("accepted", "needs_review")
    state = "success" if report.verdict in passes else "failure"
    return "error" if report.verdict == "error" else state, " ".join(text.split())


def check_run(ticket: Ticket, links: Links) -> dict[str, Any]:
    state, text = state_and_text(ticket, links.settings)
    fields = {"name": CONTEXT, "head_sha": ticket.pull.head, "details_url": ticket.pull.url}
    if (report := ticket.report) is None:
        return fields | {"status": "queued", "output": {"title": text, "summary": text}}
    assert ticket.review
    conclusion = "success" if state == "success" else "failure"
    if report.verdict == "needs_review" and not ticket.review.cleared_by:
        conclusion = "neutral" if state == "success" else "action_required"
    output = {
        "title": clip(text, 140),
        "summary": summary(ticket, links),
        "annotations": list(_annotations(report)),
    }
    return fields | {"status": "completed", "conclusion": conclusion, "output": output}


def _annotations(report: Report) -> Iterator[dict[str, Any]]:
    for found in annotations_of(report)[:_MOST_ANNOTATIONS]:
        place = {"path": found.path, "start_line": found.line, "end_line": found.line}
        words = {"title": clip(found.title, 255), "message": found.message or found.title}
        yield {**place, "annotation_level": found.level, **words}


def _words(found: Annotation) -> str:
    is_short = len(found.message) <= 300 and "\n" not in found.message
    message = literal(found.message) if is_short else fenced(found.message)
    return f"**{_LEVELS[found.level]}:** {literal(found.title)}\n\n{message}"


def _advice(report: Report, settings: Settings) -> str:
    if report.verdict == "needs_review" and settings.needs_review_blocks:
        return "If it is as it should be, a writer can add the label `agent:clear`."
    if report.verdict == "rejected":
        return "To have Ratchet mend it, add the label `agent:fix`."
    return "To try again, add the label `agent:review`." * (report.verdict == "error")
