"""The learning service's settings."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from ratchet.settings.types import Count, Dollars, Names, RepositoryMaySet, Seconds, Url, as_names

PracticeKind = Literal["history", "operators", "conditions", "statements"]


def _in_ollama(model: str) -> str:
    if not (model.startswith("ollama/") and model.partition("/")[2]):
        raise ValueError("it takes a model of Ollama's, such as ollama/qwen2.5-coder:1.5b")
    return model


class LearningSettings(BaseModel):
    """Each one is described in docs/learning.md or docs/training.md."""

    learning: RepositoryMaySet[bool] = True
    recall: RepositoryMaySet[bool] = True
    organisation: RepositoryMaySet[str | None] = None
    share_experience: bool = False
    learning_url: Url | None = None
    practice: Names = ()
    practice_kinds: Annotated[
        tuple[PracticeKind, ...], BeforeValidator(as_names), Field(min_length=1)
    ] = ("operators", "history", "statements", "conditions")
    practice_tasks: Count = 20
    practice_minutes: Seconds = 60
    practice_usd: Dollars = 1
    learn_model: Annotated[str, AfterValidator(_in_ollama)] | None = None
    learn_weights: str | None = None
    learn_min_examples: Count = 20
    learn_min_pairs: Count = 20
    learn_converter: str | None = None
    learn_epochs: Count = 2
    learn_rate: Annotated[float, Field(gt=0, le=0.1)] = 2e-4
