"""Finds the new triggers of a pull request or an issue, one question to the forge at a time.

An event and a poll both end here, so whichever comes second finds nothing new.
"""

from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import Any, Literal, Self
from urllib.parse import quote

from pydantic import Field

from ratchet.cards import SUFFIXES, TASKS_DIR
from ratchet.contracts import Contract
from ratchet.settings.load import Settings
from ratchet_dispatch.outbound.calls import Call, Reply
from ratchet_dispatch.outbound.forge import Forge, may_write, understanding
from ratchet_dispatch.outbound.orders import (
    SAME_MOMENT,
    Remark,
    Trigger,
    is_submitted,
    labellings_in,
    orders_in,
)
from ratchet_dispatch.outbound.pulls import UNREAD, Pull
from ratchet_dispatch.triggers.requests import requests_in

Listing = Literal[
    "pull", "repository", "branch", "labellings", "commits", "files", "comments", "reviews", "lines"
]
NOT_A_FORGE = "The reply is not a GitHub or Gitea API's. Check the forge_api_url setting."
_REMARKS: tuple[Listing, ...] = ("comments", "reviews")


class Inquiry(Contract):
    """What is known so far. n8n carries it from one question to the next."""

    pull: Pull
    pusher: str  # A poll cannot tell, and takes the pull request's author.
    unread: tuple[Listing, ...]
    page: int = 1
    triggers: tuple[Trigger, ...] = ()
    writers: dict[str, bool] = Field(default_factory=dict)
    # Whether the listed commits include the head, and whether they go beyond it.
    has_head: bool = False
    is_outdated: bool = False
    sighting: str | None = None  # Remembered at the end, for a poll to know what it has seen.
    remarks: tuple[Remark, ...] = ()  # Until the requests among them are known.
    unopened: tuple[Remark, ...] = ()  # The reviews whose comments on lines are still to be read.
    cards: tuple[str, ...] = ()  # The names of those that the pull request adds or changes.

    @classmethod
    def about(
        cls, pull: Pull, wanted: Collection[str], pusher: str, sighting: str | None = None
    ) -> Self:
        """`wanted` may have "commits" and "remarks". The labels are always looked into."""
        if pull.is_issue:
            is_labelled = "agent:run" in pull.labels
            of_issue: tuple[Listing, ...] = ("labellings", "repository", "branch", "comments")
            unread = of_issue * is_labelled
        else:
            needs: dict[Listing, bool] = {
                "pull": pull.head == UNREAD,
                "labellings": bool(pull.labels),
                "files": bool({"agent:run", "agent:fix"}.intersection(pull.labels)),
                # A stranger can write a fork's commit messages.
                "commits": "commits" in wanted and not pull.fork,
                **dict.fromkeys(_REMARKS, "remarks" in wanted),
            }
            unread = tuple(filter(needs.get, needs))
        return cls(pull=pull, pusher=pusher, unread=unread, sighting=sighting)

    @property
    def has_read_commits(self) -> bool:
        return self.has_head and not self.is_outdated

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def question(self, settings: Settings) -> Call | None:
        forge, pull, page = Forge(settings, self.pull.repository), self.pull, self.page
        match self.unread[:1]:
            case ("pull",):
                return forge.read(f"{'issues' if pull.is_issue else 'pulls'}/{pull.number}")
            case ("repository",):
                return forge.read("")
            case ("branch",):
                return forge.read(f"branches/{quote(pull.target_branch, safe='')}")
            case ("labellings",):
                return forge.labellings(pull, page)
            case ("commits",):
                return forge.commits(pull, page)
            case ("comments",):
                return forge.page(f"issues/{pull.number}/comments", page)
            case ("lines",):
                return forge.line_comments(pull, self.unopened[0].id, page)
            case (name,):
                return forge.page(f"pulls/{pull.number}/{name}", page)
        return forge.permission(login) if (login := self._stranger) else None

    def is_answered_by(self, reply: Reply) -> bool:
        """An app or a deleted account has no permission to look up, and a review can be deleted."""
        return reply.ok or (reply.status == 404 and self.unread[:1] in ((), ("lines",)))

    def told(self, reply: Reply, settings: Settings) -> Self:
        if not self.unread:
            return self.but(writers={**self.writers, self._stranger or "": may_write(reply)})
        forge = Forge(settings, self.pull.repository)
        with understanding(NOT_A_FORGE):
            known = self._reading((reply.ok and reply.body) or [])
        if reply.has_next_page:
            return known.but(page=self.page + 1)
        known = known.but(unread=self.unread[1:], page=1)
        if self.unread[0] in ("reviews", "lines"):
            known = known._with_lines_to_read(self.unread[0], forge)
        elif self.unread[0] == "labellings" and known._is_older_than_a_label:
            known = known.but(unread=("pull", *known.unread))
        return known if known.unread else known._with_requests(settings.mention)

    def _reading(self, body: Any) -> Self:
        pull = self.pull
        match self.unread[0]:
            case "pull":
                is_issue = pull.is_issue
                return self.but(
                    pull=Pull.of_conversation(body, pull.repository) if is_issue else Pull.of(body)
                )
            case "repository":
                named = {"repository": body["full_name"], "target_branch": body["default_branch"]}
                return self.but(pull=pull.but(clone_url=body["clone_url"], **named))
            case "branch":
                return self.but(
                    pull=pull.but(head=body["commit"].get("sha") or body["commit"]["id"])
                )
            case "labellings":  # Only a label's last addition counts.
                found = (*self.triggers, *labellings_in(body, pull))
                return self.but(triggers=tuple({one.action: one for one in found}.values()))
            case "files":
                return self.but(cards=(*self.cards, *_cards_in(body)))
            case "commits":
                parents = {parent["sha"] for entry in body for parent in entry["parents"] or ()}
                return self.but(
                    triggers=(*self.triggers, *orders_in(body, pull, self.pusher)),
                    has_head=self.has_head or pull.head in {entry["sha"] for entry in body},
                    is_outdated=self.is_outdated or pull.head in parents,
                )
            case "comments":
                said = [one for one in map(Remark.of_comment, body) if not one.is_ours]
            case "reviews":
                said = [Remark.of_review(entry) for entry in body if is_submitted(entry)]
            case "lines":
                reviews = {review.id: review for review in self.unopened}
                filed = ((entry, reviews.get(entry["pull_request_review_id"])) for entry in body)
                said = [Remark.of_lines(entry, review) for entry, review in filed if review]
        return self.but(remarks=(*self.remarks, *said))

    def _with_lines_to_read(self, just_read: Listing, forge: Forge) -> Self:
        if just_read == "reviews":
            reviews = (one for one in self.remarks if one.review)
            unopened = tuple(one for one in reviews if one.parts or not forge.is_gitea)
        else:
            unopened = self.unopened[1:] if forge.is_gitea else ()
        lines = ("lines",) * bool(unopened)
        return self.but(unopened=unopened, unread=(*lines, *self.unread))

    def _with_requests(self, name: str) -> Self:
        if self.pull.is_issue:
            labelled = (one for one in self.triggers if one.action == "run")
            triggers = [one.model_copy(update={"thread": self.remarks}) for one in labelled]
        else:
            triggers = [*self.triggers, *requests_in(self.remarks, self.pull, name)]
        return self.but(triggers=tuple(triggers), remarks=())

    @property
    def _is_older_than_a_label(self) -> bool:
        """An event that came late has words and a head that the labeller did not see."""
        latest = self.pull.updated_at + SAME_MOMENT
        return any(one.time and one.time > latest for one in self.triggers)

    @property
    def _stranger(self) -> str | None:
        """Whose words a trigger has is of interest only if the trigger itself counts."""
        obeyed = [one for one in self.triggers if self.writers.get(one.login)]
        logins = (
            *(trigger.login for trigger in self.triggers),
            *(remark.login for one in obeyed for remark in one.thread if not remark.is_ours),
            *(self.pull.author for one in obeyed if one.action in ("run", "fix") and one.label),
        )
        return next((login for login in logins if login not in self.writers), None)


def _cards_in(files: list[dict[str, Any]]) -> Iterator[str]:
    for entry in files:
        path, is_gone = PurePosixPath(entry["filename"]), entry["status"] in ("removed", "deleted")
        if str(path.parent) == TASKS_DIR and path.suffix.lower() in SUFFIXES and not is_gone:
            yield path.stem
