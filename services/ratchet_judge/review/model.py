"""A model's second opinion on a patch that the rules would accept. It can only add doubt."""

import json
import re
from contextlib import suppress

from ratchet.contracts import Contract
from ratchet.contracts.judging import Answer, Decision, FixStep, Judgement, JudgeRequest, Scores
from ratchet.models.backend import Prompt, PromptTooLong, estimate_tokens
from ratchet.models.client import Model
from ratchet.templates import render
from ratchet.text import clip

_WEIGHTS = {
    "tests_functional": 0.5,
    "compilation": 0.2,
    "types": 0.15,
    "security": 0.1,
    "style": 0.05,
}
_PASS_MARK = 0.9
_REPLY_TOKENS = 2000


class Review(Contract):
    verdict: Decision
    scores: Scores = Scores()
    root_cause: str = ""
    minimal_fix: str = ""
    fix_plan: tuple[FixStep, ...] = ()
    met: tuple[int, ...] = ()  # The numbers of the acceptance statements that hold.


async def review(request: JudgeRequest, by_rule: Judgement, model: Model) -> Judgement:
    try:
        opinion = await _ask(request, model)
        trouble = "The judge gave no verdict: its reply was not the JSON that was asked for."
    except PromptTooLong:
        opinion, trouble = None, "The judge gave no verdict: the patch does not fit its context."
    if opinion is None:
        doubt = {"decision": "reject", "verdict": "needs_review", "reasons": (trouble,)}
        return by_rule.model_copy(update={**doubt, "usage": model.usage})
    return weigh(by_rule, opinion).model_copy(update={"usage": model.usage})


def weigh(by_rule: Judgement, opinion: Review) -> Judgement:
    measured = {name: score for name, score in by_rule.scores if score is not None}
    scores = opinion.scores.model_copy(update=measured)
    known = {name: score for name, score in scores if name in _WEIGHTS and score is not None}
    total = sum(_WEIGHTS[name] * score for name, score in known.items())
    total /= sum(_WEIGHTS[name] for name in known) or 1
    decision = opinion.verdict
    cause = opinion.root_cause or "it gave no reason."
    if decision == "accept" and (round(total, 6) < _PASS_MARK or scores.security == 0):
        decision, cause = "revise", opinion.root_cause or f"its scores come to {total:.2f}."
    acceptance = tuple(
        Answer(statement=answer.statement, status="judged")
        if answer.status == "unverified" and number in opinion.met
        else answer
        for number, answer in enumerate(by_rule.acceptance, start=1)
    )
    if decision == "accept":
        return by_rule.model_copy(update={"scores": scores, "acceptance": acceptance})
    return Judgement(
        decision=decision,
        verdict="needs_review",
        reasons=(f"The gates are green, but the judge has doubts: {clip(cause, 400)}",),
        scores=scores,
        root_cause=cause,
        minimal_fix=opinion.minimal_fix,
        fix_plan=opinion.fix_plan or (FixStep(action=opinion.minimal_fix or cause),),
        acceptance=acceptance,
    )


async def _ask(request: JudgeRequest, model: Model) -> Review | None:
    system = render("ratchet_judge.review", "system.jinja")
    max_tokens = min(_REPLY_TOKENS, model.profile.output_tokens)
    for is_repair in (False, True):
        user = render("ratchet_judge.review", "user.jinja", request=request, is_repair=is_repair)
        if estimate_tokens(system + user) + max_tokens > model.profile.context_tokens:
            raise PromptTooLong
        reply = await model.ask(Prompt(system, user, max_tokens))
        for brace in re.finditer(r"\{", reply.text):
            with suppress(ValueError):
                return Review.model_validate(
                    json.JSONDecoder().raw_decode(reply.text, brace.start())[0]
                )
    return None
