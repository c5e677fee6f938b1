"""Tool calls as text, for a model or a server that has none of its own."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from ratchet.models.backend import Prompt
from ratchet.models.messages import Message, ToolCall, ToolSpec

# Most open models are trained on this form. A stop at the end may take the closing tag with it.
_CALL = re.compile(r"^[ \t]*<tool_call>\s*(\{.*?)\s*(?:</tool_call>|\Z)", re.S | re.M)
# Small ones often leave the tags out, and send the object in a code block or as all of the reply.
_UNTAGGED = re.compile(
    r"(?:\A|(?<!\.json\n)^```(?:json)?$)\s*"  # Under a file's name, it is that file.
    r'(\{\s*"name": *"(?P<name>\w+)",\s*"(?:arguments|parameters)":.*?\})\s*(?:^```$|\Z)',
    re.S | re.M,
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
    names = [tool.name for tool in tools]
    untagged = (call for call in _UNTAGGED.finditer(reply) if call["name"] in names)
    found = [*_CALL.finditer(reply)] or [*untagged]
    found = [call for call in found if not is_quoted(reply[: call.start()])]
    prose = reply[: found[0].start()].strip() if found else reply
    return prose, tuple(_call(call[1]) for call in found)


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
