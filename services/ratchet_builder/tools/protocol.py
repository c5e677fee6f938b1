"""What a tool is: its fields are its arguments, and its docstring is what the model is told."""

from inspect import cleandoc
from typing import ClassVar

from pydantic import BaseModel

from ratchet.models.messages import ToolSpec
from ratchet_builder.tools.desk import Desk


class ToolFailed(Exception):
    """The message is the tool's result."""


class Tool(BaseModel, frozen=True):
    """One call of it."""

    name: ClassVar[str]
    only_reads: ClassVar[bool] = False

    @classmethod
    def spec(cls) -> ToolSpec:
        """As short as it can be, since every request has it."""
        schema = cls.model_json_schema()
        fields = {
            name: {key: value for key, value in field.items() if key not in ("title", "default")}
            for name, field in schema["properties"].items()
        }
        parameters = {
            "type": "object",
            "properties": fields,
            "required": schema.get("required", []),
        }
        return ToolSpec(cls.name, " ".join(cleandoc(cls.__doc__ or "").split()), parameters)

    @property
    def subject(self) -> str:
        """What the call is about, for a person who watches."""
        return next((str(value) for _, value in self if value), "")

    async def use(self, desk: Desk) -> str:
        raise NotImplementedError


def inside(desk: Desk, path: str) -> str:
    """From the repository's root, even if it is given as the shell shows it."""
    return path.removeprefix(f"{desk.root}/").removeprefix("./")
