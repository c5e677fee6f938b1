"""Tries what a pull request's run needs of this builder, and changes nothing."""

from collections.abc import Awaitable
from pathlib import Path
from uuid import uuid4

from ratchet.concurrency import off_loop
from ratchet.contracts.self_checks import SelfCheck, SelfCheckRequest
from ratchet.errors import EnvironmentFault, RatchetError
from ratchet.git.command import GitError
from ratchet.git.remotes import CANNOT_PUSH, fetch
from ratchet.redaction import redact
from ratchet.service.client import call, connect
from ratchet.settings.load import load_settings
from ratchet_sandbox.selection import open_sandbox
from ratchet_workspace.scratch import scratch_folder


async def check_self(request: SelfCheckRequest) -> SelfCheck:
    settings = load_settings()
    async with scratch_folder(uuid4().hex) as folder, connect(settings.n8n_url, "none") as n8n:
        return SelfCheck(
            git=await _fault_of(off_loop(_fetch_and_push, request.urls, folder)),
            sandbox=await _fault_of(open_sandbox(settings)),
            n8n=await _fault_of(call(n8n, "GET", "/healthz")),
            is_confined=settings.sandbox != "none",
        )


async def _fault_of(work: Awaitable[object]) -> str | None:
    try:
        await work
    except RatchetError as error:
        return redact(str(error))
    return None


def _fetch_and_push(urls: tuple[str, ...], folder: Path) -> None:
    for index, url in enumerate(urls):
        git = fetch(url, {"tip": "HEAD"}, folder / str(index))
        try:
            git.raw("push", "--dry-run", "--", url, f"tip:refs/heads/ratchet-{uuid4().hex}")
        except GitError as error:
            raise EnvironmentFault(f"Cannot push to {url}. {CANNOT_PUSH} {error}") from error
