"""Asks a model for a patch, and turns its reply into a state that keeps to the card's limits."""

import itertools
import re
from collections.abc import AsyncGenerator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ratchet.concurrency import off_loop
from ratchet.models.backend import Prompt, PromptTooLong
from ratchet.models.client import Model, Reply
from ratchet.service.progress import Progress
from ratchet_builder.attempts.envelope import Envelope, shortened
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.attempts.replies import ReplyLog
from ratchet_builder.attempts.strategy import FRESH_SAMPLE_TEMPERATURE, Approach, Preliminary
from ratchet_builder.authors.lines.search import LineRepair
from ratchet_builder.budget.limits import Budget
from ratchet_builder.budget.presets import Effort
from ratchet_builder.context.focus import Focus
from ratchet_builder.context.library_docs import Lookups
from ratchet_builder.context.prompt import write_prompt
from ratchet_builder.context.shown_lines import ShownLines
from ratchet_builder.edits.apply import Setting, apply_reply
from ratchet_builder.edits.forms import BadReply
from ratchet_builder.edits.parse import cut_off
from ratchet_builder.peers.learning import LearningClient
from ratchet_builder.tools.text_protocol import Steps
from ratchet_gates.inspection import Gates
from ratchet_gates.limits.card import breaches
from ratchet_gates.schemas.conformity import is_contract
from ratchet_gates.testing.split import is_only_tests
from ratchet_repo.snapshot import Snapshot

_SQUEEZES = (1, 3, 9)
_ASKED_FOR = {"test": "a failing test", "contract": "the contracts"}


class NoProgress(BadReply):
    """Whole functions lead nowhere, though no reply was malformed."""


