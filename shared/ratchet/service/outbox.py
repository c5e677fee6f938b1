"""What learning is told goes to disk first, and stays there until learning has taken it."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Literal

import httpx
from pydantic import JsonValue, ValidationError

from ratchet.concurrency import off_loop
from ratchet.contracts import Contract
from ratchet.errors import EnvironmentFault, InputError, RatchetError
from ratchet.service.client import BRIEFLY, IN_PROCESS, call
from ratchet.settings.load import agent_home
from ratchet.storage import replace_file

log = logging.getLogger(__name__)
Route = Literal["runs", "changes", "decisions", "standings"]
THIS_MACHINE = ("127.0.0.1", "localhost", "::1", IN_PROCESS)
_ANSWER_SECONDS = 40
_PAUSE_SECONDS = 5


class Letter(Contract):
    """One file of the outbox. Its name gives its turn, and is its idempotency key."""

    schema_version: Literal[1] = 1
    route: Route
    body: JsonValue


async def tell(learning: httpx.AsyncClient | None, route: Route, news: Contract) -> None:
    """After all that waits already. With no client, it is only kept. An error says which it was."""
    file = _folder() / f"{time.time_ns():020}-{secrets.token_hex(8)}.json"
    try:
        letter = Letter(route=route, body=news.model_dump(mode="json")).model_dump_json()
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        await off_loop(replace_file, file, letter.encode())
    except (OSError, ValueError) as error:
        raise EnvironmentFault(f"Learning cannot be told: {error}") from error
    try:
        refusals = await deliver(learning) if learning else {}
    except RatchetError as error:
        raise EnvironmentFault(f"Learning will be told later. {error}") from error
    if file in refusals:
        raise InputError(refusals[file])


async def deliver(learning: httpx.AsyncClient) -> dict[Path, str]:
    """Oldest first, until learning fails. Gives those that it has refused, with the reasons.

    Several processes may do this at once, since learning takes each key once.
    """
    refusals = {}
    for file in sorted(_folder().glob("*.json")):
        try:
            await _post(learning, file)
        except FileNotFoundError:
            pass  # Another process was first.
        except OSError as error:
            raise EnvironmentFault(f"Cannot use {file}: {error.strerror}.") from error
        except (InputError, ValidationError) as error:  # It must not hold up the rest.
            aside = file.with_suffix(".refused")
            why = error if isinstance(error, InputError) else "This Ratchet cannot read it."
            refusals[file] = f"Learning did not take {aside}. {why}"
            with suppress(OSError):
                file.rename(aside)
                log.warning("%s", refusals[file])
    return refusals


@asynccontextmanager
async def delivering(learning: httpx.AsyncClient) -> AsyncIterator[None]:
    """For a standing service, which need not wait for more news."""

    async def keep_trying() -> None:
        while True:
            with suppress(RatchetError):
                await deliver(learning)
            await asyncio.sleep(_PAUSE_SECONDS)

    task = asyncio.create_task(keep_trying())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def _post(learning: httpx.AsyncClient, file: Path) -> None:
    letter = Letter.model_validate_json(await off_loop(file.read_bytes))
    if letter.route == "changes" and learning.base_url.host not in THIS_MACHINE:
        return  # A user's own changes stay here, even if `learning_url` has changed since.
    path, key = f"/v1/{letter.route}", {"Idempotency-Key": file.stem}
    await call(
        learning, "POST", path, BRIEFLY, json=letter.body, headers=key, timeout=_ANSWER_SECONDS
    )
    file.unlink()


def _folder() -> Path:
    return agent_home() / "outbox"
