"""Speaks to Ollama, or to a server of the user's own, without litellm, which takes seconds to load.

It takes litellm's arguments and gives chunks in its form, so that one backend serves both ways.
"""

import json
import os
import secrets
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import httpx

from ratchet.tls import certificates

OPTIONS = {"api_base", "calls_tools", "num_ctx", "temperature", "think"}
"""The user's options that need no translating."""

_PRICE_LIST = "model_prices_and_context_window_backup.json"
_SAMPLING = ("temperature", "seed", "stop", "num_ctx")


class Refused(Exception):
    """The server's own error."""

    def __init__(self, status: int, said: str, response: httpx.Response) -> None:
        super().__init__(said)
        self.status_code, self.response = status, response


class _Fields(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        return self.get(name)


def is_listed(name: str) -> bool:
    """Whether litellm may know its price and its limits."""
    spec = find_spec("litellm")
    listing = Path(spec.origin if spec and spec.origin else "").with_name(_PRICE_LIST)
    text = listing.read_bytes() if listing.exists() else None
    return text is None or any(f'"{n}":'.encode() in text for n in (name, name.partition("/")[2]))


async def openai_chunks(request: Mapping[str, Any], seconds: float) -> AsyncGenerator[Any]:
    body = {k: v for k, v in request.items() if v is not None and not k.startswith("api_")}
    body |= {"model": request["model"].partition("/")[2], "stream": True}
    url = f"{request['api_base'].rstrip('/')}/chat/completions"
    async with _posted(url, body, request["api_key"], seconds) as response:
        async for line in _lines(response):
            if (data := line.removeprefix(b"data:").strip()) == b"[DONE]":
                return
            if data and line.startswith(b"data:"):
                chunk = _parsed(data, response)
                for choice in chunk.choices or ():
                    choice["delta"] = delta = choice.delta or _Fields()
                    delta["reasoning_content"] = delta.reasoning_content or delta.reasoning
                    for call in delta.tool_calls or ():
                        call["function"] = call.function or _Fields()
                yield chunk


async def ollama_chunks(request: Mapping[str, Any], seconds: float) -> AsyncGenerator[Any]:
    options = {name: request.get(name) for name in _SAMPLING}
    options["num_predict"] = request.get("max_tokens", request.get("max_completion_tokens"))
    body = {
        "model": request["model"].partition("/")[2],
        "messages": list(map(_for_ollama, request["messages"])),
        "options": {name: value for name, value in options.items() if value is not None},
        **{name: request[name] for name in ("tools", "think") if request.get(name) is not None},
        **request["extra_body"],
        "stream": True,
    }
    url, key = f"{request['api_base']}/api/chat", os.environ.get("OLLAMA_API_KEY")
    async with _posted(url, body, key, seconds) as response:
        async for line in _lines(response):
            if line.strip():
                yield _from_ollama(said := _parsed(line, response))
                if said.done:
                    return
        raise Refused(500, "Its reply ended early.", response)


def _for_ollama(message: Mapping[str, Any]) -> dict[str, Any]:
    sent = {name: message[name] for name in ("role", "content", "tool_call_id") if name in message}
    if thinking := message.get("reasoning_content"):
        sent["thinking"] = thinking
    if calls := [call["function"] for call in message.get("tool_calls", ())]:
        sent["tool_calls"] = [
            {"function": call | {"arguments": json.loads(call["arguments"])}} for call in calls
        ]
    return sent


def _from_ollama(said: _Fields) -> _Fields:
    message, counts = said.message or _Fields(), (said.prompt_eval_count, said.eval_count)
    calls = [
        _Fields(
            id=f"call_{secrets.token_hex(8)}",
            function=_Fields(
                name=call.function.name, arguments=json.dumps(call.function.arguments)
            ),
        )
        for call in message.tool_calls or ()
    ]
    delta = _Fields(content=message.content, reasoning_content=message.thinking, tool_calls=calls)
    usage = _Fields(prompt_tokens=counts[0] or 0, completion_tokens=counts[1] or 0)
    choice = _Fields(delta=delta, finish_reason=said.done_reason)
    return _Fields(choices=[choice], usage=usage if any(counts) else None)


@asynccontextmanager
async def _posted(
    url: str, body: Mapping[str, Any], key: str | None, seconds: float
) -> AsyncIterator[httpx.Response]:
    headers = {"Content-Type": "application/json"}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    async with (
        httpx.AsyncClient(timeout=seconds, verify=certificates(), follow_redirects=True) as client,
        client.stream("POST", url, content=json.dumps(body), headers=headers) as response,
    ):
        if not response.is_success:
            await response.aread()
            raise Refused(response.status_code, response.text, response)
        yield response


async def _lines(response: httpx.Response) -> AsyncIterator[bytes]:
    """httpx would also end one at U+2028, which JSON may hold as it is."""
    rest = b""
    async for data in response.aiter_bytes():
        *whole, rest = (rest + data).split(b"\n")
        for line in whole:
            yield line
    yield rest


def _parsed(data: bytes, response: httpx.Response) -> _Fields:
    found = json.loads(data.decode(errors="replace"), object_hook=_Fields)
    if not isinstance(found, _Fields):
        raise Refused(500, "Its reply is not in the protocol's form.", response)
    if error := found.error:  # It can come under HTTP 200.
        code = error.code if isinstance(error, _Fields) else None
        raise Refused(code if isinstance(code, int) else 500, json.dumps(error), response)
    return found
