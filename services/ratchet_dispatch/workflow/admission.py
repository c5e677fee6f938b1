"""What a trigger leads to: a run, a review, a decision, or a comment that says why none."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ratchet.cards import TASKS_DIR, slug_for
from ratchet.errors import InputError
from ratchet_dispatch.outbound.orders import SAME_MOMENT, Remark, Trigger
from ratchet_dispatch.outbound.pulls import Pull
from ratchet_dispatch.tickets.ticket import Ticket
from ratchet_dispatch.workflow import cards, reviews, runs, security_checks


@dataclass(frozen=True)
class Occasion:
    """What is known of a pull request or an issue when a writer's trigger is found in it."""

    pull: Pull
    earlier: Sequence[Ticket]
    cards: Sequence[str]  # The names of the card files that it changes.
    writers: frozenset[str]
    now: float

    @property
    def blank(self) -> Ticket:
        return Ticket.blank(self.pull, self.now)

    @property
    def has_a_strangers_task(self) -> bool:
        """Anyone may open an issue, or a pull request between two of the repository's branches."""
        pull = self.pull
        is_the_task = pull.is_issue or cards.may_hold_a_card(pull)
        return is_the_task and not pull.fork and pull.author not in self.writers

    def notice(self, text: str) -> Ticket:
        return self.blank.but(notice=text)


def admit(trigger: Trigger, occasion: Occasion) -> list[Ticket]:
    """New tickets and changed ones. The first takes the label off."""
    try:
        first, *others = _admit(trigger, occasion)
    except InputError as error:
        first, others = occasion.blank.failed(str(error), occasion.now), []
    labels = tuple(dict.fromkeys((*first.labels, *filter(None, [trigger.label]))))
    return [first.but(labels=labels), *others]


def _admit(trigger: Trigger, occasion: Occasion) -> list[Ticket]:
    pull, earlier, now = occasion.pull, occasion.earlier, occasion.now
    match trigger.action:
        case "approve":
            return [_approve(trigger, occasion)]
        case "clear":
            return [_clear(trigger, occasion)]
        case "check":
            return [security_checks.next_round(pull, earlier, now)]
        case "ask":
            return [_answer(trigger, occasion)]
    is_a_strangers = pull.fork or (trigger.action != "review" and occasion.has_a_strangers_task)
    if (
        is_a_strangers
        and trigger.label
        and trigger.time
        and pull.updated_at > trigger.time + SAME_MOMENT
    ):
        what = "pull request comes from a fork" if pull.fork else "description is not a writer's"
        why = f"This {what}, and changed between the label and Ratchet's seeing it."
        return [occasion.notice(f"{why} Look it over, then add the label again.")]
    if pull.is_issue:
        return [_take_issue(trigger, occasion)]
    run = None if trigger.action == "review" else _run(trigger, occasion)
    return _beside_its_review(run, occasion) if run else [_review_again(occasion)]


def _review_again(occasion: Occasion, *added: Ticket) -> Ticket:
    pull, last = occasion.pull, reviews.reviewing(occasion.earlier)
    if last and pull.updated_at < last.pull.updated_at and pull.head != last.pull.head:
        return last  # The label's event came late, and was for a commit that is no longer the head.
    return reviews.next_round(pull, [*occasion.earlier, *added], occasion.now, is_labelled=True)


def _run(trigger: Trigger, occasion: Occasion) -> Ticket | None:
    """None if there is no card, so that all there is to do is a review."""
    pull, earlier, ticket = occasion.pull, occasion.earlier, occasion.blank
    last = runs.last_of(earlier, trigger.slug) if trigger.action == "fix" else None
    is_in_a_file = trigger.slug or (last and last.run and last.run.card is None)
    card = None if is_in_a_file else cards.described_card(pull)
    described: dict[str, Any] = (
        {"card": card, "by_stranger": occasion.has_a_strangers_task} if card else {}
    )
    is_over = last and last.outcome and last.outcome.state == "pushed"
    if last and (card or is_in_a_file or not is_over):
        return runs.onwards(ticket, last, earlier, **described)
    if card or trigger.slug or occasion.cards:
        slug = None if card else trigger.slug or _only_card(occasion.cards)
        return runs.afresh(
            ticket, earlier, slug=slug, unless_met=trigger.action == "run", **described
        )
    if trigger.action == "run":
        return None
    review = reviews.report_on(pull, earlier)
    if found := review and cards.of_findings(review):
        return runs.afresh(ticket, earlier, card=found, slug=f"pull-{pull.number}")
    why = "names nothing to mend" if review else "is not there yet"
    return occasion.notice(
        f"There is no card and no earlier run, and the review of this commit {why}. "
        "Say what you want in a comment that mentions Ratchet."
    )


