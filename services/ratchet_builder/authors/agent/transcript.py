"""All that an author and its model have said, and how that is kept for a follow-up."""

import base64
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self

from pydantic import Field

from ratchet.contracts import Contract
from ratchet.models.messages import Message, ToolCall
from ratchet.redaction import redact, redacted
from ratchet_repo.snapshot import Snapshot


class Files(Contract):
    """The changed files, as an author last had them."""

    files: dict[str, str | None]  # In base64. None: deleted.
    modes: dict[str, int] = Field(default_factory=dict)

    @classmethod
    def holding(cls, state: Snapshot, **fields: Any) -> Self:
        changes = state.changes.items()
        files = {
            p: None if data is None else base64.b64encode(data).decode() for p, data in changes
        }
        return cls(files=files, modes=dict(state.modes), **fields)

    def state(self, base: Snapshot) -> Snapshot:
        files = {p: None if t is None else base64.b64decode(t) for p, t in self.files.items()}
        return replace(base, modes=self.modes).updated(files)


class Conversation(Files):
    """The contents of conversation.json."""

    schema_version: Annotated[int, Field(ge=1, le=1)] = 1
    base_commit: str
    opening: str
    messages: tuple[Message, ...]
    draft_on: str = ""  # If they were never handed in: the checksum of what they were built on.


@dataclass
class Transcript:
    """It only grows at its end, so that a provider can reuse all that comes before."""

    opening: str = ""
    messages: list[Message] = field(default_factory=list)
    model: str = ""  # The one whose seals it holds.

    @classmethod
    def of(cls, saved: Conversation) -> Self:
        return cls(saved.opening, list(saved.messages))

    def saved(self, commit: str, state: Snapshot, draft_on: str) -> Conversation:
        said = (redacted(message.unsealed().model_dump()) for message in self.messages)
        return Conversation.holding(
            state,
            base_commit=commit,
            opening=redact(self.opening),
            messages=tuple(map(Message.model_validate, said)),
            draft_on=draft_on,
        )

    def hand_to(self, model: str) -> None:
        if model != self.model:
            self.model, self.messages = model, [message.unsealed() for message in self.messages]

    def tell(self, text: str) -> None:
        self.messages.append(Message(role="user", text=text))

    def numbered(self, calls: tuple[ToolCall, ...]) -> tuple[ToolCall, ...]:
        """Each gets an id that no other has, unless it came with one."""
        taken, found = {call.id for message in self.messages for call in message.calls}, []
        for call in calls:
            is_usable = call.id and call.id not in taken
            found.append(call if is_usable else call.model_copy(update={"id": _free_id(taken)}))
            taken.add(found[-1].id)
        return tuple(found)


def _free_id(taken: set[str]) -> str:
    """Of nine letters and digits, which is all that Mistral takes."""
    return next(name for n in range(len(taken) + 1) if (name := f"call{n:05}") not in taken)