@dataclass(frozen=True)
class OneShotAuthor:
    models: Sequence[Model]
    effort: Effort
    budget: Budget
    focus: Focus
    gates: Gates
    progress: Progress
    lookups: Lookups
    shown_lines: ShownLines
    learning: LearningClient
    replies: ReplyLog
    tests_come_first: bool = False
    contracts: Snapshot | None = None  # A state whose contracts may not change any more.
    _seeds: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    _line_repairs: dict[str, LineRepair] = field(default_factory=dict)  # By their state's checksum.

    async def propose(self, envelope: Envelope, plan: Approach) -> Snapshot:
        """One candidate. A small model that copies the code back gets a second chance."""
        parent, repair = plan.parent.state, self._line_repair(envelope, plan)
        profile = self.models[plan.model].profile
        if repair and profile.tiny and repair.is_cheaper(envelope.attempt):
            raise NoProgress("No single line that the model wrote made the tests pass.")
        state = await self._sample(envelope, plan)
        wants_logic = all(error.rule == "failed" for error in envelope.errors)
        is_copy = state == parent or (wants_logic and _code_of(state) == _code_of(parent))
        if is_copy and repair:
            repair.copies += 1
            raise NoProgress("The code is the same as what was shown.")
        if is_copy and profile.small:
            fresh = replace(plan, temperature=FRESH_SAMPLE_TEMPERATURE)
            state = await self._sample(envelope, fresh)
        self._require_within_limits(parent, state, envelope.attempt)
        if self.tests_come_first and self.is_only_tests(state):
            raise BadReply("The patch holds only tests. Change the code, so that it does the task.")
        return state

    async def single_lines(self, envelope: Envelope, plan: Approach) -> AsyncGenerator[Snapshot]:
        """For a small model: the one-line changes that the nearest tests let through."""
        if repair := self._line_repair(envelope, plan):
            model = self.models[plan.model]
            await self.progress.stage(f"Asking {model.name} for single lines", envelope.attempt)
            async for state in repair.survivors(partial(self._ask, model), self.shown_lines):
                yield state

    def is_only_tests(self, state: Snapshot) -> bool:
        fixed = self.contracts.changes if self.contracts else {}
        return is_only_tests(state.only(lambda path: path not in fixed), self.focus.is_test)

    async def write_first(
        self, what: Preliminary, base: Candidate, problem: str | None
    ) -> Snapshot:
        """`problem` is what was wrong with the last one."""
        envelope = Envelope(
            attempt=1,
            breaker="start",
            errors=(),
            checksum=base.state.checksum,
            hang=False,
            tokens_spent=0,
            protocol_error=shortened(problem),
        )
        temperature = FRESH_SAMPLE_TEMPERATURE if problem else 0
        state = await self._sample(envelope, Approach(base, 0, 0, temperature, first=what))
        self._require_within_limits(base.state, state, envelope.attempt)
        return state

    def _line_repair(self, envelope: Envelope, plan: Approach) -> LineRepair | None:
        profile, state = self.models[plan.model].profile, plan.parent.state
        errors = envelope.errors or self.focus.failing_already(plan.parent)
        is_bug = bool(errors) and all(error.rule == "failed" for error in errors)
        if not (profile.small and profile.continues and is_bug):
            return None
        if state.checksum not in self._line_repairs:
            card = self.focus.card_for(state)
            repair = LineRepair(self.gates, card, state, self.focus.ranked, errors)
            self._line_repairs[state.checksum] = repair
        repair = self._line_repairs[state.checksum]
        return repair if repair.gaps else None

    async def _ask(self, model: Model, prompt: Prompt) -> Reply:
        return await self.budget.ask(model, replace(prompt, seed=next(self._seeds)))

    async def _sample(self, envelope: Envelope, plan: Approach) -> Snapshot:
        model, state = self.models[plan.model], plan.parent.state
        extracts = await self.lookups.extracts_for(envelope.errors, state)
        most = 0 if model.profile.small else self.gates.executor.settings.steps
        steps = Steps(state, self.shown_lines, self.progress, most, self.gates)
        for squeeze in _SQUEEZES:
            prompt, packing = await off_loop(
                write_prompt, self.focus, envelope, plan, model.profile, squeeze, extracts, most
            )
            if plan.is_watched:
                await self._announce(envelope, plan, () if model.calls else packing.left_out)
            try:
                ask = partial(self._ask, model)
                context = model.profile.context_tokens // squeeze
                prompt, reply = await steps.converse(ask, prompt, context)
                break
            except PromptTooLong:
                if squeeze == _SQUEEZES[-1]:
                    raise
                await self.progress.note(f"The prompt was too long for {model.name}; sending less.")
        self.lookups.cited += packing.extracts
        for path, numbers in packing.lines.items():
            self.shown_lines.add(state, path, numbers)
        if reply.cut_off:
            raise cut_off()
        setting = Setting(packing.names, self.focus.card.wording)
        edited = await off_loop(apply_reply, state, reply.text, setting)
        self.replies.heard(edited, prompt, reply.text)
        return edited

    async def _announce(self, envelope: Envelope, plan: Approach, left_out: Sequence[str]) -> None:
        asking, count = f"Asking {self.models[plan.model].name}", self.effort.candidates
        if left_out:
            await self.progress.note(f"Left out of the prompt: {', '.join(left_out)}.")
        if plan.first:
            await self.progress.stage(f"{asking} for {_ASKED_FOR[plan.first]}")
        else:
            rivals = f" for the first of {count} candidates" if count > 1 else ""
            await self.progress.stage(asking + rivals, envelope.attempt)

    def _require_within_limits(self, parent: Snapshot, state: Snapshot, attempt: int) -> None:
        if not state.changes:
            raise BadReply("The edit changes nothing. The code must differ from what was shown.")
        if problems := breaches(self.gates.card, self.gates.baseline, state):
            raise BadReply("; ".join(problems))
        if fixed := self.contracts:
            for path in filter(partial(is_contract, state), {*state.changes, *fixed.changes}):
                if state.read(path) != fixed.read(path) and not self.focus.is_test(path):
                    raise BadReply(f"The contracts are fixed. Make the code conform to {path}.")
        cap = self.gates.executor.settings.max_fix_lines
        if attempt > 2 and parent.changes and (size := state.distance(parent)) > cap:
            raise BadReply(
                f"The fix changes {size} lines; the cap is {cap}. Adjust, do not rewrite."
            )


def _code_of(state: Snapshot) -> dict[str, list[str]]:
    """The changed files' words. A copy with other spacing, or one more import, is still a copy."""

    def words(snapshot: Snapshot, path: str) -> list[str]:
        return re.sub(r"(?m)^(from \S+ )?import .*", "", snapshot.text(path)).split()

    return {p: words(state, p) for p in state.changes if words(state, p) != words(state.base, p)}
