"""`agent mcp`: Ratchet's tools for an IDE's agent. Their docstrings are what that agent reads."""

import asyncio
import base64
import itertools
import signal
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from ratchet.cards import card_for, find_card, load_card, parse_card, slug_for
from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.jobs import Event, Job
from ratchet.contracts.learning import Scope
from ratchet.contracts.runs import RunRequest, RunResult
from ratchet.errors import InputError, failure_of
from ratchet.git.command import head_commit, repository_root
from ratchet.redaction import redact
from ratchet.service.client import JobClient, Unavailable
from ratchet.settings.load import load_settings
from ratchet.text import clip, counted
from ratchet_cli.commands.brief import brief_of
from ratchet_cli.commands.init import starter
from ratchet_cli.commands.teach import store_rule
from ratchet_cli.host.services import hosted_builder, one_command
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import (
    Repo,
)
from ratchet_workspace.work import uncommitted_work

Answer = dict[str, Any]
_LONGEST_DIFF = 30_000


@dataclass(frozen=True)
class Tools:
    """Each public method is one MCP tool."""

    root: Path
    runs: JobClient[RunResult]

    async def brief(self) -> str:
        """The repository's conventions: names, terms, layers, tests and tools."""
        return (await off_loop(brief_of, self.root)).text()

    async def validate_card(self, task: str = "", card: str = "") -> Answer:
        """Check a Design Card, and see how it is read.

        Give `task`, the slug or path of a saved card, or `card`, the YAML text of one.
        """
        found, slug = self._card(task, card)
        return {"slug": slug, "card": found.model_dump(mode="json", exclude_defaults=True)}

    async def run(
        self, context: Context, task: str = "", card: str = "", wait: bool = True
    ) -> Answer:
        """Have Ratchet write a patch for a card, from HEAD, and prove it. It can take minutes.

        Give `task` or `card`, as for validate_card. The working tree is not changed: an accepted
        patch is on the report's branch, and `agent apply SLUG` brings it in. With `wait` false,
        it answers at once with a runId for `status`.
        """
        return await self._start(context, *self._card(task, card), b"", wait)

    async def verify(
        self, context: Context, task: str = "", card: str = "", patch: str = "", wait: bool = True
    ) -> Answer:
        """Judge your own change, against a card if you give one, with
        the repository's tools and no model.

        `patch` is a unified diff against HEAD. Without it, the uncommitted work is judged.
        """
        has_card = task or card.strip()
        found = self._card(task, card) if has_card else (card_for("The change"), "the-change")
        change = patch.encode(errors="replace").strip() and patch.encode(errors="replace")
        return await self._start(context, *found, change or await off_loop(self._work), wait)

    async def status(self, run_id: str, wait_seconds: float = 0) -> Answer:
        """A run's state, and its report once it has ended. It waits so long for that."""
        stage = ""

        async def heard(event: Event) -> None:
            nonlocal stage
            stage = _worded(event) or stage

        await self.runs.read(run_id)
        with anyio.move_on_after(max(wait_seconds, 0.2)):
            await self.runs.follow(run_id, heard)
        return _answer(await self.runs.read(run_id)) | {"stage": stage}

    async def cancel(self, run_id: str) -> Answer:
        """Stop a run. Its best attempt is kept."""
        await self.runs.cancel(run_id)
        return await self.status(run_id, 30)

    async def teach(self, rule: str, scope: Scope | None = None, path: str = "") -> Answer:
        """Store a rule that the user has stated, for later prompts.

        The scope is the project, unless `path` gives a glob of the files that it is for.
        """
        stored = await off_loop(store_rule, self.root, rule, scope, path)
        return stored.model_dump(mode="json")

    def _card(self, task: str, text: str) -> tuple[Card, str]:
        if bool(task) == bool(text.strip()):
            raise InputError("Give either `task`, a saved card's slug, or `card`, a card's text.")
        if task:
            path = find_card(task, self.root)
            return load_card(path), slug_for(path.stem)
        card = parse_card(text, "card")
        return card, slug_for(card.title)

    def _work(self) -> bytes:
        if patch := uncommitted_work(self.root).patch:
            return patch
        raise InputError("There is no uncommitted work to judge. Give `patch`.")

    async def _start(
        self, context: Context, card: Card, slug: str, patch: bytes, wait: bool
    ) -> Answer:
        head_commit(self.root)
        request = RunRequest(
            repo=str(self.root),
            card=card,
            slug=slug,
            settings={"judge_model": "none"} if patch else {},
            dry_run=bool(patch),
            patch_base64=base64.b64encode(patch).decode() or None,
        )
        try:
            run_id, steps = await self.runs.submit(request), itertools.count(1)
        except Unavailable:
            raise InputError("max_runs are under way. Wait for one, or cancel it.") from None

        async def show(event: Event) -> None:
            if text := _worded(event):
                await context.report_progress(next(steps), message=text)

        try:
            return _answer(
                await (self.runs.follow(run_id, show) if wait else self.runs.read(run_id))
            )
        except asyncio.CancelledError:
            with anyio.CancelScope(shield=True):
                await self.runs.cancel(run_id)
            raise


@command
def serve(repo: Repo = Path()) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A thread reads the input, and cannot be woken.
    asyncio.run(_serve(repository_root(repo)))
    return 0


async def _serve(root: Path) -> None:
    settings = load_settings()
    server = MCPServer(
        "ratchet",
        instructions=starter("card-prompt.md"),
        version=version("ratchet-agent"),
        log_level="WARNING",
    )
    hosting = replace(one_command(settings), capacity=settings.max_runs)
    async with hosted_builder(hosting, web=True, learns=settings.learning) as builder:
        t = Tools(root, JobClient(builder, "/v1/runs", Job[RunResult]))
        for tool in (t.brief, t.validate_card, t.run, t.verify, t.status, t.cancel, t.teach):
            server.add_tool(_with_causes(tool))
        await server.run_stdio_async()


def _with_causes(tool: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    """The library hides the message of any error but its own."""

    @wraps(tool)
    async def explained(*args: Any, **options: Any) -> Any:
        try:
            return await tool(*args, **options)
        except Exception as error:
            raise ToolError(failure_of(error)[1]) from error

    return explained


def _worded(event: Event) -> str:
    text = event.text or counted(event.errors or 0, "error")
    return (
        "" if event.kind == "tokens" else f"Attempt {event.attempt}: " * bool(event.attempt) + text
    )


def _answer(job: Job[RunResult]) -> Answer:
    answer: Answer = {"runId": job.id, "state": job.state}
    if job.result:
        answer["report"] = job.result.report.model_dump(mode="json", exclude_defaults=True)
        answer["diff"] = clip(redact(job.result.diff), _LONGEST_DIFF)
    return answer
