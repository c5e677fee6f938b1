"""The seam between the model client and whatever serves a model."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from ratchet.errors import EnvironmentFault
from ratchet.models.messages import Message, ToolCall, ToolSpec

Stop = Literal["", "length", "loop", "refusal"]
"""Why a reply is not whole."""

_ONE_EXCHANGE = 8192  # A context that has room for no more.


@dataclass(frozen=True)
class Profile:
    """What a prompt must be fitted to."""

    context_tokens: int
    output_tokens: int
    small: bool
    continues: bool = False  # Whether it can go on with a reply that we have begun.
    tiny: bool = False  # Too small to write tool calls as text.
    calls_tools: bool = False

    @property
    def converses(self) -> bool:
        """Whether it can keep up a conversation of tool calls, its own or written as text."""
        return self.context_tokens > _ONE_EXCHANGE and (self.calls_tools or not self.tiny)


@dataclass(frozen=True)
class Prompt:
    """One request to a model."""

    system: str
    user: str
    max_tokens: int
    temperature: float = 0.0
    seed: int = 0
    lead: str = ""  # The start of the reply. The model then only finishes its last line.
    history: tuple[Message, ...] = ()  # All that has been said since.
    is_watched: bool = True  # Whether the reply is shown as it comes.
    tools: tuple[ToolSpec, ...] = ()
    may_think: bool = True

    @property
    def messages(self) -> list[dict[str, Any]]:
        def plain(role: str, text: str) -> list[dict[str, Any]]:
            return [{"role": role, "content": text}] if text else []

        since = (message.on_the_wire for message in self.history)
        opening = plain("system", self.system) + plain("user", self.user)
        return [*opening, *since, *plain("assistant", self.lead)]

    @property
    def text(self) -> str:
        since = (m.text + "".join(call.arguments for call in m.calls) for m in self.history)
        return "".join((self.system, self.user, *since, self.lead))

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text + "".join(map(str, self.tools)))

    @property
    def may_be_silent(self) -> bool:
        """After a tool's result, an empty reply says that there is no more to do."""
        return bool(self.history) and self.history[-1].role == "tool"


@dataclass(frozen=True)
class Piece:
    """A part of a streamed reply. The last has the counts, the cost and the calls."""

    text: str = ""
    thinking: str = ""
    stop: Stop = ""
    tokens: tuple[int, int] | None = None  # In the prompt and in the reply, as the server counts.
    cached_tokens: int = 0
    cost: float | None = None
    arguments: str = ""  # Of a tool call that is still being written.
    calls: tuple[ToolCall, ...] = ()
    seal: dict[str, Any] = field(default_factory=dict)

    @property
    def words(self) -> str:
        return self.thinking + self.text + self.arguments


class Unavailable(EnvironmentFault):
    """The model cannot be had. Another may be."""


class PassingFault(EnvironmentFault):
    """Worth another try: a broken stream, or a fault of the server."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Overloaded(PassingFault):
    """Worth a long wait: a rate limit, or a busy server."""


class PromptTooLong(EnvironmentFault):
    """The prompt does not fit the model's context."""


class Backend(Protocol):
    """Serves one model."""

    async def open(self) -> Profile:
        """Get ready, or raise the one clear reason why not."""

    def stream(self, prompt: Prompt) -> AsyncGenerator[Piece]: ...

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        """In US dollars; None if the price is unknown."""

    async def close(self) -> None: ...


def estimate_tokens(text: str) -> int:
    """Errs high for code, which most tokenizers cut into three or four bytes a token."""
    return len(text.encode(errors="replace")) // 3 + 1
