"""The Design Card."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, JsonValue, WithJsonSchema

from ratchet.contracts import Contract

Mantra = Literal[
    "lightning_fast",
    "quick_and_accurate",
    "carefully_diligent",
    "thoroughly_precise",
    "experimentally_creative",
    "boldly_innovative",
    "conservatively_safe",
    "cautiously_precise",
    "pragmatically_effective",
    "deliberately_thorough",
]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_prose(value: Any) -> Any:
    is_lines = isinstance(value, list) and all(isinstance(line, str) for line in value)
    return "\n".join(value) if is_lines else value


def as_word(value: Any) -> Any:
    return re.sub(r"[ -]", "_", value.lower()) if isinstance(value, str) else value


def _plain(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package.strip().lower())


def _inside_repository(entry: str) -> str:
    path, separator, test = entry.partition("::")
    if separator or "\\[" not in path:  # A backslash before a bracket escapes it in a glob.
        path = path.replace("\\", "/")
    path = path.removeprefix("./")
    if ".." in path.split("/"):
        raise ValueError(f'"{entry}" leaves the repository')
    return path + separator + test


_ONE_OR_MORE = BeforeValidator(_as_list, json_schema_input_type=str | list[str])
_Check = Annotated[Literal["types", "lint"], BeforeValidator(as_word)]
Statements = Annotated[tuple[str, ...], _ONE_OR_MORE]
Paths = Annotated[tuple[Annotated[str, AfterValidator(_inside_repository)], ...], _ONE_OR_MORE]
ALL_TESTS = "true"  # Among `allowTestChanges`, any test, and nothing else.
_YES_OR_NO = {"true": ALL_TESTS, "yes": ALL_TESTS, "false": (), "no": ()}
_OR_ALL = BeforeValidator(
    lambda value: _YES_OR_NO.get(str(value).lower(), value),
    json_schema_input_type=bool | str | list[str],
)


class Card(Contract):
    model_config = ConfigDict(extra="forbid")

    schema_version: Annotated[int, Field(ge=1, le=1)] = 1
    name: str = ""
    context: Annotated[str, BeforeValidator(_as_prose, json_schema_input_type=str | list[str])] = ""
    goals: Annotated[Statements, Field(min_length=1, json_schema_extra={"minItems": 1})]
    non_goals: Statements = ()
    constraints: Statements = ()
    risks: Statements = ()
    acceptance: Statements = ()
    allowed_paths: Paths = ()
    tests: Paths = ()
    allow_test_changes: Annotated[Paths, _OR_ALL] = ()
    kind: Annotated[Literal["change", "refactor", "auto"], BeforeValidator(as_word)] = "change"
    interfaces: Annotated[
        tuple[JsonValue, ...], BeforeValidator(_as_list, json_schema_input_type=JsonValue)
    ] = ()
    data_model: JsonValue = None
    feature_flag: str = ""
    web: Annotated[bool, WithJsonSchema({"enum": [True, False, "on", "off"]})] = False
    mantra: Annotated[Mantra | None, BeforeValidator(as_word)] = None
    depends_on: Statements = ()
    watches: Statements = ()
    # Left out while they are off, so that a card's digest is what it was without these fields.
    allow_dependencies: bool | Statements = Field(default=False, exclude_if=lambda value: not value)
    propose_test_changes: bool = Field(default=False, exclude_if=lambda value: not value)
    mend: Annotated[tuple[_Check, ...], _ONE_OR_MORE] = Field(
        default=(), exclude_if=lambda value: not value
    )
    follow_ups: Statements = Field(default=(), exclude_if=lambda value: not value)

    def allows_dependency(self, name: str) -> bool:
        allowed = self.allow_dependencies
        return allowed if isinstance(allowed, bool) else _plain(name) in map(_plain, allowed)

    def allowing(self, test_changes: bool, dependencies: bool) -> Self:
        """With what the flags of those names let in."""
        tests = (*self.allow_test_changes, *[ALL_TESTS] * test_changes)
        more = {"allow_dependencies": dependencies or self.allow_dependencies}
        return self.model_copy(update={"allow_test_changes": tests, **more})

    def followed_by(self, *goals: str) -> Self:
        """With the goals that `agent fix` adds, which the card's own file does not have."""
        added = tuple(dict.fromkeys((*self.follow_ups, *filter(None, goals))))
        every = tuple(dict.fromkeys((*self.goals, *added)))
        return self.model_copy(update={"goals": every, "follow_ups": added})

    @property
    def title(self) -> str:
        return " ".join((self.name or self.goals[0]).split())

    @property
    def wording(self) -> str:
        """Everything that the card asks for in prose."""
        return "\n".join((self.name, self.context, *self.goals, *self.acceptance))
