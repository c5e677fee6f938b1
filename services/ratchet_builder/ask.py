"""Answers a question about a working tree, and checks each citation against what was shown."""

import re
from collections.abc import Iterator
from contextlib import aclosing
from functools import partial
from pathlib import Path

from ratchet.concurrency import off_loop, together
from ratchet.contracts.questions import Answer, Citation, Question
from ratchet.errors import InputError
from ratchet.git.command import repository_root
from ratchet.models.backend import Profile, Prompt, estimate_tokens
from ratchet.models.client import Model
from ratchet.models.discovery import default_model
from ratchet.redaction import redact
from ratchet.service.progress import Progress
from ratchet.settings.load import agent_home, checkout_config, load_settings
from ratchet.templates import render
from ratchet.text import clip, printable
from ratchet_builder.budget.limits import BudgetExceeded, open_budget, within
from ratchet_builder.context.focus import named_files
from ratchet_builder.context.pack import Packing
from ratchet_builder.context.rank import Clues, Suspect, locate
from ratchet_builder.context.related_code import relatives
from ratchet_builder.context.shown_lines import ShownLines
from ratchet_builder.tools.text_protocol import Steps
from ratchet_repo.graph.index import Graph
from ratchet_repo.projects.file_roles import is_test
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.working_tree import working_tree

_CITATION = re.compile(r"([^\s`*(\"',;:]+\.\w+):L?(\d{1,7})(?:[-\u2013]L?(\d{1,7}))?")
_SUSPECTS = 5


async def answer(question: Question, progress: Progress) -> Answer:
    root = await off_loop(repository_root, Path(question.repo))
    settings = load_settings(question.settings, checkout_config(root))
    model = Model((*settings.models, None)[0] or await default_model(), settings, progress)
    state, shown_lines = await off_loop(working_tree, root), ShownLines()
    await progress.stage("Looking for the code")
    async with (
        aclosing(model),
        open_budget(progress.job_id, settings, lambda: (c.usage for c in model.calls)) as budget,
    ):
        _, suspects = await together(model.open(), off_loop(_look_for, question.text, state))
        most = 0 if model.profile.small else settings.steps
        prompt = await off_loop(
            _prompt, question.text, state, suspects, model.profile, most, shown_lines
        )
        await progress.stage(f"Asking {model.name}")
        steps = Steps(state, shown_lines, progress, most, numbered=True)
        try:
            async with within(*await budget.time_left()):
                ask = partial(budget.ask, model)
                _, reply = await steps.converse(ask, prompt, model.profile.context_tokens)
        except BudgetExceeded as spent:
            raise InputError(f"No answer: {spent}.") from None
    text = printable(redact(reply.text.strip())) + (" …" if reply.cut_off else "")
    return Answer(
        answer=text,
        citations=tuple(dict.fromkeys(_citations(text, state, shown_lines))),
        anchors=tuple(shown_lines.places),
        usage=model.usage,
    )


def _look_for(question: str, state: Snapshot) -> list[Suspect]:
    graph = Graph(state, agent_home() / "cache")
    sources = [path for path in graph.files if family_of(path) and not is_test(state, path)]
    ranked = locate(state, sources, Clues(question))
    near = relatives(graph, ranked[0], partial(is_test, state)) if ranked else []
    return [*named_files(question, state), *ranked[:_SUSPECTS], *near]


def _prompt(
    question: str,
    state: Snapshot,
    suspects: list[Suspect],
    profile: Profile,
    steps: int,
    shown_lines: ShownLines,
) -> Prompt:
    code_tokens, reply_tokens = (900, 400) if profile.small else (5000, 2000)
    reply_tokens = min(reply_tokens, profile.output_tokens)
    room = (profile.context_tokens - reply_tokens - estimate_tokens(question)) // 2
    packing = Packing(state, min(code_tokens, room), terse=False)
    packing.fill(suspects, len(suspects))
    for path, numbers in packing.lines.items():
        shown_lines.add(state, path, numbers)
    files = {
        path: "\n".join(f"{n + 1}: {clip(lines[n], 400)}" for n in sorted(numbers))
        for path, numbers in packing.lines.items()
        if (lines := state.lines(path))
    }
    return Prompt(
        render("ratchet_builder.context", "question_system.jinja", steps=steps, can_test=False),
        render("ratchet_builder.context", "question_user.jinja", question=question, files=files),
        reply_tokens,
    )


def _citations(text: str, state: Snapshot, shown_lines: ShownLines) -> Iterator[Citation]:
    for cited, first, last in _CITATION.findall(text):
        for name in (cited, cited.lstrip("[")):
            if namesakes := [path for path in shown_lines.lines if f"/{path}".endswith(f"/{name}")]:
                break
        path = namesakes[0] if len(namesakes) == 1 else name
        line, end = int(first), int(last or first)
        is_shown = {line - 1, end - 1} <= shown_lines.lines.get(path, set())
        quote = printable(redact(state.lines(path)[line - 1].strip())) if is_shown else None
        yield Citation(path=path, line=line, end_line=end, quote=quote and clip(quote, 200))
