"""`agent mcp`: Ratchet's tools for an IDE's agent. Their docstrings are what that agent reads."""

import asyncio
import itertools
import signal
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from ratchet.cards import card_for, find_card, load_card, parse_card, slug_for
from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.jobs import UNFINISHED, Event, Job
from ratchet.contracts.learning import Scope
from ratchet.contracts.runs import RunRequest, RunResult
from ratchet.errors import InputError, error_for, failure_of
from ratchet.git.command import head_commit, repository_root
from ratchet.git.patches import encode_patch
from ratchet.redaction import redact
from ratchet.service.client import JobClient, Unavailable
from ratchet.settings.load import load_settings
from ratchet.text import clip, counted
from ratchet_cli.commands.brief import brief_of
from ratchet_cli.commands.init import starter
from ratchet_cli.commands.teach import store_rule
from ratchet_cli.hooks.agents import AGENTS
from ratchet_cli.host.experience import remember
from ratchet_cli.host.services import hosted_builder, one_command
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import Repo, option
from ratchet_workspace.named_tests import with_ids_from_root
from ratchet_workspace.work import uncommitted_work

Answer = dict[str, Any]
_LONGEST_DIFF = 30_000
_ANSWER_SECONDS = 45  # The official TypeScript client cancels a call after 60.
_GLANCE_SECONDS = 0.2  # Enough to read what a run has said so far.
_HEARTBEATS = 9  # In the longest wait.
_INSTRUCTIONS = """\
After you change code, call `verify`: Ratchet judges the uncommitted work with the repository's
own tests and checks. It needs no card; say what the change is for in `goal`. While an answer's
state is `running`, call `status` with its runId.

Only `run`, where Ratchet writes the patch itself, needs a card. The rest is about that.

"""


@dataclass(frozen=True)
class Tools:
    """Each public method is one MCP tool."""

    folder: Path
    runs: JobClient[RunResult]
    answer_within: float
    # The verifications that are yet to be kept as experience: each card, and if it is in the files.
    _unkept: dict[str, tuple[Card, bool]] = field(default_factory=dict)

    @property
    def _root(self) -> Path:
        """Found for each call: an IDE shows a tool's error, but hides why a server has ended."""
        try:
            return repository_root(self.folder)
        except InputError as error:
            raise InputError(f"{error} --repo goes after `mcp` in the IDE's settings.") from None

    async def brief(self) -> str:
        """The repository's conventions: names, terms, layers, tests and tools."""
        return (await off_loop(brief_of, self._root)).text()

    async def validate_card(self, task: str = "", card: str = "") -> Answer:
        """Check a Design Card for `run`, and see how it is read.

        Give `task`, the slug or path of a saved card, or `card`, the YAML text of one.
        """
        found, slug = self._card(task, card)
        return {"slug": slug, "card": found.model_dump(mode="json", exclude_defaults=True)}

    async def run(
        self, context: Context, task: str = "", card: str = "", wait: bool = True
    ) -> Answer:
        """Have Ratchet write a patch for a card, from HEAD, and prove it. It can take minutes.

        Give `task` or `card`, as for validate_card. The working tree is not changed: an accepted
        patch is on the report's branch, and `agent apply SLUG` brings it in. A long run answers
        with the state `running` and goes on: call `status` with its runId. With `wait` false, it
        answers so at once.
        """
        deadline = self._deadline(self.answer_within if wait else 0)
        return await self._start(context, *self._card(task, card), b"", deadline)

    async def verify(
        self,
        context: Context,
        task: str = "",
        card: str = "",
        patch: str = "",
        wait: bool = True,
        goal: str = "",
    ) -> Answer:
        """Judge your own change with the repository's tests and checks, and no model.

        No argument is needed: the uncommitted work is judged, or else `patch`, a unified diff
        against HEAD. `goal` says in plain words what the change is for. If a card exists already,
        `task` or `card` takes the goal's place. A long verification answers with the state
        `running` and goes on: call `status` with its runId.
        """
        deadline = self._deadline(self.answer_within if wait else 0)
        if not (task or card.strip()):
            found = card_for(goal)
            slug = slug_for(found.title.lower())
        elif goal.strip():
            raise InputError("Give either `goal` or a card. A card has its own goals.")
        else:
            found, slug = self._card(task, card)
        change = patch.encode(errors="replace") if patch.strip() else await off_loop(self._work)
        return await self._start(context, found, slug, change, deadline, not patch.strip())

    async def status(self, context: Context, run_id: str, wait_seconds: float = 0) -> Answer:
        """The state of a run or a verification, and its report once it has ended.

        It waits up to `wait_seconds` for the end, but never so long that the call would time out.
        While the state is `running`, call it again.
        """
        deadline = self._deadline(wait_seconds)
        await self.runs.read(run_id)
        return await self._wait(context, run_id, deadline, since=time.time())

    async def cancel(self, context: Context, run_id: str) -> Answer:
        """Stop a run. Its best attempt is kept."""
        await self.runs.cancel(run_id)
        return await self.status(context, run_id, self.answer_within)

    async def teach(self, rule: str, scope: Scope | None = None, path: str = "") -> Answer:
        """Store a rule that the user has stated, for later prompts.

        The scope is the project, unless `path` gives a glob of the files that it is for.
        """
        stored = await off_loop(store_rule, self._root, rule, scope, path)
        return stored.model_dump(mode="json")

    def _card(self, task: str, text: str) -> tuple[Card, str]:
        if bool(task) == bool(text.strip()):
            raise InputError("Give either `task`, a saved card's slug, or `card`, a card's text.")
        if task:
            path = find_card(task, self._root)
            return load_card(path), slug_for(path.stem)
        card = parse_card(text, "card")
        return card, slug_for(card.title)

    def _work(self) -> bytes:
        if patch := uncommitted_work(self._root).patch:
            return patch
        raise InputError("There is no uncommitted work to judge. Give `patch`.")

    def _deadline(self, seconds: float) -> float:
        return time.monotonic() + min(self.answer_within, seconds)

    async def _start(
        self,
        context: Context,
        card: Card,
        slug: str,
        patch: bytes,
        deadline: float,
        is_in_tree: bool = False,
    ) -> Answer:
        head_commit(root := self._root)
        request = RunRequest(
            repo=str(root),
            card=with_ids_from_root(card, root, self.folder),
            slug=slug,
            settings={"judge_model": "none"} if patch else {},
            dry_run=bool(patch),
            patch_base64=encode_patch(patch) or None,
        )
        try:
            run_id = await self.runs.submit(request)
        except Unavailable:
            raise InputError("max_runs are under way. Wait for one, or cancel it.") from None
        if patch:
            self._unkept[run_id] = card, is_in_tree
        try:
            return await self._wait(context, run_id, deadline)
        except asyncio.CancelledError:
            with anyio.CancelScope(shield=True):
                await self.runs.cancel(run_id)
            raise

    async def _wait(
        self, context: Context, run_id: str, deadline: float, since: float = 0
    ) -> Answer:
        """Until the run ends or the time is up. What it said before `since` is not sent again."""
        stage, steps = "", itertools.count(1)

        async def heard(event: Event) -> None:
            nonlocal stage
            stage = (text := _worded(event)) or stage
            if text and event.time >= since:
                await context.report_progress(next(steps), message=text)

        async def beat() -> None:
            while True:
                await asyncio.sleep(self.answer_within / _HEARTBEATS)
                await context.report_progress(next(steps), message=f"Still working. {stage}")

        heart = asyncio.create_task(beat())
        try:
            with anyio.move_on_after(max(deadline - time.monotonic(), _GLANCE_SECONDS)):
                await self.runs.follow(run_id, heard)
        finally:
            heart.cancel()
        job = await self.runs.read(run_id)
        if job.error:
            raise error_for(job.error.fault, job.error.message)
        answer: Answer = {"runId": job.id, "state": job.state, "stage": stage}
        if job.state in UNFINISHED:
            arguments = f'run_id "{job.id}" and wait_seconds {self.answer_within:g}'
            answer["hint"] = f"It goes on. Do not start it again: call `status` with {arguments}."
        return answer | (await self._finished(context, job.id, job.result) if job.result else {})

    async def _finished(self, context: Context, run_id: str, result: RunResult) -> Answer:
        if asked := self._unkept.pop(run_id, None):
            await remember(self._root, asked[0], result, _author(context), asked[1])
        return {
            "report": result.report.model_dump(mode="json", exclude_defaults=True),
            "diff": clip(redact(result.diff), _LONGEST_DIFF),
        }


