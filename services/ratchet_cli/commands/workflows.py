"""`agent workflows`: puts the workflows and their credentials into n8n, under fixed ids."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated

from ratchet.errors import EnvironmentFault, InputError
from ratchet.service.credentials import credential, given_secret
from ratchet.settings.load import Settings, agent_home, load_settings
from ratchet.text import counted, tail
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import (
    option,
)
from ratchet_cli.workflows import health
from ratchet_cli.workflows.render import Rendering, render

_SECONDS = 300
_NEEDS_RESTART = 1


@command
def workflows(
    n8n: Annotated[str, option("The n8n program. Default: n8n.", "PATH")] = "n8n",
    export: Annotated[
        Path | None, option("Only write the files, for an n8n elsewhere to import.", "DIR")
    ] = None,
    only_check: Annotated[
        bool, option("Only check that the workflows answer.", None, "--check")
    ] = False,
) -> int:
    if export and only_check:
        raise InputError("Pass either --export or --check.")
    settings = load_settings()
    rendering = render(settings)
    credential("webhook_secret")
    if export:
        rendering.write_to(export)
        print(f"Wrote the workflows and credentials to {export}. They hold your tokens.")
        return 0
    health.require_services(settings)
    is_running = health.is_n8n_running(settings)
    if only_check or health.poll(settings).get("revision") == rendering.revision:
        health.check(settings, rendering.revision, lambda: False)
    elif is_running:
        _import(n8n, rendering)
        print("n8n loads them when it starts. Restart it, then run this again to check them.")
        return _NEEDS_RESTART
    else:
        _import(n8n, rendering)
        _check_in_own_n8n(n8n, settings, rendering.revision)
    print(f"The workflows answer, and n8n can read {', '.join(settings.repositories)}.")
    _print_addresses(settings)
    if not is_running:
        print("Now run `n8n start`.")
    return 0


def _import(n8n: str, rendering: Rendering) -> None:
    print(f"Importing {counted(len(rendering.workflows), 'workflow')}.", flush=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rendering.write_to(folder)
        _call(n8n, "import:credentials", f"--input={folder / 'credentials.json'}")
        _call(n8n, "import:workflow", f"--input={folder / 'workflows.json'}")
    for workflow in rendering.workflows:
        _call(n8n, "publish:workflow", f"--id={workflow['id']}")
        print(f"Published {workflow['name']}.", flush=True)


def _check_in_own_n8n(n8n: str, settings: Settings, revision: str) -> None:
    print("Starting n8n for a moment, to check them.", flush=True)
    deadline = time.monotonic() + _SECONDS
    with _started(n8n, "start") as (process, log):

        def is_starting() -> bool:
            if process.poll() is not None:
                raise EnvironmentFault(f"n8n did not start:\n{tail(_read(log))}")
            return time.monotonic() < deadline

        health.check(settings, revision, is_starting)


def _print_addresses(settings: Settings) -> None:
    base = f"{settings.public_url or settings.n8n_url}/webhook"
    is_given = given_secret("webhook_secret")
    secret = "AGENT_WEBHOOK_SECRET" if is_given else f"in {agent_home() / 'webhook_secret'}"
    print(f"The forge's pull request webhook (JSON): {base}/ratchet-run")
    print(f"Its push webhooks, if you want them: {base}/ratchet-threads and {base}/ratchet-observe")
    print(f"Their secret: {secret}")
    if settings.slack_channel:
        print(f"Slack's interactivity URL: {base}/ratchet-slack")


def _call(n8n: str, *args: str) -> None:
    with _started(n8n, *args) as (process, log):
        try:
            status = process.wait(_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise EnvironmentFault(f"n8n {args[0]} took over {_SECONDS} s.") from error
        output = _read(log)
    if status or "An error occurred" in output or "Error updating database" in output:
        raise EnvironmentFault(f"n8n {args[0]} failed:\n{tail(output)}")


@contextmanager
def _started(n8n: str, *args: str) -> Iterator[tuple[subprocess.Popen[bytes], IO[bytes]]]:
    # To a file: n8n's commands can spin for ever on a pipe.
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                [n8n, *args], stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
            )
        except OSError as error:
            raise EnvironmentFault(
                f"Cannot run {n8n}: {error.strerror}. Install n8n, or pass --n8n."
            ) from error
        try:
            yield process, log
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # It starts a task runner of its own.
            process.wait()


def _read(log: IO[bytes]) -> str:
    log.seek(0)
    return log.read().decode(errors="replace")
