"""Creates an Ollama model from a GGUF, and checks that it answers as the trained one did.

Ollama's own import of adapters and safetensors is not used: its later versions refuse them.
"""

import hashlib
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from statistics import fmean
from typing import Any

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault
from ratchet.models import ollama
from ratchet_learning.training.messages import PROBE_TOKENS, Probe

_SECONDS = 1800
_LEAST_LIKENESS = 0.5  # Eight bits a weight can tip a close choice of token.


async def manner_of(base: str) -> dict[str, Any]:
    """The chat template, system prompt and parameters with which Ollama serves the base."""
    shown = await ollama.describe(base)
    parameters: dict[str, Any] = {}
    for line in shown.get("parameters", "").splitlines():  # Each a name, then a value as in JSON.
        name, _, value = line.partition(" ")
        with suppress(ValueError):
            given = json.loads(value)
            parameters[name] = [*parameters.get(name, ()), given] if name == "stop" else given
    shown["parameters"] = parameters
    return {key: shown[key] for key in ("template", "system", "parameters") if shown.get(key)}


async def publish(name: str, gguf: Path, manner: dict[str, Any], probes: Sequence[Probe]) -> None:
    with gguf.open("rb") as file:
        blob = "sha256:" + (await off_loop(hashlib.file_digest, file, "sha256")).hexdigest()
    if not (await ollama.request("HEAD", f"/api/blobs/{blob}")).is_success:
        await ollama.call("POST", f"/api/blobs/{blob}", _SECONDS, content=_chunks(gguf))
    creation = {"model": name, "files": {gguf.name: blob}, "stream": False, **manner}
    await ollama.call("POST", "/api/create", _SECONDS, json=creation)
    served = [(await _reply(name, probe), probe) for probe in probes]
    to_trained = fmean(_likeness(text, probe.trained) for text, probe in served)
    to_untrained = fmean(_likeness(text, probe.untrained) for text, probe in served)
    if to_trained < max(_LEAST_LIKENESS, to_untrained):
        await ollama.call("DELETE", "/api/delete", json={"model": name})
        raise EnvironmentFault(
            f"Ollama's {name} did not answer as the trained model does, so it was removed. "
            "Check that learn_weights and learn_model are the same model."
        )


async def _reply(name: str, probe: Probe) -> str:
    options = {"temperature": 0, "repeat_penalty": 1, "num_predict": PROBE_TOKENS, "num_ctx": 4096}
    chat = {"messages": [message.model_dump() for message in probe.messages], "options": options}
    body = {"model": name, "stream": False, **chat}
    answer = await ollama.call("POST", "/api/chat", _SECONDS, json=body)
    return str(answer["message"]["content"])


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.strip(), other.strip(), autojunk=False).ratio()


async def _chunks(path: Path) -> AsyncIterator[bytes]:
    with path.open("rb") as file:
        while chunk := await off_loop(file.read, 2**23):
            yield chunk