def _only_card(names: Sequence[str]) -> str:
    if len(names) > 1:
        raise InputError(
            f"The pull request needs one card, and changes {len(names)} in {TASKS_DIR}. "
            "Name one in a commit message, as `agent:run SLUG`."
        )
    return slug_for(names[0])


def _beside_its_review(ticket: Ticket, occasion: Occasion) -> list[Ticket]:
    """The label lets a fork's code run, and makes the run's card the review's."""
    last = reviews.of_head(occasion.pull, occasion.earlier)
    if last is None or last.review is None:
        return [ticket]
    wanted = reviews.request_for(occasion.pull, [*occasion.earlier, ticket])
    may_be_met = ticket.run and ticket.run.unless_met
    is_another = may_be_met and wanted != last.review.request
    review = _review_again(occasion, ticket) if is_another or not last.review.is_allowed else last
    return [ticket.but(waits_for=review.id if may_be_met else None), review]


def _answer(trigger: Trigger, occasion: Occasion) -> Ticket:
    pull, earlier = occasion.pull, occasion.earlier
    if pull.fork and not _may_run(pull, earlier):
        return occasion.notice(
            "This commit comes from a fork, so its code runs only after a writer's label. "
            "Look it over, add `agent:review`, and ask again."
        )
    review = reviews.report_on(pull, earlier)
    asked = cards.asked_in(trigger.words, _by_writers(trigger.thread, occasion), review)
    if not asked.goals:
        return occasion.notice("Say what you want changed, and mention Ratchet.")
    # The slug keeps this request's runs apart from others', in the builder's folders.
    task: dict[str, Any] = {
        "card": cards.of_words(asked, review),
        "slug": f"pull-{pull.number}-{_unique()}",
    }
    ticket = runs.afresh(occasion.blank, earlier, asked, **task)
    last = next((one for one in reversed(earlier) if one.run), None)
    return ticket.but(waits_for=last.id if last else None)


def _may_run(fork: Pull, earlier: Sequence[Ticket]) -> bool:
    return any(ticket.request and ticket.pull.head == fork.head for ticket in earlier)


def _take_issue(trigger: Trigger, occasion: Occasion) -> Ticket:
    if any(one.run and not one.result for one in occasion.earlier):
        return occasion.notice("Ratchet is at work on this already, so nothing more was started.")
    issue = occasion.pull.but(branch=f"agent/issue-{occasion.pull.number}-{_unique()}")
    card = cards.described_card(issue) or cards.of_issue(
        issue, _by_writers(trigger.thread, occasion)
    )
    ticket = Ticket.blank(issue, occasion.now).but(asked_by=trigger.login)
    task: dict[str, Any] = {"card": card, "slug": f"issue-{issue.number}", "unless_met": True}
    return runs.afresh(ticket, (), by_stranger=occasion.has_a_strangers_task, **task)


def _by_writers(remarks: Sequence[Remark], occasion: Occasion) -> list[Remark]:
    return [one for one in remarks if one.login in occasion.writers and not one.is_ours]


def _unique() -> str:
    return secrets.token_hex(2)


def _approve(trigger: Trigger, occasion: Occasion) -> Ticket:
    """It is for the newest run, passing over those that have ended with nothing to push."""
    own = [ticket for ticket in reversed(occasion.earlier) if ticket.run]
    last = next(
        (one for one in own if one.has_a_good_patch or not one.result), own[0] if own else None
    )
    if not (last and _has_seen(trigger, last)):
        why = "No result was waiting when the label was added."
    elif "push" in last.choices:
        return last.decided("push", trigger.login, occasion.now)
    elif last.decision:
        why = "The newest result has been decided on already."
    elif last.ending:
        why = "The pull request was closed."
    elif last.is_to_be_carried:
        why = "The branch has moved, so the patch is being proved again."
    elif last.pull.fork:
        why = "Ratchet does not push to a fork. The result links to the patch."
    else:
        why = "The newest run has no patch that passed the gates."
    return occasion.notice(f"Nothing was approved. {why}")


def _clear(trigger: Trigger, occasion: Occasion) -> Ticket:
    last = reviews.of_head(occasion.pull, occasion.earlier)
    if not (last and last.review and last.report and _has_seen(trigger, last)):
        why = "This commit had no verdict when the label was added."
    elif last.report.verdict == "needs_review":
        return last.but(review=last.review.but(cleared_by=trigger.login))
    else:
        why = f"Only `needs_review` can be, and this commit's verdict is `{last.report.verdict}`."
    return occasion.notice(f"Nothing was cleared. {why}")


def _has_seen(trigger: Trigger, ticket: Ticket) -> bool:
    """A label answers only a result that its author could have seen."""
    return bool(trigger.time and ticket.result_shown_at and trigger.time >= ticket.result_shown_at)
