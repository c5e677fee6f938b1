"""Finds a pull request's new triggers, one question to the forge at a time.

An event and a poll both end here, so whichever comes second finds nothing new.
"""

from typing import Literal, Self

from pydantic import Field

from ratchet.contracts import Contract
from ratchet.settings.load import Settings
from ratchet_dispatch.outbound.calls import Call, Reply
from ratchet_dispatch.outbound.forge import (
    Forge,
    Pull,
    Trigger,
    labellings_in,
    may_write,
    orders_in,
    understanding,
)

Listing = Literal["labellings", "commits"]
NOT_A_FORGE = "The reply is not a GitHub or Gitea API's. Check the forge_api_url setting."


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

    @classmethod
    def about(cls, pull: Pull, commits: bool, pusher: str, sighting: str | None = None) -> Self:
        wanted: dict[Listing, bool] = {
            "labellings": bool(pull.labels),
            "commits": commits and not pull.fork,  # A stranger can write a fork's commit messages.
        }
        return cls(
            pull=pull, pusher=pusher, unread=tuple(filter(wanted.get, wanted)), sighting=sighting
        )

    @property
    def has_read_commits(self) -> bool:
        return self.has_head and not self.is_outdated

    def question(self, settings: Settings) -> Call | None:
        forge = Forge(settings, self.pull.repository)
        if self.unread:
            listing = forge.labellings if self.unread[0] == "labellings" else forge.commits
            return listing(self.pull, self.page)
        return forge.permission(login) if (login := self._stranger) else None

    def is_answered_by(self, reply: Reply) -> bool:
        """An app or a deleted account has no permission to look up."""
        return reply.ok or (reply.status == 404 and not self.unread)

    def told(self, reply: Reply) -> Self:
        if not self.unread:
            writers = {**self.writers, self._stranger or "": may_write(reply)}
            return self.model_copy(update={"writers": writers})
        with understanding(NOT_A_FORGE):
            entries = reply.body or []
            if self.unread[0] == "labellings":
                found = (*self.triggers, *labellings_in(entries, self.pull))
                # Only a label's last addition counts.
                known = self.model_copy(update={"triggers": _last_of_each(found)})
            else:
                parents = {parent["sha"] for entry in entries for parent in entry["parents"] or ()}
                known = self.model_copy(
                    update={
                        "triggers": (*self.triggers, *orders_in(entries, self.pull, self.pusher)),
                        "has_head": self.has_head or self.pull.head in {e["sha"] for e in entries},
                        "is_outdated": self.is_outdated or self.pull.head in parents,
                    }
                )
        if reply.has_next_page:
            return known.model_copy(update={"page": self.page + 1})
        return known.model_copy(update={"unread": self.unread[1:], "page": 1})

    @property
    def _stranger(self) -> str | None:
        logins = (trigger.login for trigger in self.triggers)
        return next((login for login in logins if login not in self.writers), None)


def _last_of_each(labellings: tuple[Trigger, ...]) -> tuple[Trigger, ...]:
    return tuple({trigger.action: trigger for trigger in labellings}.values())
