"""A task together with the request that asks the builder for it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from ratchet.contracts.recordings import SHAPING_SETTINGS
from ratchet.contracts.runs import RunRequest
from ratchet.contracts.verifications import BaseRequest
from ratchet.git.command import repository_root
from ratchet.settings.load import Settings, agent_home
from ratchet_builder.pull_requests import spelled_out
from ratchet_builder.wishes import names_uncommitted_tests, with_checks_to_mend
from ratchet_workspace.named_tests import with_ids_from_root
from ratchet_workspace.task import Task, open_task
from ratchet_workspace.work import working_commit


@dataclass(frozen=True, kw_only=True)
class RunTask(Task):
    """What one run works from."""

    request: RunRequest
    source: BaseRequest  # From which the judge reads the same task for itself.

    @property
    def flags(self) -> frozenset[str]:
        """The settings that the request itself gives."""
        replay = self.request.replay
        return frozenset(replay.flags if replay else self.request.settings)

    @property
    def is_rehearsal(self) -> bool:
        """It makes no branch, and teaches nothing unless it is practice."""
        return bool(self.request.trial or self.request.replay)

    @property
    def exercise(self) -> str:
        trial = None if self.request.replay else self.request.trial
        return (trial and trial.exercise) or ""

    @property
    def is_foreign(self) -> bool:
        """Its code or its words are a stranger's."""
        return bool(self.request.remote and self.request.remote.is_foreign)


def open_run_task(request: RunRequest, folder: Path) -> RunTask:
    request = spelled_out(request, folder)
    replayed = {**_recorded(request), "judge_model": "none"} if request.replay else {}
    is_writing = not (request.patch_base64 or request.replay)
    source = BaseRequest(
        repo=request.repo,
        base=request.base or _working_base(request, is_writing),
        remote=request.remote,
        card=with_checks_to_mend(request.card) if request.card and is_writing else request.card,
        slug=request.slug,
        settings={**request.settings, **replayed},
        excused=request.excused,
        trusts_checkout=not request.patch_base64,
    )
    task = open_task(source, folder, source.trusts_checkout)
    own: dict[str, Any] = {"settings": _settings(request, task.settings), "notes": ()}
    if not request.replay and (why := _bars_outside_agents(request, task.settings)):
        own["settings"] = own["settings"].model_copy(
            update={"author": task.settings.own_author or "auto"}
        )
        own["notes"] = (f"{', '.join(task.settings.outside_authors)} was not asked: {why}.",)
    if request.trial and task.settings.own_author == "mutants" and _names_only_models(request):
        own["settings"] = own["settings"].model_copy(update={"author": "auto"})
    if request.trial or request.replay:
        own["artifacts"] = agent_home() / "artifacts"
    if request.repo:  # HEAD may move while the run goes on.
        source = source.model_copy(update={"base": task.commit})
    return RunTask(**vars(task) | own, request=request, source=source)


def _bars_outside_agents(request: RunRequest, settings: Settings) -> str | None:
    if not settings.outside_authors:
        return None
    if request.remote and request.remote.is_foreign:
        whose = "pull request is a fork's" if request.remote.fork else "issue is not a writer's"
        return f"it runs outside the sandbox, and this {whose}"
    return "this run names its models" if _names_only_models(request) else None


def _names_only_models(request: RunRequest) -> bool:
    return "models" in request.settings and "author" not in request.settings


def _working_base(request: RunRequest, is_writing: bool) -> str | None:
    if not (request.repo and request.card):
        return None
    root = repository_root(Path(request.repo))
    card = with_ids_from_root(request.card, root, Path(request.repo))
    is_wanted = request.uncommitted or (is_writing and names_uncommitted_tests(card, root))
    return working_commit(root) if is_wanted else None


def _recorded(request: RunRequest) -> dict[str, JsonValue]:
    """A recording that names no author is from before there was an agent."""
    then = {"author": "lines", **request.replay.settings} if request.replay else {}
    return {name: value for name, value in then.items() if name in SHAPING_SETTINGS}


def _settings(request: RunRequest, loaded: Settings) -> Settings:
    if request.replay:
        unset = {name: None for name, value in _recorded(request).items() if value is None}
        return loaded.model_copy(update=unset)
    limits = [loaded.run_usd, request.improves.usd if request.improves else None]
    lowest = min((limit for limit in limits if limit is not None), default=None)
    return loaded.model_copy(update={"run_usd": lowest})
