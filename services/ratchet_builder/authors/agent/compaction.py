"""Makes room in a conversation: first by hiding old output, and only then by a summary."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace

from ratchet.models.backend import Prompt
from ratchet.models.messages import Message, ToolCall
from ratchet.models.replies import Reply
from ratchet.text import clip
from ratchet_builder.authors.agent.transcript import Transcript

_HIDDEN = "[This output is no longer shown. Ask again if you need it.]"
_KEPT_EXCHANGES = (6, 3, 1)
_AFTERWARDS = 0.7  # Of the room. Each change costs the provider's cache, so it is made in bulk.
_LONGEST_OLD_ARGUMENT = 300
_SUMMARY_TOKENS = 1500
_SUM_UP = (
    "This conversation is about to be cleared. Call no tool. Write what you need to go on: what "
    "you have learned of the code, what you have changed, what failed, and what is left to do."
)


async def make_room(
    transcript: Transcript, blank: Prompt, room: int, ask: Callable[[Prompt], Awaitable[Reply]]
) -> str:
    """Says what was done. `blank` is the prompt without its history."""

    def size() -> int:
        return replace(blank, history=tuple(transcript.messages)).tokens

    if size() <= room:
        return ""
    for kept in _KEPT_EXCHANGES:
        transcript.messages = _without_old_output(transcript.messages, kept)
        if size() <= blank.tokens + _AFTERWARDS * (room - blank.tokens):
            return "Hiding old output, to make room"
    latest = transcript.messages[_start_of_last(transcript.messages, 1) :]
    transcript.messages = _without_old_output(transcript.messages, 0)
    asking = (*transcript.messages, Message(role="user", text=_SUM_UP))
    summary = await ask(replace(blank, history=asking, max_tokens=_SUMMARY_TOKENS, may_think=False))
    notes = Message(role="assistant", text=f"My notes on the work so far:\n{summary.text}")
    transcript.messages = [notes, Message(role="user", text="Go on."), *latest]
    if size() > room:
        transcript.messages = _without_old_output(transcript.messages, 0)
    return "Summing up the conversation, to make room"


def _start_of_last(messages: list[Message], exchanges: int) -> int:
    replies = [n for n, message in enumerate(messages) if message.role == "assistant"]
    return replies[-exchanges:][0] if exchanges and replies else len(messages)


def _without_old_output(messages: list[Message], kept: int) -> list[Message]:
    start = _start_of_last(messages, kept)
    return [*map(_hidden, messages[:start]), *messages[start:]]


def _hidden(message: Message) -> Message:
    if message.role == "tool":
        return message.model_copy(update={"text": min(message.text, _HIDDEN, key=len)})
    return message.model_copy(update={"calls": tuple(map(_shortened, message.calls))})


def _shortened(call: ToolCall) -> ToolCall:
    values = {
        name: clip(value, _LONGEST_OLD_ARGUMENT) if isinstance(value, str) else value
        for name, value in (call.values or {}).items()
    }
    return call.model_copy(update={"arguments": json.dumps(values, ensure_ascii=False)})
