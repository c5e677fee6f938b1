"""Turns samples into tokens through the model's own chat template, and marks those to learn."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from jinja2 import TemplateError
from trl.data_utils import common_prefix_length

from ratchet.contracts.learning import Call, Message, Pair, Sample
from ratchet.errors import EnvironmentFault
from ratchet.models import messages as sent
from ratchet.models.backend import Prompt
from ratchet.models.text_calls import as_text

IGNORED = -100  # PyTorch's label for a token that counts for nothing.
_NO_THOUGHT = {"enable_thinking": False}  # The samples hold none.
_MARK = "marker7"

Tools = Sequence[dict[str, Any]]


@dataclass
class Encoded:
    """A conversation's tokens, and for each either itself or `IGNORED`."""

    tokens: list[int] = field(default_factory=list)
    labels: list[int] = field(default_factory=list)
    is_whole: bool = False


class Chat:
    """A tokenizer, and what its template is seen to do with each part of a conversation."""

    def __init__(self, tokenizer: Any, calls_tools: bool) -> None:
        """`calls_tools` is Ollama's word. Without it a run gives the model its tools as text."""
        self.tokenizer = tokenizer
        ask, marked = Message(role="user", content="a"), Message(role="assistant", content=_MARK)
        after = self._render((ask, marked)).rpartition(_MARK)[2].strip()
        if not after:
            raise EnvironmentFault("its chat template does not mark the end of a reply.")
        self._end = tokenizer.decode(self._tokens(after)[:1])
        call = Message(role="assistant", content="", calls=(Call(name=_MARK, arguments={}),))
        tool = {"name": _MARK, "description": "a", "parameters": {"properties": {}}}
        self._has_system = self._shows((Message(role="system", content=_MARK), ask))
        self._lists_tools = calls_tools and self._shows((ask,), (tool,))
        self._writes_calls = self._lists_tools and self._shows((ask, call))

    def encode(self, sample: Sample, longest: int) -> Encoded:
        """As many whole turns as fit. Only the last one of a single reply is learned."""
        reply = [Message(role="assistant", content=sample.reply)] if sample.reply else []
        turns, tools = self._as_served((*sample.messages, *reply), sample.tools)
        own = [at for at, turn in enumerate(turns) if turn.role == "assistant"]
        encoded, ends = Encoded(), 0
        for at in own if sample.tools else own[-1:]:
            try:
                prompt = self._render(turns[:at], tools, is_open=True)
                whole = self._render(turns[: at + 1], tools)
            except TemplateError:  # Llama's takes only one call in a turn.
                return encoded
            # Some templates write a turn anew once another follows, so only the ends are counted.
            start, whole = common_prefix_length(prompt, whole), whole.rpartition(self._end)[0]
            context = self._tokens(whole[:start].split(self._end, ends)[-1])
            answer = self._tokens(whole[start:] + self._end)
            if len(encoded.tokens) + len(context) + len(answer) > longest:
                return encoded
            encoded.tokens += context + answer
            encoded.labels += [IGNORED] * len(context) + answer
            ends = whole.count(self._end) + 1
        return replace(encoded, is_whole=True)

    def length(self, pair: Pair, longest: int) -> int:
        """In tokens, with the longer of its replies. 0 if either is empty or does not fit."""
        samples = [Sample(messages=pair.messages, reply=r) for r in (pair.chosen, pair.rejected)]
        lengths = [len(self.encode(one, longest).tokens) if one.reply else 0 for one in samples]
        return max(lengths) if all(lengths) else 0

    def preference(self, pair: Pair) -> dict[str, Any]:
        """As TRL takes it."""
        replies = {"chosen": pair.chosen, "rejected": pair.rejected}
        turns = self._as_served(pair.messages, ())[0]
        return {
            "prompt": [{"role": turn.role, "content": turn.content} for turn in turns],
            **{side: [{"role": "assistant", "content": text}] for side, text in replies.items()},
            "chat_template_kwargs": _NO_THOUGHT,
        }

    def question(self, sample: Sample) -> tuple[tuple[Message, ...], list[int]]:
        """What comes before the first reply that is learned, with no tools, and its tokens."""
        asked = _opening(sample.messages) if sample.tools else sample.messages
        turns = self._as_served(asked, ())[0]
        return turns, self._tokens(self._render(turns, is_open=True))

    def _as_served(
        self, turns: tuple[Message, ...], tools: Tools
    ) -> tuple[tuple[Message, ...], Tools]:
        """What the template has no place for is written into the messages."""
        if tools and not self._writes_calls:
            turns = _calls_as_text(turns, tools, self._lists_tools)
            tools = tools if self._lists_tools else ()
        if turns[1:] and turns[0].role == "system" and not self._has_system:
            joined = Message(role="user", content=f"{turns[0].content}\n\n{turns[1].content}")
            turns = (joined, *turns[2:])
        return turns, tools

    def _shows(self, turns: Sequence[Message], tools: Tools = ()) -> bool:
        try:
            return _MARK in self._render(turns, tools)
        except TemplateError:
            return False

    def _render(self, turns: Sequence[Message], tools: Tools = (), is_open: bool = False) -> str:
        text: str = self.tokenizer.apply_chat_template(
            [_for_template(turn) for turn in turns],
            tools=[{"type": "function", "function": tool} for tool in tools] or None,
            add_generation_prompt=is_open,
            tokenize=False,
            **_NO_THOUGHT,
        )
        return text

    def _tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))


def _for_template(turn: Message) -> dict[str, Any]:
    calls = [{"type": "function", "function": call.model_dump()} for call in turn.calls]
    return {"role": turn.role, "content": turn.content, **({"tool_calls": calls} if calls else {})}


def _opening(turns: tuple[Message, ...]) -> tuple[Message, ...]:
    return turns[: next((at for at, t in enumerate(turns) if t.role == "assistant"), len(turns))]


def _calls_as_text(
    turns: tuple[Message, ...], tools: Tools, are_listed: bool
) -> tuple[Message, ...]:
    """In the very words that a run uses with such a model."""
    system = "".join(turn.content for turn in turns if turn.role == "system")
    history = tuple(
        sent.Message(
            role=turn.role,
            text=turn.content,
            calls=tuple(
                sent.ToolCall(name=call.name, arguments=json.dumps(call.arguments))
                for call in turn.calls
            ),
        )
        for turn in turns
        if turn.role != "system"
    )
    specs = tuple(sent.ToolSpec(*(tool[key] for key in sent.ToolSpec._fields)) for tool in tools)
    written = as_text(Prompt(system, "", 0, history=history, tools=specs))
    first = Message(role="system", content=system if are_listed else written.system)
    return (first, *(Message(role=turn.role, content=turn.text) for turn in written.history))
