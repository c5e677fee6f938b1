"""The tools, and how a model's call of one is carried out."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import ValidationError

from ratchet.contracts.card import Card
from ratchet.errors import InputError
from ratchet.models.messages import ToolCall
from ratchet.redaction import redact
from ratchet_builder.edits.forms import BadReply
from ratchet_builder.tools.desk import Desk
from ratchet_builder.tools.docs import Docs
from ratchet_builder.tools.edit import Edit, Write
from ratchet_builder.tools.install import Install
from ratchet_builder.tools.protocol import Tool, ToolFailed
from ratchet_builder.tools.read import Read
from ratchet_builder.tools.run_tests import RunTests
from ratchet_builder.tools.search import Search
from ratchet_builder.tools.shell import Shell
from ratchet_builder.tools.submit import Submit

_ALWAYS = (Read, Search, Edit, Write, Shell, RunTests, Install, Submit)


class Result(NamedTuple):
    """What the model is told of its call."""

    text: str
    has_failed: bool = False


def tools_for(card: Card) -> Sequence[type[Tool]]:
    return (*_ALWAYS, Docs) if card.web else _ALWAYS


def tool_in(call: ToolCall, known: Sequence[type[Tool]]) -> Tool:
    kind = next((tool for tool in known if tool.name == call.name), None)
    if kind is None:
        raise ToolFailed(f"There is no such tool. Use {', '.join(tool.name for tool in known)}.")
    if call.values is None:
        raise ToolFailed("The arguments are not one JSON object.")
    try:
        return kind.model_validate({k: v for k, v in call.values.items() if v is not None})
    except ValidationError as error:
        raise ToolFailed(f"{_faults(error)} It takes: {', '.join(kind.model_fields)}.") from None


async def result_of(tool: Tool, desk: Desk, most_characters: int) -> Result:
    try:
        text, has_failed = await tool.use(desk), False
    except (ToolFailed, BadReply, InputError) as failure:
        text, has_failed = str(failure), True
    except ValidationError as error:
        text, has_failed = _faults(error), True
    text = _bounded(text, most_characters)
    # A file is shown as it is, since an edit must quote it. Those that hold secrets are not read.
    return Result(text if tool.only_reads else redact(text), has_failed)


def _faults(error: ValidationError) -> str:
    return " ".join(f"{' '.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())


def _bounded(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    gap = f"\n[{len(text) - most:,} characters are left out here. Ask for less at a time.]\n"
    return text[: most // 2] + gap + text[-most // 2 :]
