"""What an author is given, and what it hands back."""

import itertools
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from typing import Protocol, Self, runtime_checkable

import httpx

from ratchet.models.backend import Prompt
from ratchet.models.client import Model
from ratchet.models.replies import Reply
from ratchet.service.progress import Progress
from ratchet_builder.attempts.envelope import Envelope
from ratchet_builder.attempts.strategy import Approach
from ratchet_builder.budget.limits import Budget
from ratchet_builder.budget.presets import Effort
from ratchet_builder.context.focus import Focus
from ratchet_builder.context.library_docs import Lookups
from ratchet_builder.context.shown_lines import ShownLines
from ratchet_builder.edits.forms import BadReply
from ratchet_gates.inspection import Gates
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.merge import Merge


class NoProgress(BadReply):
    """Asking this way leads nowhere, though no reply was malformed."""


@dataclass(frozen=True)
class Proposal:
    """A state for the judge, with the prompt and reply that made it, if one reply did."""

    state: Snapshot
    exchange: tuple[Prompt, str] | None = None
    message: str = ""  # For the commit.
    closing: str = ""  # The model's last words, if they held no edit.
    transcript: Prompt | None = None  # All that was said, if tools made it.


@dataclass(frozen=True)
class AuthorContext:
    """The task, and what an author may use to do it."""

    focus: Focus
    models: Sequence[Model]  # Cheapest first.
    patience: Mapping[str, int]  # See attempts/handover.py.
    effort: Effort
    budget: Budget
    gates: Gates
    lookups: Lookups
    shown_lines: ShownLines
    progress: Progress
    merge: Merge | None  # Of a rebase with conflicts.
    security: httpx.AsyncClient | None
    commit: str
    subjects: Sequence[str]  # Of the commits before it.
    earlier: bytes  # The conversation of the run that this one continues.
    keep: Callable[[bytes], None]  # Takes this run's.
    closing: AsyncExitStack  # For what an author holds open.
    _seeds: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def is_agent(self, model: Model) -> bool:
        settings = self.gates.executor.settings
        chosen = "agent" if model.name in settings.outside_authors else settings.own_author
        return chosen == "agent" or (chosen == "auto" and model.profile.converses)

    def is_asked_for_lines(self, model: Model) -> bool:
        is_wanted = self.gates.executor.settings.own_author != "one-shot"
        is_able = model.profile.small and model.profile.continues
        return is_wanted and is_able and not self.is_agent(model)

    def successor_of(self, model: Model) -> Model | None:
        later = self.models[self.models.index(model) + 1 :]
        return next((other for other in later if not other.is_down), None)

    @property
    def is_contest(self) -> bool:
        """Several authors were named, and each enters every round."""
        return "," in self.gates.executor.settings.author

    def model_at(self, index: int) -> Model:
        """Or the next that has not been given up."""
        in_turn = (*self.models[index:], *reversed(self.models[:index]))
        return next((model for model in in_turn if not model.is_down), self.models[index])

    async def ask(self, model: Model, prompt: Prompt) -> Reply:
        return await self.budget.ask(model, replace(prompt, seed=next(self._seeds)))


class Author(Protocol):
    """Writes patches. The loop holds each to the card's limits, and has it judged."""

    @classmethod
    def suited_to(cls, context: AuthorContext) -> Self | None:
        """None if this is not the author for the task and its models."""

    async def propose(self, model: Model, plan: Approach, feedback: Envelope) -> Proposal:
        """One patch, built on the plan's parent. Raises BadReply or GaveUp if there is none."""


@runtime_checkable
class Searcher(Protocol):
    """An author with more to offer, once a round's proposals have not won."""

    def search(self, model: Model, plan: Approach, feedback: Envelope) -> AsyncGenerator[Proposal]:
        """The loop takes one at a time, until one is green."""
