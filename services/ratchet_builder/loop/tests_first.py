"""When no test fails on the base, the model writes one before it writes the change."""

import re

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Diagnostic
from ratchet.text import clip, counted
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.authors.protocol import Proposal
from ratchet_builder.edits.forms import BadReply
from ratchet_builder.loop.participants import Participants

_TRIES = 2
_ITS_OWN_FAULT = re.compile(r"NameError|ReferenceError|SyntaxError|fixture '\w+' not found")
_MISSING = re.compile(
    r"""(?:cannot import name|No module named|has no attribute|Cannot find module|export named) """
    r"""['"]([^'"]+)|undefined: ([\w.]+)|cannot find \w+ `(\w+)|(\w+)\)? is not a (?:func|constr)"""
)


async def write_tests_first(
    start: Candidate, participants: Participants
) -> Candidate | Proposal | None:
    """A failing test to start from; or the reply itself, if it is a whole patch; or neither."""
    judge, problem = participants.judge, None
    for _ in range(_TRIES):
        try:
            proposal = await participants.write_first("test", start, problem)
        except BadReply as refusal:
            problem = str(refusal)
            continue
        if not participants.limits.is_only_tests(proposal.state):
            return proposal
        candidate = await judge.examine(proposal.state)
        if not (problem := _wrong_reason(judge.gates.card, candidate)):
            failing = counted(len(candidate.inspection.patchs_tests.red), "test")
            await judge.progress.stage(f"Wrote {failing} that the base fails")
            return candidate
    await judge.progress.note(f"The model wrote no usable test first. {clip(problem or '', 300)}")
    return None


def _wrong_reason(card: Card, candidate: Candidate) -> str | None:
    errors, ours = candidate.inspection.errors, candidate.inspection.patchs_tests
    for error in errors:
        is_ours = error.gate == "tests" and error.rule in ("failed", "unimported")
        if error.gate in ("syntax", "tests") and not (is_ours and _is_telling(card, error)):
            return f"The test fails for the wrong reason: {error}"
    if not any(error.test in ours.results for error in errors):
        return "The test must fail without the change, and it does not."
    return None


def _is_telling(card: Card, error: Diagnostic) -> bool:
    """A missing name is the right reason only if the card could be asking for it."""
    if _ITS_OWN_FAULT.search(error.message) and all(f.path == error.path for f in error.frames):
        return False
    asked = {word[:4] for word in _words(card.wording + str(card.interfaces))}
    names = ("".join(found).rpartition(".")[2] for found in _MISSING.findall(error.message))
    return all(any(word[:4] in asked for word in _words(name)) for name in names if _words(name))


def _words(text: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}", text)]
