"""Models behind an HTTP API, through litellm."""

import asyncio
import logging
import os
import re
import threading
from collections.abc import AsyncGenerator, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any

import httpx

from ratchet.errors import EnvironmentFault, InputError, RatchetError
from ratchet.models import ollama
from ratchet.models.backend import PassingFault, Piece, Profile, Prompt, PromptTooLong
from ratchet.redaction import redact
from ratchet.settings.load import Settings
from ratchet.text import clip
from ratchet.tls import certificates

_UNKNOWN_CONTEXT = 32_768
_OVERFLOW = re.compile(r"context (length|window|size)|prompt is too long|too many tokens", re.I)
_UNREACHABLE = ("ConnectError", "ConnectTimeout", "ClientConnectorError", "ConnectionRefusedError")


@cache
def _litellm() -> Future[Any]:
    """Import litellm, which takes seconds, on a thread that Ctrl-C need not wait for."""
    loaded: Future[Any] = Future()

    def load() -> None:
        os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Or it calls home on import.
        os.environ["LITELLM_MODE"] = "PRODUCTION"  # Or it takes endpoints from a stray .env.
        try:
            import litellm

            litellm.suppress_debug_info = True
            logging.getLogger("LiteLLM").disabled = True  # It would log errors unredacted.
            loaded.set_result(litellm)
        except Exception as error:
            loaded.set_exception(EnvironmentFault(f"litellm does not load: {error!r}"))

    threading.Thread(target=load, daemon=True).start()
    return loaded


class ServedModel:
    """The backend for Ollama and the cloud providers."""

    def __init__(self, name: str, settings: Settings) -> None:
        self._name = name
        self._settings = settings
        self._is_ollama = name.startswith(ollama.PREFIXES)
        # litellm's plain `ollama/` route reports a cut-off reply as complete.
        route = f"ollama_chat/{name.partition('/')[2]}" if self._is_ollama else name
        self._options: dict[str, Any] = {"model": route}
        self._library: Any = None
        self._template = ""  # Ollama's.

    async def open(self) -> Profile:
        profile = await self._open_ollama() if self._is_ollama else None
        self._library = await asyncio.shield(asyncio.wrap_future(_litellm()))
        return profile or self._open_provider()

    async def _open_ollama(self) -> Profile:
        name = self._name.partition("/")[2]
        description = await ollama.describe(name)
        profile = ollama.profile_of(description, self._settings.context_tokens)
        self._template = description.get("template") or ""
        # Left alone, Ollama cuts a prompt to 4,096 tokens and says nothing.
        self._options |= {
            "api_base": ollama.base_url(),
            "num_ctx": profile.context_tokens,
            "extra_body": {"truncate": False, "shift": False},
        }
        return profile

    def _open_provider(self) -> Profile:
        try:
            provider = self._library.get_llm_provider(self._name)[1]
        except Exception:
            raise InputError(
                f'Unknown model "{self._name}". Name its provider too: ollama/NAME, '
                "anthropic/NAME, openai/NAME or embedded."
            ) from None
        base = os.environ.get("OPENAI_API_BASE") or os.environ.get("OPENAI_BASE_URL")
        if provider == "openai" and base:
            key = os.environ.get("OPENAI_API_KEY") or "none"
            self._options |= {"api_base": base, "api_key": key}
        elif provider in ("openai", "anthropic"):
            variable = f"{provider.upper()}_API_KEY"
            if not os.environ.get(variable):
                raise InputError(f'Model "{self._name}" needs {variable}. Set it and try again.')
        info = self._info()
        context = self._settings.context_tokens or info.get("max_input_tokens") or _UNKNOWN_CONTEXT
        output = min(info.get("max_output_tokens") or context, context // 2)
        return Profile(context, output, small=context <= 8192)

    def _info(self) -> dict[str, Any]:
        known = self._library.model_cost
        return dict(known.get(self._name) or known.get(self._name.partition("/")[2]) or {})

    async def stream(self, prompt: Prompt) -> AsyncGenerator[Piece]:
        if prompt.lead and ollama.ends_every_turn(self._template):
            name, context = self._name.partition("/")[2], self._options["num_ctx"]
            yield await ollama.finish_line(name, self._template, prompt, context)
            return
        response = None
        try:
            response = await self._library.acompletion(
                messages=prompt.messages,
                max_tokens=prompt.max_tokens,
                temperature=prompt.temperature,
                seed=prompt.seed,
                stop=["\n"] if prompt.lead else None,
                stream=True,
                stream_options={"include_usage": True},
                drop_params=True,
                max_retries=0,
                timeout=self._settings.reply_timeout,
                **self._options,
            )
            async for chunk in response:
                yield _piece(chunk)
        except Exception as error:
            raise self._explain(error) from None
        finally:
            if response is not None:
                with suppress(Exception):
                    await response.aclose()

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        if self._is_ollama:
            return None if self._name.endswith("cloud") else 0.0
        if not self._info():
            return None
        try:
            return float(
                sum(self._library.cost_per_token(self._name, prompt_tokens, completion_tokens))
            )
        except Exception:
            return None

    async def close(self) -> None:
        """litellm's connections are shared with other runs, so they stay open."""

    async def require_listener(self) -> None:
        """Check that a server of the user's own is there, without spending a token."""
        if base := self._options.get("api_base"):
            try:
                async with httpx.AsyncClient(timeout=10, verify=certificates()) as client:
                    await client.get(base)
            except (httpx.HTTPError, httpx.InvalidURL):
                raise self._unreachable() from None

    def _unreachable(self) -> EnvironmentFault:
        where = redact(self._options.get("api_base", "its provider's address"))
        return EnvironmentFault(
            f'Model "{self._name}" is not answering at {where}. '
            "Start the server or check the address, or pass --models."
        )

    def _explain(self, error: Exception) -> RatchetError:
        causes = list(_causes(error))
        words = re.sub(r"litellm\.\w+: ", "", str(error)).split("Traceback")[0]
        detail = clip(" ".join(redact(words).split()), 300)
        status = getattr(error, "status_code", 500)
        if any(type(cause).__name__ in _UNREACHABLE for cause in causes):
            return self._unreachable()
        if status != 429 and _OVERFLOW.search(str(error)):
            return PromptTooLong(f'The prompt does not fit "{self._name}": {detail}')
        if status == 404:
            return InputError(f'Unknown model "{self._name}": {detail}')
        if status in (401, 403):
            return EnvironmentFault(f'The API key for "{self._name}" was refused: {detail}')
        # A crash of Ollama's runner in mid-stream arrives as a 400.
        if status in (408, 409, 429) or status >= 500 or self._is_ollama:
            return PassingFault(f'Model "{self._name}" failed: {detail}', _retry_after(causes))
        return EnvironmentFault(f'Model "{self._name}" refused the request: {detail}')


def _piece(chunk: Any) -> Piece:
    usage = getattr(chunk, "usage", None)
    tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else None
    if not chunk.choices:
        return Piece(tokens=tokens)
    choice = chunk.choices[0]
    thinking = getattr(choice.delta, "reasoning_content", None) or ""
    return Piece(choice.delta.content or "", thinking, choice.finish_reason == "length", tokens)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(12):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _retry_after(causes: list[BaseException]) -> float:
    for cause in causes:
        headers = getattr(getattr(cause, "response", None), "headers", {})
        with suppress(KeyError, ValueError):
            return float(headers["retry-after"])
    return 0
