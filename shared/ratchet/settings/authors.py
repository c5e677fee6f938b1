"""Who may write a patch, and how an outside agent is started."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ratchet.errors import did_you_mean
from ratchet.settings.overrides import Argv
from ratchet.settings.types import Dollars, as_names

OWN_AUTHORS = ("auto", "agent", "one-shot", "lines", "mutants")
_OUTSIDE = r"claude|codex|acp:[\w.-]+"


def _authors(value: Any) -> Any:
    """As one text with commas, however it was given."""
    if not isinstance(listed := as_names(value), list | tuple):
        return value
    names = list(dict.fromkeys(str(name).strip().lower() for name in listed))
    for name in names or [""]:
        if not (name in OWN_AUTHORS or re.fullmatch(_OUTSIDE, name)):
            hint = did_you_mean(
                name, (*OWN_AUTHORS, "claude", "codex", "acp:gemini", "acp:copilot")
            )
            known = f"{', '.join(OWN_AUTHORS)}, claude, codex or acp:NAME"
            raise ValueError(f'it takes {known}, and not "{name}".{hint}'.removesuffix("."))
    if sum(name in OWN_AUTHORS for name in names) > 1:
        raise ValueError(f"it takes only one of {', '.join(OWN_AUTHORS)}")
    if "mutants" in names and len(names) > 1:
        raise ValueError("mutants work alone, and compete with no other author")
    return ",".join(names)


AuthorNames = Annotated[str, BeforeValidator(_authors)]
OutsideName = Annotated[str, Field(pattern=f"^({_OUTSIDE})$")]


class OutsideAgent(BaseModel):
    """One table of the `authors` setting."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    command: Argv = ()
    env: dict[str, str] = Field(default_factory=dict)
    usd_per_million: tuple[Dollars, Dollars] | None = None  # Tokens read, and written.
    counts_per_session: bool = False  # The tokens that it reports include its earlier turns'.
