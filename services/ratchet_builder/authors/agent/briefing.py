"""What the agent's model is told: its rules, the first prompt, and each attempt's findings."""

from collections.abc import Iterator
from difflib import unified_diff

from ratchet.concurrency import off_loop
from ratchet.models.backend import Profile
from ratchet.templates import render
from ratchet.text import clip
from ratchet_builder.attempts.envelope import Envelope
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.attempts.strategy import Approach
from ratchet_builder.authors.protocol import AuthorContext
from ratchet_builder.context.focus import code_of, varied
from ratchet_builder.context.pack import Packing
from ratchet_builder.context.prompt import write_prompt
from ratchet_repo.projects.changes import is_lock
from ratchet_repo.snapshot import Snapshot

_MOST_ERRORS = 12
_LONGEST_DIFF = 6000
_SUBJECTS = 4
# Or it takes the prompt for a text to write again, or makes up a form of its own.
_FOR_A_SMALL_ONE = """

Reply with tool calls alone: read to see more, edit to change the code, then submit. An edit is:
<tool_call>
{"name": "edit", "arguments": {"path": "the file", "old": "its text now", "new": "the new text"}}
</tool_call>"""


def rules(context: AuthorContext, is_outside: bool = False) -> str:
    checkers = dict.fromkeys(reading.checker.name for reading in context.gates.baseline.readings)
    return render(
        "ratchet_builder.context",
        "agent_system.jinja",
        card=context.focus.card,
        is_outside=is_outside,
        tools=[*context.focus.runners, *checkers],
        subjects=context.subjects[:_SUBJECTS],
    )


async def opening(
    context: AuthorContext, profile: Profile, plan: Approach, feedback: Envelope, squeeze: int
) -> tuple[str, Packing]:
    state = plan.parent.state
    extracts = await context.lookups.extracts_for(feedback.errors, state)
    prompt, packing = await off_loop(
        write_prompt, context.focus, feedback, plan, profile, squeeze, extracts, has_tools=True
    )
    context.lookups.cited += packing.extracts
    for path, numbers in packing.lines.items():
        context.shown_lines.add(state, path, numbers)
    return prompt.user + _FOR_A_SMALL_ONE * profile.small, packing


async def findings(
    context: AuthorContext,
    profile: Profile,
    feedback: Envelope,
    parent: Candidate,
    known: Snapshot,
    state: Snapshot,
    is_resumed: bool,
) -> str:
    """`known` is the code as the model last had it, and `state` as it is now."""
    errors = varied(feedback.errors)[:_MOST_ERRORS]
    undone = feedback.latest_errors if feedback.latest_errors != feedback.errors else ()
    extracts = await context.lookups.extracts_for(feedback.errors, state)
    extracts = [extract for extract in extracts if extract not in context.lookups.cited]
    context.lookups.cited += extracts
    told = render(
        "ratchet_builder.context",
        "agent_findings.jinja",
        envelope=feedback,
        card=context.focus.card_for(state) if is_resumed else None,
        contracts="",
        errors=[(error, code_of(state, error, 8)) for error in errors],
        more_errors=len(feedback.errors) - len(errors),
        failing_already=varied(context.focus.failing_already(parent))[: _MOST_ERRORS // 3],
        undone=varied(undone)[: _MOST_ERRORS // 3],
        packing={"extracts": extracts},
        diff=clip("\n".join(_differences(known, state)), _LONGEST_DIFF),
    )
    return told + _FOR_A_SMALL_ONE * (profile.small and bool(feedback.protocol_error))


def _differences(old: Snapshot, new: Snapshot) -> Iterator[str]:
    for path in sorted({*old.changes, *new.changes}):
        if not is_lock(path):
            yield from unified_diff(old.lines(path), new.lines(path), path, path, n=1, lineterm="")
