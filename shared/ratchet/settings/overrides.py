"""What `.agent/config.toml` may add to what Ratchet finds: packages' tools, and patchers."""

import re
import shlex
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

ServiceName = Literal["postgres", "redis", "mysql", "mongodb"]
Argv = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda value: shlex.split(value) if isinstance(value, str) else value),
]


def _as_list(value: Any) -> Any:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _not_a_fraction(value: Any) -> Any:
    if isinstance(value, float):
        raise ValueError('it takes quotes, as in "3.10", which a number would turn into 3.1')
    return value


def _within_the_package(glob: str) -> str:
    if glob.startswith("/") or ".." in glob.split("/"):
        raise ValueError("it must lie within the package")
    return glob.removeprefix("./")


def _regular_expression(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"it is not a regular expression ({error})") from None
    return text


def _globs(globs: tuple[str, ...]) -> tuple[str, ...]:
    for glob in globs:
        if not glob.strip("!/ ") or glob.endswith("\\"):
            raise ValueError(f'"{glob}" is not a glob')
    return tuple(glob.removeprefix("./") for glob in globs)


class OwnCommand(BaseModel):
    """A gate that writes JUnit XML (tests) or SARIF (the others)."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    gate: Literal["format", "lint", "types", "tests"]
    run: Annotated[Argv, Field(min_length=1)]
    report: Annotated[str, AfterValidator(_within_the_package)] = ""  # Empty: standard output.


class OwnPatcher(BaseModel):
    """A repair for the errors that match `when`: an ast-grep codemod, or a command."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    when: Annotated[str, Field(min_length=1), AfterValidator(_regular_expression)]
    pattern: str = ""
    rewrite: str | None = None  # Empty deletes the match.
    run: Argv = ()
    paths: Annotated[tuple[str, ...], BeforeValidator(_as_list), AfterValidator(_globs)] = ()

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        parts = (bool(self.pattern.strip()), self.rewrite is not None, bool(self.run))
        if parts not in ((True, True, False), (False, False, True)):
            raise ValueError('it takes either "pattern" and "rewrite", or "run"')
        return self


class Package(BaseModel):
    """What the settings say of one package."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    tools: Annotated[tuple[str, ...], BeforeValidator(_as_list)] | None = None
    commands: dict[str, OwnCommand] = Field(default_factory=dict)
    version: Annotated[str | None, BeforeValidator(_not_a_fraction)] = None  # Of the language.
    install: Annotated[tuple[str, ...], BeforeValidator(_one_or_more)] = ()
    build: Annotated[tuple[str, ...], BeforeValidator(_one_or_more)] | None = None
    prepare: Argv = ()
    env: dict[str, str] = Field(default_factory=dict)
    services: Annotated[tuple[ServiceName, ...], BeforeValidator(_as_list)] | None = None
