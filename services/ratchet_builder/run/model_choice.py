"""The models that a run has opened, and which of them it asks, by learning's advice."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ratchet.contracts.learning import Advice
from ratchet.contracts.usage import Usage
from ratchet.errors import EnvironmentFault, RatchetError
from ratchet.models.client import Model, require_reviewer
from ratchet.models.discovery import default_model
from ratchet.service.progress import Progress
from ratchet_builder.attempts.handover import patience_with
from ratchet_builder.peers.learning import LearningClient
from ratchet_builder.run.replay import model_for
from ratchet_builder.task import RunTask


@dataclass(frozen=True)
class Models:
    """Those of the settings, cheapest first, and any that learning has put in their place."""

    task: RunTask
    progress: Progress
    configured: list[Model] = field(default_factory=list)
    learned: list[Model] = field(default_factory=list)
    patience: dict[str, int] = field(default_factory=dict)  # With those that may hand over.

    @property
    def all(self) -> list[Model]:
        return [*self.configured, *self.learned]

    @property
    def opened(self) -> list[Model]:
        return [model for model in self.configured if not model.is_down]

    @property
    def bills(self) -> list[Usage]:
        return [call.usage for model in self.all for call in model.calls]

    async def configure(self) -> None:
        """Against outside agents, only the first model competes."""
        settings = self.task.settings
        names = settings.outside_authors
        if settings.own_author not in (None, "mutants"):
            names += (settings.models or (await default_model(),))[: 1 if names else None]
        for name in names:
            self.configured.append(model_for(name, self.task, self.progress))

    async def open(self) -> None:
        """One that is away is passed over, unless all are."""
        faults = []
        for model in self.configured:
            try:
                await model.open()
            except EnvironmentFault as fault:
                model.is_down = True
                faults.append((model.name, fault))
        if faults and len(faults) == len(self.configured):
            raise faults[0][1]
        for name, cause in faults:
            await self.progress.note(f"Going on without {name}. {cause}")
        await require_reviewer(self.task.settings, self.progress)

    async def advised(
        self, models: Sequence[Model], advice: Advice, learning: LearningClient
    ) -> list[Model]:
        """From the advised one on, with a promoted model in the place of its base."""
        if self.task.settings.outside_authors:  # The user has chosen, and no model is on trial.
            learning.credit_no_model()
            return list(models)
        first = [model.name for model in models].index(advice.arm.model)
        if first:
            await self.progress.note(
                f"Starting with {advice.arm.model}, by the models' record on this kind of task."
            )
        chosen = [await self._stand_in(model, advice) for model in models[first:]]
        if learning.advised:
            learning.advised = *learning.advised[:2], chosen[0].name
        replay, names = self.task.request.replay, [model.name for model in chosen]
        self.patience.update(replay.patience if replay else patience_with(names, advice.patience))
        return chosen

    async def aclose(self) -> None:
        for model in self.all:
            await model.aclose()

    async def _stand_in(self, model: Model, advice: Advice) -> Model:
        if not (name := advice.stand_ins.get(model.name)):
            return model
        learned = model_for(name, self.task, self.progress)
        try:
            await learned.open()
        except RatchetError:
            await self.progress.note(f"Ollama lacks the learned {name}, so {model.name} is asked.")
            return model
        await self.progress.note(f"Asking the learned {name} in place of {model.name}.")
        self.learned.append(learned)
        return learned
