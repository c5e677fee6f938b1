"""A model's second opinion on a patch that the rules would accept. It can only add doubt."""

import json
import re
from contextlib import aclosing, suppress

from ratchet.contracts import Contract
from ratchet.contracts.card import Card
from ratchet.contracts.judging import Answer, Decision, FixStep, Judgement, Scores
from ratchet.contracts.reviews import Risk
from ratchet.models.backend import Prompt, PromptTooLong, estimate_tokens
from ratchet.models.client import Model
from ratchet.service.progress import Progress
from ratchet.settings.load import load_settings
from ratchet.templates import render
from ratchet.text import clip
from ratchet_judge.evidence.protocol import Doubt, Result, doubt_about
from ratchet_judge.findings import Findings
from ratchet_judge.review.written_tests import WrittenTest, try_tests
from ratchet_judge.verdict import decide

_WEIGHTS = {
    "tests_functional": 0.5,
    "compilation": 0.2,
    "types": 0.15,
    "security": 0.1,
    "style": 0.05,
}
_PASS_MARK = 0.9
_REPLY_TOKENS = 2000


class Opinion(Contract):
    """What the model is asked to reply."""

    verdict: Decision
    scores: Scores = Scores()
    root_cause: str = ""
    minimal_fix: str = ""
    fix_plan: tuple[FixStep, ...] = ()
    met: tuple[int, ...] = ()  # The numbers of the acceptance statements that hold.
    unasked: tuple[int, ...] = ()  # The numbers of the differences that no goal asks for.
    tests: tuple[WrittenTest, ...] = ()


async def second_opinion(
    by_rule: Judgement,
    card: Card,
    diff: str,
    name: str | None,
    progress: Progress,
    found: Findings | None = None,
) -> tuple[Judgement, list[Result]]:
    """With no model's name, or on a patch that is not accepted, the judgement stands.

    With what the judge has `found` itself, the model's claims can be tried.
    """
    if name is None or by_rule.verdict != "accepted":
        return by_rule, []
    await progress.stage(f"Asking the judge, {name}")
    async with aclosing(Model(name, load_settings(), progress)) as model:
        await model.open()
        try:
            opinion = await _ask(card, diff, found, model)
            trouble = "its reply was not the JSON that was asked for"
        except PromptTooLong:
            opinion, trouble = None, "the patch does not fit its context"
    results: list[Result] = [] if opinion else [Doubt(f"The judge gave no verdict: {trouble}.")]
    if opinion and found:
        opinion, results = await _tried(opinion, found)
    judgement = weigh(by_rule, opinion) if opinion else by_rule
    if any(isinstance(result, Doubt) for result in results):
        kept = {"scores": judgement.scores, "acceptance": judgement.acceptance}
        judgement = decide(results).model_copy(update=kept)
    return judgement.model_copy(update={"usage": model.usage}), results


async def _tried(opinion: Opinion, found: Findings) -> tuple[Opinion, list[Result]]:
    """A model whose own tests all pass has not shown its doubts, so they only advise."""
    results, passed = await try_tests(found, opinion.tests)
    for number, one in enumerate(found.differences, start=1):
        if number in opinion.unasked:
            text = f"The judge finds that the task does not ask for this: {one}"
            risk = Risk(kind="behaviour", text=text, path=one.path, line=one.line)
            results += risk, doubt_about(risk, "a difference is not asked for", "Keep what it did.")
    met = (n for n, text in enumerate(found.gates.card.acceptance, start=1) if text in passed)
    opinion = opinion.model_copy(update={"met": (*opinion.met, *met)})
    if passed and not results and opinion.verdict == "revise":
        said = f"The judge's own tests pass, though it has doubts: {clip(opinion.root_cause, 300)}"
        return opinion.model_copy(update={"verdict": "accept"}), [Risk(kind="goal", text=said)]
    return opinion, results


def weigh(by_rule: Judgement, opinion: Opinion) -> Judgement:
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
    action = opinion.minimal_fix or cause
    reason = f"The gates are green, but the judge has doubts: {clip(cause, 400)}"
    return decide(
        [
            Doubt(
                reason,
                remedy=action if decision == "revise" else "",
                cause="the judge model doubts it",
            )
        ]
    ).model_copy(
        update={
            "scores": scores,
            "acceptance": acceptance,
            "root_cause": cause,
            "minimal_fix": opinion.minimal_fix,
            "fix_plan": opinion.fix_plan or (FixStep(action=action),),
        }
    )


async def _ask(card: Card, diff: str, found: Findings | None, model: Model) -> Opinion | None:
    system = render("ratchet_judge.review", "system.jinja")
    max_tokens = min(_REPLY_TOKENS, model.profile.output_tokens)
    for is_repair in (False, True):
        user = render(
            "ratchet_judge.review",
            "user.jinja",
            card=card,
            diff=diff,
            found=found,
            is_repair=is_repair,
        )
        if estimate_tokens(system + user) + max_tokens > model.profile.context_tokens:
            raise PromptTooLong
        reply = await model.ask(Prompt(system, user, max_tokens))
        for brace in re.finditer(r"\{", reply.text):
            with suppress(ValueError):
                return Opinion.model_validate(
                    json.JSONDecoder().raw_decode(reply.text, brace.start())[0]
                )
    return None
