"""`agent workflows`: puts the workflows and their credentials into n8n, under fixed ids."""

from pathlib import Path
from typing import Annotated

from ratchet.errors import InputError
from ratchet.service.credentials import credential, given_secret
from ratchet.settings.load import Settings, agent_home, load_settings
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import N8n, option
from ratchet_cli.workflows import health
from ratchet_cli.workflows.install import NEEDS_RESTART, import_beside, own_n8n
from ratchet_cli.workflows.render import render


@command
def workflows(
    n8n: N8n = "n8n",
    export: Annotated[
        Path | None, option("Only write the files, for an n8n elsewhere to import.", "DIR")
    ] = None,
    only_check: Annotated[
        bool, option("Only check that the workflows answer.", None, "--check")
    ] = False,
    wait: Annotated[int, option("How long to wait for `agent up`. Default: 60.", "SECONDS")] = 60,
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
    health.require_services(settings, wait)
    is_running = health.is_n8n_running(settings)
    if only_check or health.poll(settings).get("revision") == rendering.revision:
        health.check(settings, rendering.revision, lambda: False)
    elif is_running:
        import_beside(n8n, rendering)
        print("n8n loads them when it starts. Restart it, then run this again to check them.")
        return NEEDS_RESTART
    else:
        with own_n8n(n8n, settings, rendering):
            pass
    print(f"The workflows answer, and n8n can read {', '.join(settings.repositories)}.")
    _print_addresses(settings)
    if not is_running:
        print("Now run `n8n start`.")
    return 0


def _print_addresses(settings: Settings) -> None:
    base = f"{settings.public_url or settings.n8n_url}/webhook"
    is_given = given_secret("webhook_secret")
    secret = "AGENT_WEBHOOK_SECRET" if is_given else f"in {agent_home() / 'webhook_secret'}"
    print(f"The forge's pull request webhook (JSON): {base}/ratchet-run")
    print(f"Its push webhooks, if you want them: {base}/ratchet-threads and {base}/ratchet-observe")
    print(f"Their secret: {secret}")
    if settings.slack_channel:
        print(f"Slack's interactivity URL: {base}/ratchet-slack")
