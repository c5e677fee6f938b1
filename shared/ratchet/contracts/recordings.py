"""What a run was told from outside, with which it can be made again."""

from typing import Annotated

from pydantic import Field, JsonValue

from ratchet.contracts import Contract
from ratchet.models.backend import Profile, Stop
from ratchet.models.messages import ToolCall

SHAPING_SETTINGS = frozenset(
    "models budget candidates mantra steps min_coverage max_fix_lines context_tokens run_tokens "
    "run_usd learning recall contracts_first author turns".split()
)
"""Those that a replay takes from the recording. None has a say over this machine."""


class RunMode(Contract):
    """The parts of a request that a replay must repeat."""

    rebases: str | None = None  # The run whose patch is given, to be carried to this base.
    unless_met: bool = False  # Ask no model if the card names tests, and they pass already.
    excused: tuple[str, ...] = ()  # Tests that do not count: those of a patch that is reverted.


class RecordedReply(Contract):
    """One reply, and the prompt that it answered."""

    prompt_sha256: str
    seed: int
    text: str
    has_thought: bool = False
    cut_off: bool = False
    tokens: tuple[int, int]
    stop: Stop = ""
    calls: tuple[ToolCall, ...] = ()
    cost_usd: float | None = None


class ModelRecording(Contract):
    """All that one model said in a run."""

    model: str
    profile: Profile
    prices: tuple[float, float] | None  # In US dollars, for 1,000 tokens read and 1,000 written.
    replies: tuple[RecordedReply, ...]
    was_given_up: bool = False


class Recording(Contract):
    """The contents of recording.json."""

    schema_version: Annotated[int, Field(ge=1, le=2)] = 1  # 2 has tool calls, and names its author.
    settings: dict[str, JsonValue]
    flags: tuple[str, ...] = ()  # The settings that the request gave, which a mantra leaves alone.
    judge_model: str = "none"
    is_verification: bool = False
    manner: RunMode = RunMode()
    start_base64: str = ""  # The earlier patch that the run went on from.
    asked_since: tuple[str, ...] = ()  # What the card had gained since that patch was written.
    tapes: tuple[ModelRecording, ...] = ()
    memories: dict[str, list[JsonValue]] = Field(default_factory=dict)  # Learning's, by route.
    mutants: int = 0  # How many were tried before their time ran out, or one was taken.
    patience: dict[str, int] = Field(default_factory=dict)  # With the models that could hand over.