@command
def serve(
    repo: Repo = Path(),
    answer_within: Annotated[
        float,
        option(f"The longest that a tool waits for a run. Default: {_ANSWER_SECONDS}.", "SECONDS"),
    ] = _ANSWER_SECONDS,
) -> int:
    if not answer_within > 0:
        raise InputError("--answer-within takes a number of seconds above 0.")
    if repo != Path():
        repository_root(repo)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A thread reads the input, and cannot be woken.
    asyncio.run(_serve(repo.absolute(), answer_within))
    return 0


async def _serve(folder: Path, answer_within: float) -> None:
    settings = load_settings()
    server = MCPServer(
        "ratchet",
        instructions=_INSTRUCTIONS + starter("card-prompt.md"),
        version=version("ratchet-agent"),
        log_level="WARNING",
    )
    hosting = replace(one_command(settings), capacity=settings.max_runs)
    async with hosted_builder(hosting, web=True, learns=settings.learning) as builder:
        tools = Tools(folder, JobClient(builder, "/v1/runs", Job[RunResult]), answer_within)
        for tool, effects in (
            (tools.brief, _effects()),
            (tools.validate_card, _effects()),
            # It moves the branch that an earlier run of the card made.
            (tools.run, _effects(writes=True, replaces=True, starts_a_run=True)),
            (tools.verify, _effects(writes=True, starts_a_run=True)),  # It keeps its artifacts.
            (tools.status, _effects()),
            (tools.cancel, _effects(writes=True, replaces=True)),
            (tools.teach, _effects(writes=True)),
        ):
            server.add_tool(_with_causes(tool), annotations=effects)
        await server.run_stdio_async()


def _effects(
    writes: bool = False, replaces: bool = False, starts_a_run: bool = False
) -> ToolAnnotations:
    """Each run is a new one, and may reach package registries, advisories and models."""
    return ToolAnnotations(
        read_only_hint=not writes,
        destructive_hint=replaces,
        idempotent_hint=not starts_a_run,
        open_world_hint=starts_a_run,
    )


def _with_causes(tool: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    """The library hides the message of any error but its own."""

    @wraps(tool)
    async def explained(*args: Any, **options: Any) -> Any:
        try:
            return await tool(*args, **options)
        except Exception as error:
            raise ToolError(failure_of(error)[1]) from error

    return explained


def _author(context: Context) -> str:
    """By the name that its hooks have, where it is one of those agents."""
    client = context.session.client_params
    name = client.client_info.name.lower() if client else ""
    return next((known for known in AGENTS if known in name), name)


def _worded(event: Event) -> str:
    text = event.text or counted(event.errors or 0, "error")
    return (
        "" if event.kind == "tokens" else f"Attempt {event.attempt}: " * bool(event.attempt) + text
    )
