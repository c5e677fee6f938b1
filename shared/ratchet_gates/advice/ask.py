"""Asks the judge model for an addition to a recipe. It is tried like a rule's, in the sandbox."""

import json
import re
from collections.abc import Sequence
from contextlib import aclosing, suppress

from pydantic import BaseModel

from ratchet.models.backend import Prompt, PromptTooLong
from ratchet.models.client import Model
from ratchet.redaction import redact
from ratchet.service.progress import Progress
from ratchet.settings.load import load_settings
from ratchet.settings.overrides import Package
from ratchet.templates import render
from ratchet.text import clip
from ratchet_ecosystems.base.environment import Environment, Step
from ratchet_ecosystems.base.recipe import as_toml, steps_as_written
from ratchet_ecosystems.base.results import Result
from ratchet_repo.paths import folder_of
from ratchet_repo.projects.changes import is_lock
from ratchet_repo.projects.file_roles import is_configuration
from ratchet_repo.snapshot import Snapshot

_REPLY_TOKENS = 500
_MOST_FAILURES = 4
_MOST_FILES = 5


class Advice(BaseModel):
    """What the model may add. Nothing in it reaches a network."""

    env: dict[str, str] = {}
    build: list[str] = []


async def ask_for_addition(
    name: str,
    progress: Progress,
    trusted: Snapshot,
    environment: Environment,
    failures: Sequence[Result],
) -> Package | None:
    nearby = [path for path in trusted.paths if folder_of(path) == environment.folder]
    telling = [
        p for p in nearby if (is_configuration(p) and not is_lock(p)) or p.endswith("Makefile")
    ]
    user = render(
        "ratchet_gates.advice",
        "user.jinja",
        recipe=as_toml(environment),
        failures=list({result.message: result for result in failures}.values())[:_MOST_FAILURES],
        names=[environment.inner(path) for path in trusted.paths if environment.holds(path)][:150],
        files={environment.inner(p): clip(trusted.text(p), 1500) for p in telling[:_MOST_FILES]},
    )
    prompt = Prompt(render("ratchet_gates.advice", "system.jinja"), redact(user), _REPLY_TOKENS)
    await progress.stage(f"Asking {name} what the tests lack")
    async with aclosing(Model(name, load_settings(), progress)) as model:
        await model.open()
        try:
            reply = await model.ask(prompt)
        except PromptTooLong:
            return None
    for brace in re.finditer(r"\{", reply.text):
        with suppress(ValueError):
            advice = Advice.model_validate(
                json.JSONDecoder().raw_decode(reply.text, brace.start())[0]
            )
            return _as_addition(advice, environment)
    return None


def _as_addition(advice: Advice, environment: Environment) -> Package | None:
    steps = steps_as_written(environment, *(Step(run, environment.folder) for run in advice.build))
    env = {name: value for name, value in advice.env.items() if re.fullmatch(r"\w+", name)}
    told = {"env": env} if env else {}
    addition = {**told, "build": steps} if advice.build else told
    return Package.model_validate(addition) if addition else None
