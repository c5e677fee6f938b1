"""A run's line to the learning service. If that fails, the run goes on without it, and says so."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import httpx
from pydantic import JsonValue, ValidationError

from ratchet.concurrency import off_loop
from ratchet.contracts import Contract
from ratchet.contracts.learning import (
    Advice,
    Arm,
    Experience,
    Fix,
    Origin,
    Recall,
    Recollection,
    Rule,
    Rules,
    Situation,
)
from ratchet.contracts.runs import Trial
from ratchet.errors import RatchetError
from ratchet.git.origins import origin_of
from ratchet.service.client import BRIEFLY, call
from ratchet.service.outbox import tell
from ratchet.service.progress import Progress
from ratchet.text import clip
from ratchet_builder.task import RunTask

Answer = TypeVar("Answer", bound=Contract)
_MOST_SIGNATURES = 100
_SECONDS = 40


@dataclass
class LearningClient:
    """A trial or practice gets the rules alone. A fork's run gets no one's code."""

    task: RunTask
    progress: Progress
    http: httpx.AsyncClient | None = None
    origin: Origin | None = None
    rules: Sequence[Rule] = ()
    advised: tuple[Situation, Arm | None, str] | None = None  # With the arm's model.
    recalled: dict[str, str] = field(default_factory=dict)  # Fixes' ids, by their descriptions.
    offered: set[str] = field(default_factory=set)  # The descriptions of those that were tried.
    heard: dict[str, list[JsonValue]] = field(default_factory=dict)  # The answers, by route.

    async def connect(self, http: httpx.AsyncClient | None) -> None:
        """Until this is called, it knows nothing and records nothing."""
        task, progress, remote = self.task, self.progress, self.task.request.remote
        if task.request.rebases:  # A resolved conflict says nothing of how tasks are solved.
            return
        if task.settings.learning and http is None and not task.request.replay:
            await progress.note("Going on without learning, which did not start.")
        if task.settings.learning:
            place = task.repo, task.commit, task.settings, remote.url if remote else None
            self.http, self.origin = http, await off_loop(origin_of, *place)
            found = await self._ask("rules/matches", self.origin, Rules)
            self.rules = found.rules if found else ()
        trial = task.request.trial or Trial()
        self.rules = [rule for rule in self.rules if rule.text not in trial.without]
        hints = task.request.improves.hints if task.request.improves else ()
        own = (*trial.rules, *(clip(f"Do better than an earlier patch. {h}", 500) for h in hints))
        self.rules = (*(Rule(text=text, scope="project") for text in own), *self.rules)

    async def fixes(self, signatures: Sequence[str]) -> tuple[Fix, ...]:
        is_wanted = self.task.settings.recall and not (
            self.task.request.trial or self.task.is_foreign
        )
        if not (self.origin and signatures and is_wanted):
            return ()
        wanted = tuple(dict.fromkeys(signatures))[:_MOST_SIGNATURES]
        recall = Recall(origin=self.origin, signatures=wanted)
        found = await self._ask("recollections", recall, Recollection)
        return found.fixes if found else ()

    def describe(self, fix: Fix) -> str:
        what = f"the patch of run {fix.run_id}"
        if fix.rewrite:
            what = f"`{' '.join(fix.rewrite.old)}` to `{fix.rewrite.new}`, as in run {fix.run_id}"
        self.recalled[f"remembered {what}"] = fix.id
        return f"remembered {what}"

    async def advice(self, kind: str, language: str, models: Sequence[str]) -> Advice:
        usual = Advice(arm=Arm(model=models[0]))
        if self.origin is None:
            return usual
        situation = Situation(
            origin=self.origin,
            kind=kind,
            language=language,
            wording=self.task.card.wording,
            models=tuple(models),
        )
        if self.task.request.trial:
            self.advised = situation, None, models[0]
            return usual
        advice = await self._ask("advice", situation, Advice) or usual
        self.advised = situation, advice.arm, advice.arm.model
        for note in advice.notes:
            await self.progress.note(note)
        known = "\n".join(self.task.card.constraints)
        for reason in () if self.task.is_foreign else advice.objections:
            text = clip(f"A reviewer rejected a patch for a similar task, saying: {reason}", 500)
            self.rules = (*self.rules, *[Rule(text=text, scope="project")] * (reason not in known))
        return advice.model_copy(update={"examples": ()}) if self.task.is_foreign else advice

    def credit_no_model(self) -> None:
        self.advised = self.advised and (self.advised[0], None, "")

    async def record(self, experience: Experience) -> None:
        """If learning has failed in this run, it is told later."""
        try:
            await tell(self.http, "runs", await off_loop(experience.masked))
        except RatchetError as error:
            await self.progress.note(clip(str(error), 300))

    async def _ask(self, route: str, question: Contract, kind: type[Answer]) -> Answer | None:
        heard = self.heard.setdefault(route, [])
        if replay := self.task.request.replay:
            for answered in replay.memories.get(route, [])[len(heard) :][:1]:
                heard.append(answered)
                return kind.model_validate(answered)
        if self.http is None or replay:
            return None
        try:
            path, body = f"/v1/{route}", question.model_dump(mode="json")
            answer = await call(self.http, "POST", path, BRIEFLY, json=body, timeout=_SECONDS)
            found = kind.model_validate(answer.json())
            heard.append(found.model_dump(mode="json"))
            return found
        except (RatchetError, ValidationError, ValueError) as error:
            self.http = None
            await self.progress.note(f"Going on without learning. {clip(str(error), 200)}")
            return None
