"""A prompt and a reply for a patch that came with neither, such as another agent's."""

from collections.abc import Iterable

from unidiff.errors import UnidiffParseError
from unidiff.patch import Line, PatchSet

from ratchet.cards import NO_GOAL
from ratchet.contracts.learning import Experience, Message, Pair, Sample
from ratchet.templates import render

_LONGEST_PATCH = 8000

_Edit = tuple[str, str, str]
"""A path, some of its lines, and those that take their place. A new file had none."""


def sample_from(run: Experience) -> Sample | None:
    """None without a goal, or for a patch that edits cannot express."""
    edits = _edits(run.patch)
    if not (edits and run.case.card) or run.case.card.goals == (NO_GOAL,):
        return None
    return Sample(messages=_prompt(run, edits), reply=_reply(edits))


def pair_from(accepted: Experience, rejected: Experience) -> Pair | None:
    """Two tries at one change. The prompt shows the code that either of them edits."""
    sample, wrong = sample_from(accepted), _edits(rejected.patch)
    if not (sample and wrong) or _reply(wrong) == sample.reply:
        return None
    prompt = _prompt(accepted, [*_edits(accepted.patch), *wrong])
    return Pair(messages=prompt, chosen=sample.reply, rejected=_reply(wrong))


def _edits(patch: str) -> list[_Edit]:
    try:
        files = PatchSet(patch if len(patch) <= _LONGEST_PATCH else "")
    except UnidiffParseError:
        return []
    if any(file.is_binary_file or file.is_rename or file.is_removed_file for file in files):
        return []
    return [
        (file.path, _text(hunk.source_lines()), _text(hunk.target_lines()))
        for file in files
        for hunk in file
    ]


def _text(lines: Iterable[Line]) -> str:
    return "\n".join(line.value.rstrip("\r\n") for line in lines)


def _prompt(run: Experience, edits: list[_Edit]) -> tuple[Message, ...]:
    shown = sorted({(path, old) for path, old, _ in edits if old})
    text = render("ratchet_learning.experience", "task.jinja", card=run.case.card, shown=shown)
    return (Message(role="user", content=text),)


def _reply(edits: list[_Edit]) -> str:
    return render("ratchet_learning.experience", "edits.jinja", edits=edits)
