"""Creates an Ollama model from a GGUF, and checks that it answers as the trained one did.

Ollama's own import of adapters and safetensors is not used: its later versions refuse them.
"""

import hashlib
from collections.abc import AsyncIterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from statistics import fmean
from typing import Any

from ratchet.concurrency import off_loop
from ratchet.contracts.learning import Message
from ratchet.errors import EnvironmentFault
from ratchet.models import ollama
from ratchet_learning.training.manner import manner_of
from ratchet_learning.training.messages import PROBE_TOKENS, Probe

_SECONDS = 1800
_CONTEXT = 4096
_LEAST_LIKENESS = 0.5  # Eight bits a weight can tip a close choice of token.


async def rehearse(name: str, gguf: Path, base: dict[str, Any]) -> None:
    """Creates, asks and deletes a model whose answers mean nothing. `base` is what Ollama shows."""
    await _create(name, gguf, base)
    try:
        await _reply(
            name, [Message(role="user", content="Hello")], {"num_predict": 1}, keep_alive=0
        )
        able = (await ollama.describe(name)).get("capabilities") or ()
        if "tools" in (base.get("capabilities") or ()) and "tools" not in able:
            raise EnvironmentFault("in Ollama the trained model could no longer call tools.")
    finally:
        await _delete(name)


async def publish(name: str, gguf: Path, base: dict[str, Any], probes: Sequence[Probe]) -> None:
    await _create(name, gguf, base)
    context = max(_CONTEXT, *(2 * probe.tokens for probe in probes))
    options = {"num_predict": PROBE_TOKENS, "num_ctx": context}
    served = [(await _reply(name, probe.messages, options), probe) for probe in probes]
    to_trained = fmean(_likeness(text, probe.trained) for text, probe in served)
    to_untrained = fmean(_likeness(text, probe.untrained) for text, probe in served)
    if to_trained < max(_LEAST_LIKENESS, to_untrained):
        await _delete(name)
        raise EnvironmentFault(
            f"Ollama's {name} did not answer as the trained model does, so it was removed. "
            "Check that learn_weights and learn_model are the same model."
        )


async def _create(name: str, gguf: Path, base: dict[str, Any]) -> None:
    with gguf.open("rb") as file:
        blob = "sha256:" + (await off_loop(hashlib.file_digest, file, "sha256")).hexdigest()
    if not (await ollama.request("HEAD", f"/api/blobs/{blob}")).is_success:
        await ollama.call("POST", f"/api/blobs/{blob}", _SECONDS, content=_chunks(gguf))
    creation = {"model": name, "files": {gguf.name: blob}, "stream": False, **manner_of(base)}
    await ollama.call("POST", "/api/create", _SECONDS, json=creation)


async def _delete(name: str) -> None:
    await ollama.call("DELETE", "/api/delete", json={"model": name})


async def _reply(
    name: str, messages: Sequence[Message], options: dict[str, int], **more: int
) -> str:
    options = {"temperature": 0, "repeat_penalty": 1, "num_ctx": _CONTEXT} | options
    chat = {"messages": [message.model_dump() for message in messages], "options": options}
    body = {"model": name, "stream": False, "think": False, **chat, **more}
    answer = await ollama.call("POST", "/api/chat", _SECONDS, json=body)
    return str(answer["message"]["content"])


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.strip(), other.strip(), autojunk=False).ratio()


async def _chunks(path: Path) -> AsyncIterator[bytes]:
    with path.open("rb") as file:
        while chunk := await off_loop(file.read, 2**23):
            yield chunk
