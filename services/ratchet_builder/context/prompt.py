"""Writes the prompt for one attempt, fitted to the model."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ratchet.contracts.card import Card
from ratchet.contracts.docs import Extract
from ratchet.errors import InputError
from ratchet.models.backend import Profile, Prompt, estimate_tokens
from ratchet.templates import render
from ratchet_builder.attempts.envelope import Envelope
from ratchet_builder.attempts.strategy import Approach
from ratchet_builder.context.focus import Focus, code_of, named_files, one_cause, varied
from ratchet_builder.context.pack import Packing
from ratchet_repo.syntax.languages import language_of, title_of

_MARGIN_TOKENS = 200


@dataclass(frozen=True)
class Allowance:
    """How much of each thing a prompt and its reply may hold."""

    brief_tokens: int
    code_tokens: int
    reply_tokens: int
    suspects: int
    errors: int
    listed_files: int
    in_all: float = math.inf


_SMALL = Allowance(150, 1500, 1500, suspects=3, errors=2, listed_files=0)
_CAPABLE = Allowance(2000, 9000, 8000, suspects=12, errors=12, listed_files=60)
# When failing tests show the place, little is enough. The model can ask for more.
_FIRST_LOOK = Allowance(400, 9000, 8000, suspects=8, errors=3, listed_files=0, in_all=3000)
# Every step sends it again, and the model can read the rest.
_WITH_TOOLS = Allowance(2000, 5000, 8000, suspects=8, errors=12, listed_files=150)
_BEFORE_RELATIVES = 5


def write_prompt(
    focus: Focus,
    envelope: Envelope,
    plan: Approach,
    profile: Profile,
    squeeze: int = 1,
    extracts: Sequence[Extract] = (),
    steps: int = 0,
    has_tools: bool = False,
) -> tuple[Prompt, Packing]:
    """`squeeze` divides the room, for a model that turned out to have less than it said."""
    state, guidance = plan.parent.state, focus.guidance
    card, is_wide = focus.card_for(state), guidance.bundle == "wide"
    is_located = any(suspect.executed for suspect in focus.ranked[:1]) and not state.changes
    allowance = _FIRST_LOOK if is_located and envelope.attempt == 1 and not is_wide else _CAPABLE
    profile = replace(profile, small=profile.small and not has_tools)
    allowance = _WITH_TOOLS if has_tools and allowance is _CAPABLE and not is_wide else allowance
    allowance = _SMALL if profile.small else allowance
    errors = envelope.errors or focus.failing_already(plan.parent)
    in_focus = one_cause(errors, focus.is_test) if len(errors) > allowance.errors else errors
    shown = varied(in_focus)[: max(1, allowance.errors // squeeze)]
    # A small model does best when it is asked for one function, which failing tests point to.
    is_bug = any(error.rule in ("failed", "hung") for error in shown) and not focus.needs_test
    is_false_lead = not card.tests and plan.turn > 0
    is_narrow = profile.small and is_bug and not (is_false_lead or is_wide or focus.contracts)
    suspects = focus.suspects(state, shown, plan.turn * is_narrow + plan.variant)
    # Instructions that people wrote are never cut for thrift, nor kept from a small model.
    is_instructed = bool(focus.brief.instructions)
    brief_tokens = (_CAPABLE if is_instructed and not profile.small else allowance).brief_tokens
    brief = focus.brief.text(min(brief_tokens, profile.context_tokens // 8) // squeeze)
    variables = {
        "brief": brief if is_instructed or not is_narrow else "",
        "variant": plan.variant,
        "cause_first": guidance.variant == "cause_first",
        "examples": guidance.examples_for(profile) if squeeze == 1 else (),
        "focus": suspects[0].name if suspects else "",
        "steps": steps,
        "can_test": True,
        "card": card,
        "contracts": _contracts(card),
        "envelope": envelope,
        "has_patch": bool(state.changes),
        "errors": [(error, code_of(state, error)) for error in shown],
        "more_errors": len(errors) - len(shown),
        "needs_test": focus.needs_test,
        "files": focus.listing(state, allowance.listed_files // squeeze),
        "small": profile.small,
        "first": plan.first,
        "runners": focus.runners,
        "property_library": focus.property_library,
    }
    without_code = "".join(_render(Packing(state, 0, is_narrow), variables))
    thrift = max(allowance.in_all - estimate_tokens(without_code), _SMALL.code_tokens)
    room = int(min(_room(profile, without_code), thrift))
    packing = Packing(state, min(room, allowance.code_tokens) // squeeze, is_narrow)
    packing.quote(extracts)
    packing.fill(focus.contract_files(state), allowance.suspects // 3 + 1)
    if is_narrow:
        packing.fill(suspects, 1)
        longest = 500 + 2 * sum(estimate_tokens(excerpt.code) for excerpt in packing.excerpts)
    else:
        packing.fill(focus.named_code(state), allowance.suspects * has_tools)
        packing.fill(named_files(card.wording, state), allowance.suspects // 3)
        packing.fill(suspects, min(allowance.suspects, _BEFORE_RELATIVES))
        packing.fill(focus.relatives, allowance.suspects // 2)
        packing.fill(suspects, allowance.suspects - _BEFORE_RELATIVES)
        packing.fill(focus.other_files(state), allowance.suspects)
        longest = allowance.reply_tokens // squeeze
    system, user = _render(packing, variables)
    left = profile.context_tokens - estimate_tokens(system + user)
    max_tokens = min(longest, profile.output_tokens, left)
    return Prompt(system, user, max_tokens, plan.temperature, is_watched=plan.is_watched), packing


def _room(profile: Profile, without_code: str) -> int:
    reply = min(profile.output_tokens, profile.context_tokens // 3)
    room = profile.context_tokens - reply - _MARGIN_TOKENS - estimate_tokens(without_code)
    if room < _MARGIN_TOKENS:
        raise InputError(
            f"The card and its errors do not fit the model's {profile.context_tokens:,} tokens. "
            "Shorten the card, or raise the context_tokens setting."
        )
    return room


def _render(packing: Packing, variables: dict[str, Any]) -> tuple[str, str]:
    names = [name for names in packing.names.values() for name in names]
    kind = "function" if packing.terse and names and not packing.has_fragment else "patch"
    kind = variables["first"] or kind
    language = language_of(next(iter(packing.names), ""))
    variables = {**variables, "packing": packing, "names": names}
    variables |= {"language": language, "title": title_of(language)}
    return (
        render("ratchet_builder.context", f"{kind}_system.jinja", **variables),
        render("ratchet_builder.context", f"{kind}_user.jinja", **variables),
    )


def _contracts(card: Card) -> str:
    given = card.model_dump(include={"interfaces", "data_model", "feature_flag"}, mode="json")
    present = {key: value for key, value in given.items() if value}
    return json.dumps(present, ensure_ascii=False) if present else ""
