"""Asks a model: deadlines, retries and the bill."""

import asyncio
import hashlib
import math
import random
import re
from contextlib import aclosing
from dataclasses import dataclass, replace

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt

from ratchet.contracts import Contract
from ratchet.contracts.recordings import RecordedReply
from ratchet.contracts.usage import Usage
from ratchet.errors import EnvironmentFault
from ratchet.models.backend import Backend, PassingFault, Piece, Profile, Prompt, estimate_tokens
from ratchet.models.embedded.backend import EmbeddedModel
from ratchet.models.served import ServedModel
from ratchet.service.progress import Progress
from ratchet.settings.load import Settings

_TRIES = 4
_THINKING_TOKENS = 32_000
_LONGEST_WAIT_SECONDS = 120
_FLOOD_CHARACTERS = 2_000_000
_LEADING_REASONING = re.compile(r"\A\s*<(think|thinking)>.*?(?:</\1>|\Z)", re.S)


class Call(Contract):
    """One reply's line in the manifest."""

    model: str
    prompt_sha256: str
    seed: int
    temperature: float
    usage: Usage


@dataclass(frozen=True)
class Reply:
    """What a model said."""

    text: str  # Without leading reasoning.
    cut_off: bool
    reasoned: bool


class Model:
    """A model of any provider, with a log of its calls."""

    profile: Profile

    def __init__(
        self, name: str, settings: Settings, progress: Progress, backend: Backend | None = None
    ) -> None:
        self.name = name
        self.calls: list[Call] = []
        self.said: list[RecordedReply] = []
        self._settings = settings
        self._thinks_long = False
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

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        return self._backend.cost(prompt_tokens, completion_tokens)

    async def open(self) -> None:
        self.profile = await self._backend.open()

    async def aclose(self) -> None:
        await self._backend.close()

    async def ask(self, prompt: Prompt, affordable: float = math.inf) -> Reply:
        """`affordable` is the most output tokens that a budget leaves."""
        prompt = replace(prompt, max_tokens=int(min(prompt.max_tokens, affordable)))
        room = self.profile.context_tokens - estimate_tokens(prompt.text)
        # A reply that thinking cuts off is asked for again, so both must fit.
        room = int(min(room, affordable - prompt.max_tokens - estimate_tokens(prompt.text)))
        roomy = replace(prompt, max_tokens=min(self.profile.output_tokens, room, _THINKING_TOKENS))
        can_raise = roomy.max_tokens > prompt.max_tokens
        reply = await self._ask_patiently(roomy if can_raise and self._thinks_long else prompt)
        if reply.cut_off and reply.reasoned and can_raise and not self._thinks_long:
            self._thinks_long = True
            await self._progress.note(
                f"{self.name} used up its {prompt.max_tokens:,} output tokens on thinking; "
                f"raising the limit to {roomy.max_tokens:,}."
            )
            return await self._ask_patiently(roomy)
        return reply

    async def _ask_patiently(self, prompt: Prompt) -> Reply:
        async def announce(state: RetryCallState) -> None:
            cause = state.outcome and state.outcome.exception()
            await self._progress.stage(f"Trying again in {state.upcoming_sleep:.0f} s. {cause}")

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(PassingFault),
            stop=stop_after_attempt(_TRIES),
            wait=_back_off,
            before_sleep=announce,
            reraise=True,
        )
        try:
            reply: Reply = await retrying(self._ask_once, prompt)
        except PassingFault as fault:
            raise EnvironmentFault(f"{fault} (tried {_TRIES} times)") from None
        return reply

    async def _ask_once(self, prompt: Prompt) -> Reply:
        pieces: list[Piece] = []
        try:
            await self._listen(prompt, pieces)
        finally:
            if pieces:
                self._charge(prompt, pieces)
        said, call = "".join(piece.text for piece in pieces), self.calls[-1] if pieces else None
        await self._progress.tokens("\n" if prompt.lead else "")
        text = _LEADING_REASONING.sub("", said)
        # Some servers hide the thinking, and then the reply is merely empty.
        reasoned = text != said or not text or any(piece.thinking for piece in pieces)
        cut_off = any(piece.cut_off for piece in pieces)
        if not (text.strip() or cut_off or prompt.lead):
            raise PassingFault(f'Model "{self.name}" sent an empty reply.')
        usage = call.usage if call else Usage()
        self.said.append(
            RecordedReply(
                prompt_sha256=call.prompt_sha256 if call else "",
                seed=prompt.seed,
                text=said.encode(errors="replace").decode(),
                has_thought=any(piece.thinking for piece in pieces),
                cut_off=cut_off,
                tokens=(usage.prompt_tokens, usage.completion_tokens),
            )
        )
        return Reply(text, cut_off, reasoned)

    async def _listen(self, prompt: Prompt, pieces: list[Piece]) -> None:
        settings, now = self._settings, asyncio.get_running_loop().time
        end, heard = now() + settings.reply_timeout, 0
        try:
            async with (
                asyncio.timeout_at(min(end, now() + settings.first_token_timeout)) as deadline,
                aclosing(self._backend.stream(prompt)) as stream,
            ):
                async for piece in stream:
                    pieces.append(piece)
                    if words := piece.thinking + piece.text:
                        heard += len(words)
                        deadline.reschedule(min(end, now() + settings.idle_timeout))
                        await self._progress.tokens(words if prompt.is_watched else "")
                    if heard > _FLOOD_CHARACTERS:
                        pieces.append(Piece(cut_off=True))  # The server ignores the limit.
                        return
        except TimeoutError:
            silence = "idle_timeout" if heard else "first_token_timeout"
            setting = "reply_timeout" if now() >= end else silence
            raise EnvironmentFault(
                f'Model "{self.name}" did not answer within its {setting} of '
                f"{getattr(settings, setting):g} s. If it is only slow, raise that setting."
            ) from None

    def _charge(self, prompt: Prompt, pieces: list[Piece]) -> None:
        asked = prompt.text
        said = "".join(piece.thinking + piece.text for piece in pieces)
        counts = [piece.tokens for piece in pieces if piece.tokens]
        read, written = counts[-1] if counts else (estimate_tokens(asked), estimate_tokens(said))
        usage = Usage(
            model_calls=1,
            prompt_tokens=read,
            completion_tokens=written,
            cost_usd=self.cost(read, written),
        )
        self.calls.append(
            Call(
                model=self.name,
                prompt_sha256=hashlib.sha256(asked.encode()).hexdigest(),
                seed=prompt.seed,
                temperature=prompt.temperature,
                usage=usage,
            )
        )


def _back_off(state: RetryCallState) -> float:
    cause = state.outcome and state.outcome.exception()
    asked = cause.retry_after if isinstance(cause, PassingFault) else 0
    jittered = random.uniform(0.25, 0.5) * 2.0**state.attempt_number
    return min(max(asked, jittered), _LONGEST_WAIT_SECONDS)


async def require_reviewer(settings: Settings, progress: Progress) -> None:
    """Better to hear that the judge model is away now than after the last attempt."""
    if name := settings.reviewer:
        async with aclosing(Model(name, settings, progress)) as model:
            await model.open()
