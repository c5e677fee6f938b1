"""Tool calls as text, for a model or a server that has none of its own."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from ratchet.models.backend import Prompt
from ratchet.models.messages import Message, ToolCall, ToolSpec

# Most open models are trained on the tags. Small ones lose them, or put several calls in one pair.
_START = re.compile(
    r"(?:^[ \t]*<tool_call>|<tool_call>\n)\s*(?=\{)"
    r"|^(?:(?<!\.json\n)```(?:json)?\n)?"  # Under a file's name, a block is that file.
    r'(?=\{\s*"name": *"(?P<untagged>\w+)",\s*"(?:arguments|parameters)":)',
    re.M,
)
_HOW = """# Tools
<tools>
{}
</tools>
To call tools, write this for each, and then end your reply. The results follow.
<tool_call>
{{"name": "the tool's name", "arguments": {{"a parameter": "its value"}}}}
</tool_call>"""


def as_text(prompt: Prompt) -> Prompt:
    if not prompt.tools:
        return prompt
    listed = "\n".join(json.dumps(tool._asdict()) for tool in prompt.tools)
    # Many chat templates insist that the two roles take turns.
    by_side = groupby(prompt.history, key=lambda message: message.role == "assistant")
    history = tuple(
        Message(role="assistant" if is_own else "user", text="\n".join(map(_written, messages)))
        for is_own, messages in by_side
    )
    system = f"{prompt.system}\n\n{_HOW.format(listed)}"
    return replace(prompt, system=system, history=history, tools=())


def calls_in(reply: str, tools: Sequence[ToolSpec]) -> tuple[str, tuple[ToolCall, ...]]:
    """With the text before them. What follows can only be a guess at their results."""
    names, at = [None, *(tool.name for tool in tools)], 0
    found: list[tuple[int, int, int]] = []  # Where each is announced, starts and ends.
    while start := _START.search(reply, at):
        at = start.end() + 1
        is_next = found and not reply[found[-1][2] : start.start()].strip()
        if start["untagged"] in names and (is_next or not is_quoted(reply[: start.start()])):
            found.append((*start.span(), at := _end_of(reply, start.end())))
    prose = reply[: found[0][0]].strip() if found else reply
    return prose, tuple(_call(reply[start:end]) for _, start, end in found)


def _end_of(reply: str, start: int) -> int:
    """A broken call runs to its closing tag, which a stop may have taken with it."""
    try:
        return json.JSONDecoder(strict=False).raw_decode(reply, start)[1]
    except (ValueError, RecursionError):
        return start + len(reply[start:].partition("</tool_call>")[0].rstrip())


def is_quoted(before: str) -> bool:
    """Whether what follows this text lies in a fenced block or an edit."""
    fences = len(re.findall(r"(?m)^[ \t]*```", before))
    return bool(fences % 2) or before.count(" SEARCH\n") > before.count(" REPLACE\n")


def _call(written: str) -> ToolCall:
    whole = ToolCall(name="", arguments=written).values
    if whole is None:
        name = re.search(r'"name"\s*:\s*"([\w-]+)"', written)
        return ToolCall(name=name[1] if name else "unnamed", arguments=written)
    given = whole.get("arguments", whole.get("parameters", {}))
    arguments = given if isinstance(given, str) else json.dumps(given)
    return ToolCall(name=str(whole.get("name")), arguments=arguments)


def _written(message: Message) -> str:
    if message.role == "tool":
        return f"<tool_response>\n{message.text}\n</tool_response>"
    calls = ({"name": call.name, "arguments": call.values or {}} for call in message.calls)
    blocks = (f"<tool_call>\n{json.dumps(c, ensure_ascii=False)}\n</tool_call>" for c in calls)
    return "\n".join(filter(None, (message.text, *blocks)))
