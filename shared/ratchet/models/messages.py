"""The parts of a conversation in which a model may call tools."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from pydantic import Field, JsonValue

from ratchet.contracts import Contract


class ToolSpec(NamedTuple):
    """What a model is told of a tool."""

    name: str
    description: str
    parameters: Mapping[str, Any]  # A JSON schema.


class ToolCall(Contract):
    """A model's request that a tool be run."""

    id: str = ""
    name: str
    arguments: str  # As it was sent, which need not be JSON.
    # The provider's signature of the thought behind it, which it wants back.
    seal: dict[str, JsonValue] = Field(default_factory=dict, exclude_if=lambda value: not value)

    @property
    def values(self) -> dict[str, Any] | None:
        with suppress(ValueError, RecursionError):
            found = json.loads(self.arguments or "{}", strict=False)
            return found if isinstance(found, dict) else None
        return None


class Message(Contract):
    """One that follows the first prompt."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    answers: str = ""  # The id of the call whose result it is.
    # The reasoning, in the provider's own fields, which it wants back.
    seal: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def on_the_wire(self) -> dict[str, Any]:
        """In OpenAI's form, which litellm takes for every provider."""
        sent: dict[str, Any] = {"role": self.role, "content": self.text, **self.seal}
        if self.calls:
            sent["tool_calls"] = list(map(_call_on_the_wire, self.calls))
        return sent | ({"tool_call_id": self.answers} if self.role == "tool" else {})

    def unsealed(self) -> "Message":
        """For another model than the one that wrote it."""
        calls = tuple(call.model_copy(update={"seal": {}}) for call in self.calls)
        return self.model_copy(update={"seal": {}, "calls": calls})


def _call_on_the_wire(call: ToolCall) -> dict[str, Any]:
    """Providers refuse a conversation that holds malformed arguments, even their own."""
    function = {"name": call.name, "arguments": json.dumps(call.values or {}, ensure_ascii=False)}
    seal = {"provider_specific_fields": call.seal} if call.seal else {}
    return {"id": call.id, "type": "function", "function": function, **seal}
