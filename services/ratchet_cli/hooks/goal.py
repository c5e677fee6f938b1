"""Makes a card of what the user has asked their agent."""

import re
from collections.abc import Sequence

from ratchet.cards import card_for
from ratchet.contracts.card import Card

_KEEPS_BEHAVIOUR = re.compile(
    r"""\b( refactor | renam | tidy | clean | simplif | extract | inlin | mov[ei] | split | merg
          | re-?(organi|structur|writ|order|work) | dedup | duplicat | readab | moderni | replac
          | convert | migrat | port\b | switch | instead | remov | delet | upgrad | bump | dependenc
          | format | lint | style | typ(es?|ing)\b | annotat | optimi | faster | speed | perform
          | (same|keep|without\ changing|not\ change)\ (\w+\ ){0,2}behavio )""",
    re.IGNORECASE | re.VERBOSE,
)
_FEWEST_WORDS = 3  # Fewer, such as "go on", say nothing of the work.


def card_of(prompts: Sequence[str]) -> Card:
    """A request owes proof, unless its words allow that it keeps behaviour. The latest is first."""
    text = "\n\nAsked before: ".join(prompts)
    is_told = any(len(re.findall(r"\w+", prompt)) >= _FEWEST_WORDS for prompt in prompts)
    is_change = is_told and not _KEEPS_BEHAVIOUR.search(text)
    return card_for(text).model_copy(update={"kind": "change" if is_change else "auto"})
