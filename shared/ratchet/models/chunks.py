"""Reads a stream in litellm's form, in which a tool call or a signed thought comes in fragments."""

from typing import Any

from ratchet.models.backend import Piece, Stop
from ratchet.models.messages import ToolCall

_STOPS: dict[str, Stop] = {"length": "length", "content_filter": "refusal", "refusal": "refusal"}


class Chunks:
    """Words are handed on as they come. The rest is whole only at the end."""

    def __init__(self) -> None:
        self.usage: Any = None
        self._calls: list[dict[str, Any]] = []
        self._open: dict[int, dict[str, Any]] = {}  # By their index in the stream.
        self._thoughts: list[dict[str, Any]] = []
        self._reasoning = ""
        self._items: list[Any] = []

    def read(self, chunk: Any) -> Piece:
        self.usage = getattr(chunk, "usage", None) or self.usage
        if not chunk.choices:
            return Piece()
        delta, stop = chunk.choices[0].delta, _STOPS.get(chunk.choices[0].finish_reason, "")
        for block in getattr(delta, "thinking_blocks", None) or ():
            self._add_thought(dict(block))
        self._items += getattr(delta, "reasoning_items", None) or ()
        self._reasoning += (thinking := getattr(delta, "reasoning_content", None) or "")
        arguments = "".join(map(self._add_fragment, delta.tool_calls or ()))
        stop = "refusal" if getattr(delta, "refusal", None) else stop
        return Piece(delta.content or "", thinking, stop, arguments=arguments)

    def ending(self) -> Piece:
        usage, calls = self.usage, tuple(ToolCall(**call) for call in self._calls)
        signed = [one for one in self._thoughts if one.get("signature") or one.get("data")]
        seal = {"thinking_blocks": signed, "reasoning_items": self._items}
        seal = {name: parts for name, parts in seal.items() if parts}
        plain = {"reasoning_content": self._reasoning} if calls and self._reasoning else {}
        return Piece(
            thinking=" " if _detail(usage, "completion", "reasoning") else "",
            tokens=(usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else None,
            cached_tokens=_detail(usage, "prompt", "cached"),
            calls=calls,
            seal=seal or plain,
        )

    def _add_fragment(self, fragment: Any) -> str:
        """Some servers give every call the same index, and then a new name begins the next."""
        name, arguments = fragment.function.name or "", fragment.function.arguments or ""
        call = self._open.get(fragment.index)
        if call is None or (name and call["name"] and fragment.id != call["id"]):
            call = {"id": fragment.id or "", "name": "", "arguments": "", "seal": {}}
            self._open[fragment.index] = call
            self._calls.append(call)
        call["name"] = call["name"] or name
        call["arguments"] += arguments
        call["seal"] |= getattr(fragment, "provider_specific_fields", None) or {}
        return arguments

    def _add_thought(self, block: dict[str, Any]) -> None:
        last = self._thoughts[-1] if self._thoughts else {"signature": "none yet"}
        if last.get("signature") or "data" in last or "data" in block:
            self._thoughts.append(block)
        else:
            said, more = last.get("thinking") or "", block.get("thinking") or ""
            is_repeated = block.get("signature") and more == said
            last |= block | {"thinking": said if is_repeated else said + more}


def _detail(usage: Any, side: str, kind: str) -> int:
    return int(getattr(getattr(usage, f"{side}_tokens_details", None), f"{kind}_tokens", 0) or 0)
