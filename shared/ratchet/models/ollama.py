"""What Ollama knows about its models, and what its chat cannot ask of it."""

import json
import os
import re
from typing import Any

import httpx

from ratchet.errors import EnvironmentFault, InputError, did_you_mean
from ratchet.models.backend import PassingFault, Piece, Profile, Prompt
from ratchet.proxies import spare_loopback
from ratchet.text import clip, printable
from ratchet.tls import certificates

PREFIXES = ("ollama/", "ollama_chat/")
_SMALL_PARAMETERS = 10e9
_TINY_PARAMETERS = 2.5e9
_DEFAULT_CONTEXT = 16_384  # More costs memory, and one prompt rarely fills it.
_CONVERSATIONS_CONTEXT = 65_536  # As Ollama advises for coding agents.
_ROOM_TO_THINK = 1000  # Output tokens.
# The same in every request, since Ollama loads a model again when they differ.
NEVER_CUT = {"truncate": False, "shift": False}


def base_url() -> str:
    given = os.environ.get("OLLAMA_API_BASE") or os.environ.get("OLLAMA_HOST") or "127.0.0.1"
    if "://" not in given:
        given = f"http://{given}" if ":" in given else f"http://{given}:11434"
    return given.rstrip("/")


async def installed_models() -> list[str]:
    response = await request("GET", "/api/tags")
    return [model["name"] for model in _body(response).get("models") or ()]


async def describe(name: str) -> dict[str, Any]:
    response = await request("POST", "/api/show", json={"model": name})
    if response.status_code in (400, 404):
        hint = did_you_mean(name, await installed_models())
        raise InputError(f'Ollama has no model "{name}".{hint} Get it with `ollama pull {name}`.')
    return _body(response)


def profile_of(description: dict[str, Any], context_tokens: int | None) -> Profile:
    info = description.get("model_info") or {}
    trained = info.get(f"{info.get('general.architecture')}.context_length", _DEFAULT_CONTEXT)
    size = info.get("general.parameter_count", 0)
    small, tiny = size < _SMALL_PARAMETERS, size < _TINY_PARAMETERS
    calls_tools = "tools" in (description.get("capabilities") or ())
    usual = _CONVERSATIONS_CONTEXT if calls_tools or not tiny else _DEFAULT_CONTEXT
    context = min(trained, context_tokens or usual)
    return Profile(context, context // 2, small, True, tiny, calls_tools)


def sampling(
    name: str, description: dict[str, Any], prompt: Prompt, is_conversation: bool
) -> dict[str, Any]:
    """Only a small model with no temperature of its own is asked for its likeliest words."""
    can_think = "thinking" in (description.get("capabilities") or ())
    thinks = can_think and prompt.may_think and prompt.max_tokens >= _ROOM_TO_THINK
    has_own = re.search(r"(?m)^temperature\s", description.get("parameters") or "")
    is_own = has_own or can_think or is_conversation or not profile_of(description, None).small
    return {
        "think": thinks or ("low" if can_think and "gpt-oss" in name else False),  # It always does.
        "temperature": None
        if is_own and not (prompt.temperature or prompt.lead)
        else prompt.temperature,
    }


def ends_every_turn(template: str) -> bool:
    """Those that Ollama picks for a bare GGUF do, so chat cannot finish a reply that is begun."""
    return ".Messages" in template and "$last" not in template


async def finish_line(name: str, template: str, prompt: Prompt, context_tokens: int) -> Piece:
    """The start of the reply goes at the end of the template, as a quoted string."""
    template += "{{ " + json.dumps(printable(prompt.lead), ensure_ascii=False) + " }}"
    options = {"num_ctx": context_tokens, "num_predict": prompt.max_tokens, "stop": ["\n"]}
    options |= {"temperature": prompt.temperature, "seed": prompt.seed, "repeat_penalty": 1}
    words = {"system": prompt.system, "prompt": prompt.user, "template": template}
    body = {"model": name, **words, "options": options, "stream": False, **NEVER_CUT}
    try:
        said = await call("POST", "/api/generate", None, json=body)
    except EnvironmentFault as fault:
        raise PassingFault(str(fault)) from None
    tokens = said.get("prompt_eval_count", 0), said.get("eval_count", 0)
    is_cut = said.get("done_reason") == "length"
    return Piece(said.get("response", ""), "", "length" if is_cut else "", tokens)


async def call(
    method: str, path: str, seconds: float | None = 30, **options: Any
) -> dict[str, Any]:
    response = await request(method, path, seconds, **options)
    is_json = "json" in response.headers.get("content-type", "") and response.content
    body = dict(response.json()) if is_json else {}
    if "error" in body or not response.is_success:  # An error can come under HTTP 200.
        cause = clip(str(body.get("error") or f"HTTP {response.status_code}"), 300)
        raise EnvironmentFault(f"Ollama refused {'/'.join(path.split('/')[:3])}: {cause}")
    return body


async def request(
    method: str, path: str, seconds: float | None = 30, **options: Any
) -> httpx.Response:
    timeout = httpx.Timeout(seconds, connect=3)
    spare_loopback()
    try:
        async with httpx.AsyncClient(timeout=timeout, verify=certificates()) as client:
            return await client.request(method, base_url() + path, **options)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise EnvironmentFault(
            f"Ollama is not answering at {base_url()}. "
            "Start it with `ollama serve`, or pass --models."
        ) from error


def _body(response: httpx.Response) -> dict[str, Any]:
    try:
        return dict(response.raise_for_status().json())
    except (httpx.HTTPError, ValueError, TypeError) as error:
        raise EnvironmentFault(
            f"{response.url} gave an answer that is not Ollama's (HTTP {response.status_code}). "
            "Check OLLAMA_API_BASE."
        ) from error
