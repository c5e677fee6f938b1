"""Holds a run to its budgets of tokens, money and time. Authors' calls all pass through here."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

from ratchet.contracts.usage import Usage
from ratchet.models.backend import Prompt
from ratchet.models.client import Model
from ratchet.models.replies import Reply
from ratchet.settings.load import Settings
from ratchet_builder.budget.ledger import Amount, Spending, open_spending

_SHORTEST_REPLY = 200


class BudgetExceeded(Exception):
    """A budget is used up. The message says which."""


class Budget:
    """A run's allowance. A call reserves the most that it can cost before it is made."""

    def __init__(
        self, spending: Spending, settings: Settings, bills: Callable[[], Iterable[Usage]]
    ) -> None:
        self._spending, self._settings, self._bills = spending, settings, bills
        self._began = time.monotonic()
        self._booked = Amount()
        self._held: list[Amount] = []  # The most that the calls under way can cost.
        self._turn = asyncio.Condition()

    async def ask(self, model: Model, prompt: Prompt) -> Reply:
        """The reply is limited to what the budgets can still pay for."""
        read = prompt.tokens
        async with self._turn:
            most, limit = await self._longest_reply(model, read)
            while most < prompt.max_tokens and self._held:
                await self._turn.wait()
                most, limit = await self._longest_reply(model, read)
            if most < min(prompt.max_tokens, _SHORTEST_REPLY):
                raise BudgetExceeded(f"{limit} does not cover another call to {model.name}")
            written = int(min(most, prompt.max_tokens))
            self._held.append(hold := Amount(read + written, model.cost(read, written) or 0))
        try:
            return await model.ask(prompt, most)
        finally:
            async with self._turn:
                await self.book()
                self._held.remove(hold)
                self._turn.notify_all()

    @asynccontextmanager
    async def share(self, model: Model, sharers: int) -> AsyncIterator[tuple[float, float]]:
        """The tokens and dollars for a turn whose calls Ratchet does not make itself."""
        async with self._turn:
            await self.book()
            (tokens, _), (usd, _) = left = await self._left("tokens"), await self._left("usd")
        if limit := next((name for amount, name in left if amount <= 0), None):
            raise BudgetExceeded(f"{limit} does not cover another turn of {model.name}")
        try:
            yield tokens / sharers, usd / sharers
        finally:
            async with self._turn:
                await self.book()

    async def book(self) -> None:
        bills, before = list(self._bills()), self._booked
        self._booked = now = Amount(
            sum(bill.prompt_tokens + bill.completion_tokens for bill in bills),
            sum(bill.cost_usd or 0 for bill in bills),
            time.monotonic() - self._began,
        )
        await self._spending.add(Amount(*(a - b for a, b in zip(now, before, strict=True))))

    @property
    def spent(self) -> Amount:
        return self._booked

    async def time_left(self) -> tuple[float, str]:
        return await self._left("seconds")

    async def _longest_reply(self, model: Model, read: int) -> tuple[float, str]:
        await self.book()
        tokens, limit = await self._left("tokens")
        limits = [(tokens - read, limit)]
        if per_thousand := model.cost(0, 1000):
            usd, limit = await self._left("usd")
            limits.append((1000 * (usd - (model.cost(read, 0) or 0)) / per_thousand, limit))
        return min(limits)

    async def _left(self, unit: str) -> tuple[float, str]:
        """What the tightest budget in this unit has left, and its name."""
        held, left = sum(getattr(amount, unit) for amount in self._held), [(math.inf, "")]
        for period, spent in (await self._spending.totals()).items():
            if (limit := getattr(self._settings, f"{period}_{unit}")) is not None:
                name = f"the {period}_{unit} budget of {limit:,.10g}"
                left.append((limit - getattr(spent, unit) - held, name))
        return min(left)


@asynccontextmanager
async def open_budget(
    run_id: str, settings: Settings, bills: Callable[[], Iterable[Usage]], books: Path | None = None
) -> AsyncIterator[Budget]:
    """`bills` gives all of the run's usage so far, the judge's included."""
    async with open_spending(run_id, books) as spending:
        budget = Budget(spending, settings, bills)
        try:
            yield budget
        finally:
            await budget.book()


@asynccontextmanager
async def within(seconds: float, limit: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(None if seconds == math.inf else seconds) as deadline:
            yield
    except TimeoutError:
        if not deadline.expired():
            raise
        raise BudgetExceeded(f"{limit} is spent") from None
