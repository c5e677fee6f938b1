"""The kinds of value that settings take, as people write them."""

import re
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic.fields import FieldInfo


def as_names(value: Any) -> Any:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return value


def lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it takes a number")
    return value


def _web_address(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"[\s?#@{]", value):
        raise ValueError("it takes a plain address that starts with http:// or https://")
    return value.rstrip("/")


def _shaped(pattern: str, example: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f'"{value}" is not {example}')
        return value

    return AfterValidator(check)


Url = Annotated[str, AfterValidator(_web_address)]
RepositoryName = Annotated[str, _shaped(r"[\w.-]+/[\w.-]+", "of the form owner/name")]
BucketUrl = Annotated[str, _shaped(r"s3://[\w.-]+(/[\w./-]*)?", "of the form s3://bucket/prefix")]
SlackMember = Annotated[str, _shaped(r"[UW][A-Z0-9]+", "a member id such as U012AB3CD")]
ImportRule = Annotated[str, _shaped(r" *\S.*->.*\S *", 'of the form "src/core -> src/web"')]
Names = Annotated[tuple[str, ...], BeforeValidator(as_names)]
Count = Annotated[int, Field(gt=0), BeforeValidator(not_a_flag)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(not_a_flag)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(not_a_flag)]
SandboxName = Literal["auto", "docker", "bwrap", "none"]


_OPEN = object()
Value = TypeVar("Value")
RepositoryMaySet = Annotated[Value, _OPEN]
"""A cloned repository is someone else's text, so a setting without this is the user's alone."""


def is_open_to_repositories(field: FieldInfo) -> bool:
    return _OPEN in field.metadata
