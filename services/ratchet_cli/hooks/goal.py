"""Reads what the user has asked their agent."""

import re
from collections.abc import Sequence

from ratchet.cards import card_for
from ratchet.contracts.card import Card
from ratchet_repo.projects.file_roles import is_configuration
from ratchet_repo.syntax.languages import family_of

_RESHAPES = re.compile(
    r"""(?ix) \b( refactor | renam | tidy | clean(ing|ed)?\ ?(\w+\ )?up | simplif | inlin | dedup
      | re-?(organi|structur) | readab | to\ (read|follow)\b | ugly | messy | moderni | unused
      | dead\ code | duplicat\w+\ (code|logic) | (in)?to\ (an?|its\ own)\ (\w+\ )?(constant|helper)
      | upgrad | bump | dependenc | lint | annotat | optimi | faster | speed\w*\ (\w+\ )?up
      | (same|keep|without\ changing|not\ change)\ (\w+\ ){0,2}behavio )"""
)
# Features are asked for with these too, so they count only as an order's first word.
_MAY_RESHAPE = re.compile(
    r"""(?ix) (\W* (please|now|ok|okay|also|then|and|just|let's|(can|could|would)\ you)\b)* \W*
      ( extract | move | split | merge | rewrite | reorder | replace | convert | migrate | port
      | switch | use | remove | delete | get\ rid | format | type | call\ it | clean | undo
      | revert )\b"""
)
_ASKS_FOR_BEHAVIOUR = re.compile(r"(?i)\b(should|must|so that|bugs?)\b")
_FEWEST_WORDS = 3  # Fewer, such as "go on", say nothing of the work.


def card_of(prompts: Sequence[str], changed: Sequence[str]) -> Card:
    """Source code owes proof, unless the words allow that it keeps behaviour. Latest first."""
    has_source = any(family_of(path) and not is_configuration(path) for path in changed)
    told = [prompt for prompt in prompts if len(re.findall(r"\w+", prompt)) >= _FEWEST_WORDS]
    is_change = has_source and told and not any(map(_may_keep_behaviour, prompts))
    card = card_for("\n\nAsked before: ".join(prompts))
    return card.model_copy(update={"kind": "change" if is_change else "auto"})


def _may_keep_behaviour(prompt: str) -> bool:
    is_open = _MAY_RESHAPE.match(prompt) and not _ASKS_FOR_BEHAVIOUR.search(prompt)
    return bool(is_open or _RESHAPES.search(prompt))
