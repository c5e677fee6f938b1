"""The card for work that comes without one: a review, a writer's words, or an issue."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ratchet.cards import card_for, card_in_markdown
from ratchet.contracts.card import Card
from ratchet.contracts.runs import Asked, Report
from ratchet.errors import InputError
from ratchet.render.annotations import annotations_of
from ratchet.text import clip, decode_saved, printable
from ratchet_dispatch.outbound.orders import Remark
from ratchet_dispatch.outbound.pulls import Pull
from ratchet_dispatch.tickets.ticket import Ticket

_LONGEST_GOAL = 20_000
_LONGEST_CONTEXT = 60_000
_MOST_FINDINGS = 20
_MEND = "Mend what the review of this pull request has found, and keep what it is for."


def described_card(pull: Pull) -> Card | None:
    origin = "the description"
    return card_in_markdown(decode_saved(pull.description.encode(), origin), origin)


def may_hold_a_card(pull: Pull) -> bool:
    try:
        return described_card(pull) is not None
    except InputError:
        return True


def without_permissions(card: Card) -> Card:
    return card.model_copy(update={"allow_test_changes": (), "allow_dependencies": False})


def of_title(pull: Pull) -> Card:
    return card_for(f"{pull.title}\n{_visible(pull.description)}")


def of_issue(issue: Pull, remarks: Sequence[Remark]) -> Card:
    """`remarks` are writers' comments."""
    later = (f"A maintainer has added: {_visible(remark.text)}" for remark in remarks)
    context = "\n\n".join(filter(None, (_visible(issue.description), *later)))
    return Card(goals=(issue.title,), context=clip(context, _LONGEST_CONTEXT))


def of_words(asked: Asked, review: Report | None) -> Card:
    """The title and the description are left out: anyone may have written them."""
    return Card(goals=asked.goals[:1], kind="auto", propose_test_changes=True, **_told(review))


def of_findings(review: Report) -> Card | None:
    """None if it has found nothing that an author could mend."""
    if not (review.errors or any(concern.remedy for concern in review.to_settle)):
        return None
    failing = dict.fromkeys(e.test for e in review.test.errors if e.test and "::" in e.test)
    tests = tuple(failing)[:_MOST_FINDINGS]
    return Card(
        name="Mend the pull request", goals=(_MEND,), kind="auto", tests=tests, **_told(review)
    )


def asked_in(words: Sequence[Remark], thread: Sequence[Remark], review: Report | None) -> Asked:
    """`thread` has writers' remarks only. Our own findings are taken from the report."""
    goals = (_goal(one, [*_before(one, thread, review)]) for one in words)
    lines = dict.fromkeys(one.lines for one in words if one.lines)
    return Asked(goals=tuple(filter(None, goals)), lines=tuple(lines))


def objections(earlier: Sequence[Ticket]) -> Asked:
    """Why people have rejected patches, since the last one that was pushed."""
    reasons: list[str] = []
    for ticket in earlier:
        state = ticket.outcome and ticket.outcome.state
        if state == "pushed":
            reasons.clear()
        elif state == "rejected" and ticket.decision and ticket.decision.reason:
            reasons.append(
                f"A reviewer rejected an earlier patch, saying: {ticket.decision.reason}"
            )
    return Asked(constraints=tuple(dict.fromkeys(reasons)))


def _goal(remark: Remark, before: Sequence[str]) -> str:
    text = _visible(remark.text)
    if remark.lines and (text or before):
        text = " ".join((f"At {remark.lines}:", text, *(f"(In reply to: {b})" for b in before)))
    return clip(text, _LONGEST_GOAL)


def _before(remark: Remark, thread: Sequence[Remark], review: Report | None) -> Iterator[str]:
    if not (lines := remark.lines):
        return
    for found in annotations_of(review) if review else ():
        if (found.path, found.line) == (lines.path, lines.last):
            yield f"{found.title}: {clip(found.message, 500)}"
    for other in thread:
        if other.lines and (other.lines.path, other.lines.last) == (lines.path, lines.last):
            yield clip(_visible(other.text), 2000)


def _told(review: Report | None) -> dict[str, Any]:
    if review is None or not (reasons := review.reasons[:_MOST_FINDINGS]):
        return {}
    found = "\n".join(f"- {clip(reason, 500)}" for reason in reasons)
    return {"context": f"A review of this commit has found:\n{found}"}


def _visible(text: str) -> str:
    """What a template or a stranger has hidden from the reader is no part of the task."""
    return printable(re.sub(r"<!--.*?(?:-->|\Z)", "", text, flags=re.S)).strip()
