"""Talks to the embedded model's process, which a crash or Ctrl-C can end cleanly."""

import asyncio
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from ratchet.errors import EnvironmentFault
from ratchet.models.backend import Piece, Profile, Prompt, PromptTooLong
from ratchet.models.embedded.weights import choices, source_of
from ratchet.models.text_calls import as_text
from ratchet.service.progress import Progress
from ratchet.settings.load import Settings

_CONTEXT_TOKENS = 8192
_CONVERSATIONS_CONTEXT = 32_768


def require_runtime() -> None:
    if not all(map(find_spec, ("llama_cpp", "gguf", "huggingface_hub"))):
        raise EnvironmentFault(
            "The embedded model's runtime is not installed. In Ratchet's checkout, run "
            '`pip install ".[embedded]"` or `scripts/install embedded`.'
        )


class EmbeddedModel:
    """The backend for a model that runs beside Ratchet."""

    def __init__(self, name: str, settings: Settings, progress: Progress) -> None:
        self._name = name
        self._source = source_of(name)
        chosen = settings.model_options.get(name, {})
        self._calls_tools = bool(chosen.get("calls_tools", self._source.calls_tools))
        usual = _CONVERSATIONS_CONTEXT if self._calls_tools else _CONTEXT_TOKENS
        self._context = settings.context_tokens or usual
        self._progress = progress
        self._worker: Process | None = None
        self._turn = asyncio.Lock()
        self._is_replying = False

    async def open(self) -> Profile:
        choices(self._name)
        require_runtime()
        self._worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", f"{__package__}.worker", self._name, str(self._context)),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            start_new_session=True,
        )
        while "note" in (message := await self._receive()):
            await self._progress.note(message["note"])
        await self._progress.stage(f"Loaded {message['ready']}")
        context, calls_tools = self._context, self._calls_tools
        return Profile(context, context // 2, True, True, not calls_tools, calls_tools)

    async def stream(self, prompt: Prompt) -> AsyncGenerator[Piece]:
        assert self._worker and self._worker.stdin
        prompt = as_text(replace(prompt, system=self._source.preamble + prompt.system))
        request = {
            "messages": prompt.messages,
            "max_tokens": prompt.max_tokens,
            "temperature": prompt.temperature,
            "seed": prompt.seed,
        }
        async with self._turn:  # The process writes one reply at a time.
            while self._is_replying:  # To a caller that has stopped listening.
                await self._receive()
            self._is_replying = True
            self._worker.stdin.write(json.dumps(request).encode() + b"\n")
            while "text" in (message := await self._receive()):
                yield Piece(message["text"])
        if "overflow" in message:
            raise PromptTooLong(f'The prompt does not fit "{self._name}": {message["overflow"]}')
        yield Piece(stop="length" if message["cut_off"] else "", tokens=tuple(message["tokens"]))

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float:
        return 0.0

    async def close(self) -> None:
        if self._worker:
            with suppress(ProcessLookupError):
                self._worker.kill()
            await self._worker.communicate(b"")

    async def _receive(self) -> dict[str, Any]:
        assert self._worker and self._worker.stdout
        line = await self._worker.stdout.readline()
        if not line:
            status = await self._worker.wait()
            raise EnvironmentFault(
                f"The embedded model's process ended with status {status}. "
                "It needs about 4 GB of free memory."
            )
        message: dict[str, Any] = json.loads(line)
        self._is_replying &= "text" in message
        if "error" in message:
            raise EnvironmentFault(message["error"])
        return message
