"""What a run can teach a model other than the one that made it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from pydantic import ValidationError

from ratchet.contracts.learning import Message, Pair, Sample
from ratchet.errors import InputError
from ratchet.models.backend import Profile
from ratchet.text import clip, fenced
from ratchet_builder.attempts.breaker import Move
from ratchet_builder.attempts.envelope import seal
from ratchet_builder.attempts.history import History
from ratchet_builder.attempts.strategy import Approach
from ratchet_builder.authors.agent.transcript import Conversation
from ratchet_builder.context.focus import Focus
from ratchet_builder.context.pack import Packing
from ratchet_builder.context.prompt import write_prompt
from ratchet_builder.context.rank import Suspect
from ratchet_builder.edits.apply import Setting, apply_reply
from ratchet_builder.edits.forms import BadReply
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import hunks
from ratchet_repo.syntax.structure import changed_functions

_SMALL_MODEL = Profile(context_tokens=8192, output_tokens=4096, small=True, tiny=True)
_MOST_PAIRS = 3
_MOST_STEPS = 16


def restated(focus: Focus, history: History, best: Snapshot) -> tuple[Sample | None, list[Pair]]:
    """A fix within one function, as a small model is asked for it and should give it.

    Its pairs are with the attempts that failed.
    """
    start = history.start
    changed = [(path, unit) for path in best.edited for unit in changed_functions(best, path)]
    if start.state.changes or len(changed) != 1:
        return None, []
    place = Suspect(changed[0][0], changed[0][1].qualified)
    envelope = seal(History(start), start, Move("start"), 0)
    try:
        prompt, packing = write_prompt(
            replace(focus, ranked=[place]), envelope, Approach(start, 0, 0, 0), _SMALL_MODEL
        )
    except InputError:
        return None, []

    def reply_for(state: Snapshot) -> str | None:
        """None unless it leads to just that state."""
        shown = Packing(state, _SMALL_MODEL.context_tokens, terse=True)
        shown.fill([place], 1)
        blocks = (fenced(part.code, part.language) for part in shown.excerpts)
        reply = _cause(start.state.lines(place.path), state.lines(place.path)) + "".join(blocks)
        with suppress(BadReply):
            if apply_reply(start.state, reply, Setting(packing.names)).checksum == state.checksum:
                return reply
        return None

    is_narrow = packing.terse and not packing.has_fragment
    if not (is_narrow and (chosen := reply_for(best))):
        return None, []
    messages = tuple(map(Message.model_validate, prompt.messages))
    failed = (a.outcome for a in history.attempts if a.outcome.inspection.errors)
    wrong = dict.fromkeys(reply_for(one.state) for one in failed)
    pairs = [Pair(messages=messages, chosen=chosen, rejected=text) for text in wrong if text]
    return Sample(messages=messages, reply=chosen), pairs[:_MOST_PAIRS]


def _cause(old: list[str], new: list[str]) -> str:
    """Where one line changes, that comes first: a model that starts on the function copies it."""
    changes = [(old[a.start : a.stop], new[b.start : b.stop]) for a, b in hunks(old, new)]
    match changes:
        case [([wrong], [right])]:
            return f"`{wrong.strip()}` must be `{right.strip()}`.\n\n"
    return ""


def steps_in(saved: bytes) -> tuple[str, ...]:
    """The first calls of a saved conversation, each with how its result ended."""
    with suppress(ValidationError):
        return tuple(_steps(Conversation.model_validate_json(saved)))[:_MOST_STEPS]
    return ()


def _steps(conversation: Conversation) -> Iterator[str]:
    results = {message.answers: message.text for message in conversation.messages}
    for call in (call for message in conversation.messages for call in message.calls):
        asked, result = (" ".join(t.split()) for t in (call.arguments, results.get(call.id, "")))
        yield f"{call.name} {clip(asked, 160)} -> {'…' * (len(result) > 160)}{result[-160:]}"
