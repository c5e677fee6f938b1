"""Asks a model: deadlines, retries and the bill."""

import asyncio
import math
import random
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from ratchet.contracts import Contract
from ratchet.contracts.recordings import RecordedReply
from ratchet.contracts.usage import Usage
from ratchet.models.backend import (
    Backend,
    Overloaded,
    PassingFault,
    Piece,
    Profile,
    Prompt,
    Unavailable,
    estimate_tokens,
)
from ratchet.models.embedded.backend import EmbeddedModel
from ratchet.models.replies import LOOP_CHARACTERS, Reply, is_looping, stop_of, without_reasoning
from ratchet.models.served import ServedModel
from ratchet.models.text_calls import calls_in
from ratchet.service.progress import Progress
from ratchet.settings.load import Settings
from ratchet.text import counted, digest

_TRIES = 4
_THINKING_TOKENS = 64_000
_LONGEST_WAIT_SECONDS = 120
_LONGEST_BACK_OFF_SECONDS = 30
_FLOOD_CHARACTERS = 2_000_000


class Call(Contract):
    """One reply's line in the manifest."""

    model: str
    prompt_sha256: str
    seed: int
    temperature: float
    usage: Usage


class Model:
    """A model of any provider, with a log of its calls."""

    profile: Profile

    def __init__(
        self, name: str, settings: Settings, progress: Progress, backend: Backend | None = None
    ) -> None:
        self.name = name
        self.calls: list[Call] = []
        self.said: list[RecordedReply] = []
        self.is_down = False  # It has been given up for this run.
        self._settings = settings
        self._thinks_long = False
        self._may_think = True
        self._progress = progress
        self._backend: Backend = backend or (
            EmbeddedModel(name, settings, progress)
            if name.partition("/")[0] == "embedded"
            else ServedModel(name, settings)
        )

    @property
    def usage(self) -> Usage:
        return sum((call.usage for call in self.calls), Usage())

    @property
    def price(self) -> float | None:
        """For comparing models. None if it is unknown."""
        return self.cost(1000, 1000)

    @property
    def has_known_cost(self) -> bool:
        return self.price is not None

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        """One that no price list has is taken to go on as its provider has billed it so far."""
        listed = self._backend.cost(prompt_tokens, completion_tokens)
        if listed is not None or not (so_far := self.usage).cost_usd:
            return listed
        rate = so_far.cost_usd / max(so_far.prompt_tokens + so_far.completion_tokens, 1)
        return rate * (prompt_tokens + completion_tokens)

    async def open(self) -> None:
        self.profile = await self._backend.open()

    async def aclose(self) -> None:
        await self._backend.close()

    async def ask(self, prompt: Prompt, affordable: float = math.inf) -> Reply:
        """`affordable` is the most output tokens that a budget leaves."""
        most = int(min(prompt.max_tokens, affordable))
        prompt = replace(prompt, max_tokens=most, may_think=prompt.may_think and self._may_think)
        # A reply that thinking cuts off is asked for again, so both must fit.
        room = int(min(self.profile.context_tokens, affordable - most)) - prompt.tokens
        roomy = replace(prompt, max_tokens=min(self.profile.output_tokens, room, _THINKING_TOKENS))
        can_raise = roomy.max_tokens > most
        reply = await self._ask_patiently(roomy if can_raise and self._thinks_long else prompt)
        if _ran_out_thinking(reply) and can_raise and not self._thinks_long:
            self._thinks_long = True
            await self._progress.note(
                f"{self.name} used up its {most:,} output tokens on thinking; "
                f"raising the limit to {roomy.max_tokens:,}."
            )
            reply = await self._ask_patiently(roomy)
        if reply.reasoned and reply.stop in ("length", "loop") and not reply.text.strip():
            self._may_think = False  # Where that can be asked of it.
        return reply

    async def _ask_patiently(self, prompt: Prompt) -> Reply:
        failures: list[PassingFault] = []

        def gives_up(state: RetryCallState) -> bool:
            if isinstance(fault := _fault_in(state), Overloaded):
                return state.idle_for + state.upcoming_sleep > self._settings.overload_timeout
            failures.append(fault)
            return len(failures) >= _TRIES

        async def announce(state: RetryCallState) -> None:
            wait = f"{state.upcoming_sleep:.0f}"
            await self._progress.stage(f"Trying again in {wait} s. {_fault_in(state)}")

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(PassingFault),
            stop=gives_up,
            wait=_back_off,
            before_sleep=announce,
            reraise=True,
        )
        try:
            reply: Reply = await retrying(self._ask_once, prompt)
        except PassingFault as fault:
            tries = counted(retrying.statistics["attempt_number"], "time")
            raise Unavailable(f"{fault} (tried {tries})") from None
        return reply

    async def _ask_once(self, prompt: Prompt) -> Reply:
        pieces: list[Piece] = []
        try:
            await self._listen(prompt, pieces)
        finally:
            if pieces:
                self._charge(prompt, pieces)
        await self._progress.tokens("\n" if prompt.lead else "")
        said = "".join(piece.text for piece in pieces).encode(errors="replace").decode()
        text, stop = without_reasoning(said), stop_of(pieces)
        calls = tuple(call for piece in pieces for call in piece.calls)
        if not (pieces and (text.strip() or calls or stop or prompt.lead or prompt.may_be_silent)):
            raise PassingFault(f'Model "{self.name}" sent an empty reply.')
        has_thought = any(piece.thinking for piece in pieces)
        unsealed = tuple(call.model_copy(update={"seal": {}}) for call in calls)
        self._record(
            prompt, said, has_thought=has_thought, cut_off=bool(stop), stop=stop, calls=unsealed
        )
        # Some servers hide the thinking, and then the reply is merely empty.
        reasoned = text != said or has_thought or not (text or any(p.arguments for p in pieces))
        if prompt.tools and not calls:
            text, calls = calls_in(text, prompt.tools)
        return Reply(text, stop, reasoned, calls, pieces[-1].seal)

    async def _listen(self, prompt: Prompt, pieces: list[Piece]) -> None:
        settings, now = self._settings, asyncio.get_running_loop().time
        end, heard, latest = now() + settings.reply_timeout, 0, ""
        try:
            async with (
                asyncio.timeout_at(min(end, now() + settings.first_token_timeout)) as deadline,
                aclosing(self._backend.stream(prompt)) as stream,
            ):
                async for piece in stream:
                    pieces.append(piece)
                    if words := piece.words:
                        heard, latest = heard + len(words), (latest + words)[-LOOP_CHARACTERS:]
                        deadline.reschedule(min(end, now() + settings.idle_timeout))
                        await self._progress.tokens(words if prompt.is_watched else "")
                    if is_looping(latest) or heard > _FLOOD_CHARACTERS:
                        pieces.append(Piece(stop="loop" if is_looping(latest) else "length"))
                        return
        except TimeoutError:
            silence = "idle_timeout" if heard else "first_token_timeout"
            setting = "reply_timeout" if now() >= end else silence
            raise Unavailable(
                f'Model "{self.name}" did not answer within its {setting} of '
                f"{getattr(settings, setting):g} s. If it is only slow, raise that setting."
            ) from None

    def _record(self, prompt: Prompt, text: str, **details: Any) -> None:
        """The reply that was last charged for."""
        call = self.calls[-1]
        self.said.append(
            RecordedReply(
                prompt_sha256=call.prompt_sha256,
                seed=prompt.seed,
                text=text,
                tokens=(call.usage.prompt_tokens, call.usage.completion_tokens),
                cost_usd=call.usage.cost_usd,
                **details,
            )
        )

    def _charge(self, prompt: Prompt, pieces: list[Piece]) -> None:
        last, said = pieces[-1], "".join(piece.words for piece in pieces)
        read, written = last.tokens or (prompt.tokens, estimate_tokens(said))
        usage = Usage(
            model_calls=1,
            prompt_tokens=read,
            completion_tokens=written,
            cached_tokens=last.cached_tokens,
            cost_usd=self.cost(read, written) if last.cost is None else last.cost,
        )
        self.calls.append(
            Call(
                model=self.name,
                prompt_sha256=digest(prompt.text),
                seed=prompt.seed,
                temperature=prompt.temperature,
                usage=usage,
            )
        )


def _ran_out_thinking(reply: Reply) -> bool:
    return reply.stop == "length" and reply.reasoned


def _fault_in(state: RetryCallState) -> PassingFault:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, PassingFault)
    return fault


def _back_off(state: RetryCallState) -> float:
    longest = min(2.0 ** min(state.attempt_number - 1, 10), _LONGEST_BACK_OFF_SECONDS)
    jittered = random.uniform(0.5, 1) * longest
    return min(max(_fault_in(state).retry_after, jittered), _LONGEST_WAIT_SECONDS)


async def require_reviewer(settings: Settings, progress: Progress) -> None:
    """Better to hear that the judge model is away now than after the last attempt."""
    if name := settings.reviewer:
        async with aclosing(Model(name, settings, progress)) as model:
            await model.open()
