"""`agent ask`: a question about the code."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from ratchet.contracts.jobs import Event, Job
from ratchet.contracts.questions import Answer, Question
from ratchet.errors import InputError
from ratchet.git.command import repository_root
from ratchet.service.client import JobClient
from ratchet.settings.load import checkout_config, load_settings
from ratchet_cli.host.services import hosted_builder, one_command
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import (
    Json,
    Models,
    Repo,
    given,
)
from ratchet_cli.terminal.progress import watch


@command
def ask(
    words: Annotated[list[str], typer.Argument(help="The question.", metavar="QUESTION")],
    repo: Repo = Path(),
    models: Models = None,
    as_json: Json = False,
) -> int:
    if not (text := " ".join(words).strip()):
        raise InputError('Give a question: agent ask "where are prices rounded?"')
    root, flags = repository_root(repo), given(models=models)
    hosting = one_command(load_settings(flags, checkout_config(root)))
    question = Question(repo=str(root), text=text, settings=dict(flags))

    async def get_answer() -> Answer:
        async with hosted_builder(hosting) as builder, watch() as show:

            async def relay(event: Event) -> None:
                if event.kind != "tokens":  # The answer is printed once, whole.
                    await show(event)

            return await JobClient(builder, "/v1/questions", Job[Answer]).result_of(question, relay)

    answer = asyncio.run(get_answer())
    print(answer.model_dump_json(indent=2, ensure_ascii=True) if as_json else _worded(answer))
    return 0


def _worded(answer: Answer) -> str:
    lines = [
        f"  {cited.path}:{cited.line}  "
        + ("(not among the lines that the model saw)" if cited.quote is None else cited.quote)
        for cited in answer.citations
    ]
    if not any(cited.quote is not None for cited in answer.citations):
        lines.append(f"  Nothing is cited. The model saw: {', '.join(answer.anchors) or 'no code'}")
    return "\n".join([answer.answer, "", *lines])
