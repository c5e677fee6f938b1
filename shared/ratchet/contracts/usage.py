"""What models were asked, and what that cost."""

from typing import Self

from pydantic import Field

from ratchet.contracts import Contract


class Usage(Contract):
    """Calls, tokens and money, which can be added up."""

    model_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = 0.0  # None: some call had no known price.
    cached_tokens: int = Field(default=0, exclude_if=lambda value: not value)  # Of the prompts'.

    def __add__(self, other: Self) -> Self:
        mine, theirs = self.cost_usd, other.cost_usd
        return type(self)(
            model_calls=self.model_calls + other.model_calls,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            cost_usd=None if mine is None or theirs is None else round(mine + theirs, 8),
        )
