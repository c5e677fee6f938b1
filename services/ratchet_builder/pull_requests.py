"""Turns what dispatch asks of a pull request into a plain request: a card, and any patch."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ratchet.contracts.card import Card
from ratchet.contracts.runs import Asked, Lines, Remote, RunRequest
from ratchet.errors import EnvironmentFault, InputError
from ratchet.git.command import Git
from ratchet.git.patches import patch_between
from ratchet.git.remotes import fetch_pull
from ratchet.settings.load import agent_home
from ratchet.text import clip, fenced, printable
from ratchet_workspace.artifacts.read import PastRun
from ratchet_workspace.task import card_of_pull, merge_base_of_pull

_MOST_PLACES = 30
_MOST_LINES = 40
_LINES_AROUND = 2


def spelled_out(request: RunRequest, folder: Path) -> RunRequest:
    remote = request.remote
    if remote is None or not (request.asked or request.reviews or request.carries):
        return request
    git = fetch_pull(remote, folder / "fetched")
    card, slug = card_of_pull(request, git, remote.commit)
    if request.reviews and request.slug:
        with suppress(InputError):  # The file may have gone since it was run.
            card, slug = card_of_pull(request.model_copy(update={"card": None}), git, remote.commit)
    if request.asked:
        card = _with_asked(card, request.asked, git, remote)
    plain: dict[str, Any] = {"card": card, "slug": slug}
    if request.reviews:
        plain |= _review(request, card, slug, git, remote)
    elif request.carries:
        plain |= _carriage(PastRun(agent_home() / "artifacts" / slug / request.carries))
    return request.model_copy(update=plain)


def _review(request: RunRequest, card: Card, slug: str, git: Git, remote: Remote) -> dict[str, Any]:
    base = merge_base_of_pull(git, remote.commit)
    if not (patch := patch_between(git, base, remote.commit)):
        raise InputError("The pull request changes no file, so there is nothing to judge.")
    return {
        "remote": remote.model_copy(update={"commit": base}),
        "patch_base64": _encoded(patch),
        "card": card.model_copy(update={"allowed_paths": ()}),  # Those bind Ratchet's own patch.
        "slug": f"review-{slug}"[:100],
        "settings": {**request.settings, "judge_model": "none"},
    }


def _carriage(earlier: PastRun) -> dict[str, Any]:
    if not (earlier.patch and (report := earlier.report)):
        raise EnvironmentFault(f"This builder no longer has the patch of {earlier.folder.name}.")
    return {"patch_base64": _encoded(earlier.patch), "rebases": report.rebases or report.run_id}


def _encoded(patch: bytes) -> str:
    return base64.b64encode(patch).decode()


def _with_asked(card: Card, asked: Asked, git: Git, remote: Remote) -> Card:
    quotes = (quote for one in asked.lines[:_MOST_PLACES] for quote in _quote(one, git, remote))
    added = {
        "context": "\n\n".join(filter(None, (card.context, *quotes))),
        "constraints": (*card.constraints, *asked.constraints),
    }
    return card.followed_by(*asked.goals).model_copy(update=added)


def _quote(lines: Lines, git: Git, remote: Remote) -> Iterator[str]:
    """As the remark's writer saw them. Nothing, if a force-push has taken that commit away."""
    data = git.file_at(lines.commit or merge_base_of_pull(git, remote.commit), lines.path) or b""
    numbered = list(enumerate(data.decode(errors="replace").split("\n"), start=1))
    first = max(lines.first - _LINES_AROUND, 1)
    if data and (shown := numbered[first - 1 : lines.last + _LINES_AROUND][:_MOST_LINES]):
        text = "\n".join(f"{number}: {clip(printable(line), 200)}" for number, line in shown)
        yield f"The code at {lines}, as the remark's writer saw it:\n{fenced(text)}"
