"""The seam between the model client and whatever serves a model."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Protocol

from ratchet.errors import EnvironmentFault


@dataclass(frozen=True)
class Profile:
    """What a prompt must be fitted to."""

    context_tokens: int
    output_tokens: int
    small: bool
    continues: bool = False  # Whether it can go on with a reply that we have begun.
    tiny: bool = False  # So small that it seldom gets a long function right.


@dataclass(frozen=True)
class Prompt:
    """One request to a model."""

    system: str
    user: str
    max_tokens: int
    temperature: float = 0.0
    seed: int = 0
    lead: str = ""  # The start of the reply. The model then only finishes its last line.
    turns: tuple[tuple[str, str], ...] = ()  # The model's replies so far, each with our answer.
    is_watched: bool = True  # Whether the reply is shown as it comes.

    @property
    def messages(self) -> list[dict[str, str]]:
        said = [("system", self.system), ("user", self.user)]
        for reply, answer in (*self.turns, (self.lead, "")):
            said += [("assistant", reply), ("user", answer)]
        return [{"role": role, "content": text} for role, text in said if text]

    @property
    def text(self) -> str:
        return "".join(message["content"] for message in self.messages)


@dataclass(frozen=True)
class Piece:
    """A part of a streamed reply."""

    text: str = ""
    thinking: str = ""
    cut_off: bool = False
    tokens: tuple[int, int] | None = None  # In the prompt and in the reply, as the server counts.


class PassingFault(EnvironmentFault):
    """Worth another try: a rate limit, an overloaded server, a broken stream."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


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
