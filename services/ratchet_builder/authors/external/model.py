"""An outside agent among a run's models: found, billed and recorded as they are."""

import math
import os
import shutil
import tempfile
import tomllib
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from ratchet.contracts.usage import Usage
from ratchet.errors import InputError, did_you_mean
from ratchet.models.backend import Backend, Piece, Profile, Prompt, Unavailable
from ratchet.models.client import Model
from ratchet.service.progress import Progress
from ratchet.settings.authors import OutsideAgent
from ratchet.settings.load import Settings, agent_home
from ratchet_builder.authors.external.session import Allowance, Session, Tools

_PROFILE = Profile(context_tokens=128_000, output_tokens=16_000, small=False, calls_tools=True)
_CACHED_SHARE = 0.1  # Of the price of a token that is read.


class OutsideModel(Model):
    """A whole turn is one call, whose recorded reply is the files that it left."""

    def __init__(
        self, name: str, settings: Settings, progress: Progress, player: Backend | None
    ) -> None:
        self.program, self._player = Program(name, settings), player
        super().__init__(name, settings, progress, player or self.program)

    @property
    def has_known_cost(self) -> bool:
        return self.name == "claude" or super().has_known_cost

    async def take_turn(
        self, prompt: Prompt, work: Callable[[], Awaitable[str]], bill: Callable[[], Piece]
    ) -> str:
        """A turn that is cut short is still paid for. In a replay, `work` is not done."""
        if self._player:
            pieces = [piece async for piece in self._player.stream(prompt)]
            self._charge(prompt, pieces)
            text = pieces[0].text
        else:
            try:
                text = await work()
            finally:
                self._charge(prompt, [bill()])
        self._record(prompt, text)
        return text


class Program:
    """As a backend, it answers a plain prompt from an empty folder."""

    agent: OutsideAgent

    def __init__(self, name: str, settings: Settings) -> None:
        self._name, self._settings = name, settings

    async def open(self) -> Profile:
        known = tomllib.loads(Path(__file__).with_name("profiles.toml").read_text("utf-8"))
        own = self._settings.authors.get(self._name)
        given = own.model_dump(exclude_unset=True) if own else {}
        agent = OutsideAgent(**known.get(self._name, {}) | given)
        where = f'`command` under [authors."{self._name}"] in {agent_home() / "config.toml"}'
        if not agent.command:
            hint = did_you_mean(self._name, [*known, *self._settings.authors])
            raise InputError(f'The author "{self._name}" is not known.{hint} Or give its {where}.')
        if not (program := shutil.which(Path(agent.command[0]).expanduser())):
            raise Unavailable(
                f"{agent.command[0]} is not on PATH. Install it, or give its {where}."
            )
        command = os.fspath(Path(program).absolute()), *agent.command[1:]
        self.agent = agent.model_copy(update={"command": command})
        return _PROFILE

    def session(
        self,
        folder: Path,
        tools: Tools | None,
        show: Callable[[str], Awaitable[None]],
        closing: AsyncExitStack,
    ) -> Session:
        from ratchet_builder.authors.external.acp import Acp  # Few runs need these.
        from ratchet_builder.authors.external.command import Claude, Codex

        kind: type[Session] = {"claude": Claude, "codex": Codex}.get(self._name, Acp)
        return kind(self._name, self.agent, folder, tools, show, closing)

    def bill_since(self, before: Usage, now: Usage) -> Piece:
        read = now.prompt_tokens - before.prompt_tokens
        written = now.completion_tokens - before.completion_tokens
        cached = now.cached_tokens - before.cached_tokens
        if now.cost_usd is None:
            cost = self.cost(round(read - cached * (1 - _CACHED_SHARE)), written)
        else:
            cost = now.cost_usd - (before.cost_usd or 0)
        return Piece(tokens=(read, written), cached_tokens=cached, cost=cost)

    async def stream(self, prompt: Prompt) -> AsyncGenerator[Piece]:
        async def unseen(_: str) -> None:
            pass

        async with AsyncExitStack() as closing:
            folder = Path(closing.enter_context(tempfile.TemporaryDirectory()))
            session = self.session(folder, None, unseen, closing)
            said = (message["content"] or "" for message in prompt.messages)
            text = "\n\n".join(["Use no tool. Answer in your reply.", *said])
            words = await session.say(text, Allowance(math.inf, math.inf))
        yield replace(self.bill_since(Usage(), session.usage), text=words)

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        own = self._settings.authors.get(self._name)
        if not (prices := own and own.usd_per_million):
            return None
        return (prices[0] * prompt_tokens + prices[1] * completion_tokens) / 1e6

    async def close(self) -> None:
        """Each session ends with the stack that it was given."""
