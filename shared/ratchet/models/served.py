"""Models behind an HTTP API: through litellm, or directly where it would add nothing."""

import asyncio
import logging
import os
import threading
from collections.abc import AsyncGenerator
from concurrent.futures import Future
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import cache
from typing import Any

import httpx

from ratchet.errors import EnvironmentFault, InputError
from ratchet.models import direct, faults, ollama, refused_parameters
from ratchet.models.backend import Piece, Profile, Prompt, Unavailable
from ratchet.models.chunks import Chunks
from ratchet.models.text_calls import as_text
from ratchet.proxies import spare_loopback
from ratchet.redaction import redact
from ratchet.settings.load import Settings
from ratchet.text import digest
from ratchet.tls import certificates

_UNKNOWN_CONTEXT = 32_768
_KEYED = ("openai", "anthropic")
# Claude caches only up to a mark: the rules, the first prompt, and all that has been said.
_CACHE_MARKS = [{"location": "message", "index": index} for index in (0, 1, -1)]


@cache
def _litellm() -> Future[Any]:
    """Import litellm, which takes seconds, on a thread that Ctrl-C need not wait for."""
    loaded: Future[Any] = Future()

    def load() -> None:
        os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Or it calls home on import.
        os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"  # Or before asking Claude.
        os.environ["LITELLM_MODE"] = "PRODUCTION"  # Or it takes endpoints from a stray .env.
        try:
            import litellm

            litellm.suppress_debug_info = True
            litellm.disable_aiohttp_transport = True  # It knows no SOCKS proxy.
            litellm.REPEATED_STREAMING_CHUNK_LIMIT = 10**9  # It would call a loop a server's fault.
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
        self._chosen: dict[str, Any] = dict(settings.model_options.get(name, {}))  # By the user.
        self._library: Any = None  # litellm, if it is needed.
        self._described: dict[str, Any] = {}  # By Ollama.
        self._refused: set[str] = set()
        self._calls_tools = True

    async def open(self) -> Profile:
        spare_loopback(str(self._chosen.get("api_base", "")))
        profile = await self._open_ollama() if self._is_ollama else None
        if self._needs_litellm():
            self._library = await asyncio.shield(asyncio.wrap_future(_litellm()))
        profile = profile or self._open_provider()
        self._refused = refused_parameters.remembered(self._server)
        self._calls_tools = bool(self._chosen.pop("calls_tools", profile.calls_tools))
        return replace(profile, calls_tools=self._calls_tools)

    def _needs_litellm(self) -> bool:
        if self._chosen.keys() - direct.OPTIONS or "SSL_VERIFY" in os.environ:  # litellm's own.
            return True
        is_own = self._name.startswith("openai/") and "responses/" not in self._name and self._base
        return not (self._is_ollama or (is_own and not direct.is_listed(self._name)))

    @property
    def _base(self) -> str | None:
        """Of a server in OpenAI's protocol."""
        given = os.environ.get("OPENAI_API_BASE") or os.environ.get("OPENAI_BASE_URL")
        return str(self._chosen.get("api_base", given) or "") or None

    async def _open_ollama(self) -> Profile:
        self._described = await ollama.describe(self._name.partition("/")[2])
        context = self._chosen.pop("num_ctx", self._settings.context_tokens)
        profile = ollama.profile_of(self._described, context)
        # Left alone, Ollama cuts a prompt to 4,096 tokens and says nothing.
        self._options |= {
            "api_base": ollama.base_url(),
            "num_ctx": profile.context_tokens,
            "extra_body": ollama.NEVER_CUT,
        }
        return profile

    def _open_provider(self) -> Profile:
        try:
            provider = self._library.get_llm_provider(self._name)[1] if self._library else "openai"
        except Exception:
            raise InputError(
                f'Unknown model "{self._name}". Name its provider too: ollama/NAME, '
                "anthropic/NAME, openai/NAME or embedded."
            ) from None
        if provider == "openai" and (base := self._base):
            key = os.environ.get("OPENAI_API_KEY") or "none"
            self._options |= {"api_base": base, "api_key": key}
        elif provider in _KEYED and not os.environ.get(variable := f"{provider.upper()}_API_KEY"):
            raise InputError(f'Model "{self._name}" needs {variable}. Set it and try again.')
        info = self._info()
        if not info and provider != "anthropic" and "reasoning_effort" in self._chosen:
            self._options["allowed_openai_params"] = ["reasoning_effort"]  # Or litellm drops it.
        context = self._settings.context_tokens or info.get("max_input_tokens") or _UNKNOWN_CONTEXT
        output = min(info.get("max_output_tokens") or context, context // 2)
        library = self._library
        takes = (library.get_supported_openai_params(self._name) or ()) if library else ["tools"]
        calls_tools = "tools" in takes and info.get("supports_function_calling") is not False
        return Profile(context, output, small=context <= 8192, calls_tools=calls_tools)

    def _info(self) -> dict[str, Any]:
        known = self._library.model_cost if self._library else {}
        return dict(known.get(self._name) or known.get(self._name.partition("/")[2]) or {})

    @property
    def _server(self) -> str:
        return f"{self._name} {self._options.get('api_base', '')}"

    async def stream(self, prompt: Prompt) -> AsyncGenerator[Piece]:
        if prompt.lead and ollama.ends_every_turn(template := self._described.get("template", "")):
            name, context = self._name.partition("/")[2], self._options["num_ctx"]
            yield await ollama.finish_line(name, template, prompt, context)
            return
        refused, has_begun = set(self._refused), False
        while True:
            request = self._request(prompt, refused)
            try:
                async with aclosing(self._pieces(request)) as pieces:
                    async for piece in pieces:
                        has_begun = True
                        yield piece
                break
            except Exception as error:
                if faults.is_refusal(error):
                    yield Piece(stop="refusal")
                    return
                refused.add(self._culprit(error, {} if has_begun else request))
        if refused - self._refused:  # Only now is it known that they were the cause.
            self._refused |= refused
            refused_parameters.remember(self._server, self._refused)

    def _request(self, prompt: Prompt, refused: set[str]) -> dict[str, Any]:
        is_conversation = bool(prompt.tools or prompt.history)
        prompt = prompt if self._calls_tools and "tools" not in refused else as_text(prompt)
        request: dict[str, Any] = {
            "messages": prompt.messages,
            "tools": [{"type": "function", "function": t._asdict()} for t in prompt.tools] or None,
            "max_tokens": prompt.max_tokens,
            "temperature": prompt.temperature,
            "seed": prompt.seed,
            "stop": ["\n"] if prompt.lead else None,
            "stream_options": {"include_usage": True},
        }
        if self._is_ollama:
            request |= ollama.sampling(self._name, self._described, prompt, is_conversation)
        elif is_conversation:
            request["temperature"] = prompt.temperature or None  # Greedy models repeat themselves.
            request |= self._caching(prompt)
        chosen = {k: v for k, v in self._chosen.items() if prompt.may_think or k != "think"}
        return refused_parameters.without(refused, request | self._options | chosen)

    def _caching(self, prompt: Prompt) -> dict[str, Any]:
        if "claude" in self._name or self._name.startswith("anthropic/"):
            return {"cache_control_injection_points": _CACHE_MARKS}
        is_openai = self._name.startswith("openai/") and "api_base" not in self._options
        return {"prompt_cache_key": digest(prompt.user)[:32]} if is_openai else {}

    async def _pieces(self, request: dict[str, Any]) -> AsyncGenerator[Piece]:
        response, chunks = None, Chunks()
        try:
            response = await self._started(request)
            async for chunk in response:
                yield chunks.read(chunk)
            yield replace(chunks.ending(), cost=self._bill(chunks.usage))
        finally:
            if response is not None:
                with suppress(Exception):
                    await response.aclose()

    async def _started(self, request: dict[str, Any]) -> Any:
        seconds = self._settings.reply_timeout
        if self._library is None:
            chunks = direct.ollama_chunks if self._is_ollama else direct.openai_chunks
            return chunks(request, seconds)
        own = {"drop_params": True, "max_retries": 0, "timeout": seconds}
        return await self._library.acompletion(**own | request | {"stream": True})

    def _culprit(self, error: Exception, request: dict[str, Any]) -> str:
        """The parameter to do without. Any other fault is raised."""
        if faults.is_unreachable(error):
            raise self._unreachable() from None
        fault = faults.fault_of(error, self._name, self._is_ollama)
        is_about_the_request = getattr(error, "status_code", 0) in (400, 404, 422, 500)
        if is_about_the_request and not faults.is_about_size_or_load(fault):
            complaint = faults.detail_of(error, 1000)
            if name := refused_parameters.named_in(complaint, request):
                return name
        raise fault from None

    def _bill(self, usage: Any) -> float | None:
        """What the provider states, or else by the price list, with cached tokens at their own."""
        if isinstance(stated := getattr(usage, "cost", None), int | float):
            return float(stated)
        return self._priced(usage.prompt_tokens, usage.completion_tokens, usage) if usage else None

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        return self._priced(prompt_tokens, completion_tokens)

    def _priced(self, read: int, written: int, usage: Any = None) -> float | None:
        if self._is_ollama:
            return None if self._name.endswith("cloud") else 0.0
        if self._info():
            with suppress(Exception):
                parts = self._library.cost_per_token(self._name, read, written, usage_object=usage)
                return float(sum(parts))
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

    def _unreachable(self) -> Unavailable:
        where = redact(self._options.get("api_base", "its provider's address"))
        return Unavailable(
            f'Model "{self._name}" is not answering at {where}. '
            "Start the server or check the address, or pass --models."
        )
