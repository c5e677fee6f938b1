"""`agent setup`: from the tokens to a path that is seen to work."""

import os
import shlex
import shutil
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import typer

from ratchet.errors import InputError
from ratchet.redaction import redact
from ratchet.service.credentials import credential
from ratchet.settings.load import Settings, agent_home, load_settings
from ratchet.text import printable
from ratchet_cli.host.services import slack_signing_secret
from ratchet_cli.setup.files import save_secrets, save_settings
from ratchet_cli.setup.forge import Repository
from ratchet_cli.setup.trial import try_everything
from ratchet_cli.setup.units import AGENT_UP, save_units
from ratchet_cli.setup.webhooks import move_webhooks
from ratchet_cli.terminal.exits import BY_FAULT, command
from ratchet_cli.terminal.options import Models, N8n, given, option
from ratchet_cli.workflows import health
from ratchet_cli.workflows.install import NEEDS_RESTART, import_beside, own_n8n
from ratchet_cli.workflows.programs import SECONDS, find_n8n, started
from ratchet_cli.workflows.render import render

_EXAMPLE_URL = "https://n8n.example.com"


@command
def setup(
    repositories: Annotated[
        list[str] | None, typer.Argument(help="Repositories to add.", metavar="[OWNER/NAME]...")
    ] = None,
    forge_api_url: Annotated[str | None, option("GitHub's or Gitea's API.", "URL")] = None,
    public_url: Annotated[str | None, option("Where the forge reaches n8n.", "URL")] = None,
    github_app_id: Annotated[str | None, option("Act as this GitHub App.", "ID")] = None,
    slack_channel: Annotated[str | None, option("The channel for results.", "ID")] = None,
    slack_approvers: Annotated[str | None, option("The members who may approve.", "A,B")] = None,
    models: Models = None,
    n8n: N8n = "n8n",
    no_files: Annotated[
        bool, option("Save nothing, as in a container.", None, "--no-files")
    ] = False,
) -> int:
    former = load_settings()
    flags: dict[str, Any] = given(
        repositories=_with_added(former.repositories, repositories),
        forge_api_url=forge_api_url,
        public_url=public_url,
        github_app_id=github_app_id,
        slack_channel=slack_channel,
        slack_approvers=slack_approvers,
        models=models,
    )
    if no_files and flags:
        raise InputError("With --no-files, give the settings as variables and not as flags.")
    settings = _settings(flags, former)
    rendering = render(settings)
    remotes = _readable_repositories(settings)
    are_running = bool(settings.dispatch_url) or health.is_dispatch_running(settings)
    is_n8n_running = health.is_n8n_running(settings)
    program = None if is_n8n_running and not shutil.which(n8n) else find_n8n(n8n)

    credential("webhook_secret")
    has_changed, units = False, []
    if not no_files:
        slack_signing_secret(settings)
        has_changed = any([save_settings(settings, flags), save_secrets()])
        units = save_units(program)
        print(f"The settings and the tokens are in {agent_home()}.", flush=True)
    if former.public_url and settings.public_url and former.public_url != settings.public_url:
        for remote in remotes:
            move_webhooks(remote, former.public_url, settings.public_url)

    with ExitStack() as stack:
        if not are_running:
            print("Starting the services for a moment.", flush=True)
            services = stack.enter_context(started("agent up", AGENT_UP, os.environ))
            health.require_services(settings, SECONDS, services.require_alive)
        health.require_services(settings, 60)
        stale = ["`agent up`"] if are_running and has_changed else []
        if is_n8n_running and health.poll(settings).get("revision") != rendering.revision:
            import_beside(n8n, rendering)
            stale.append("n8n")
        if stale:
            print(f"Restart {' and '.join(stale)} to take up the changes, then run `agent setup`.")
            return NEEDS_RESTART
        if is_n8n_running:
            health.check(settings, rendering.revision, lambda: False)
        else:
            stack.enter_context(own_n8n(n8n, settings, rendering))
        has_failed = False
        for finding in try_everything(settings, remotes):
            line = f"{finding.state:<7}{finding.name:<10}{finding.detail}"
            print(printable(redact(line)), flush=True)
            has_failed |= finding.state == "FAILED"

    _print_slack_manifest(settings)
    if has_failed:
        print("\nMend what failed, then run `agent setup` again.")
        return BY_FAULT["environment"]
    _print_start(units, {"`agent up`": are_running, "`n8n start`": is_n8n_running})
    return 0


def _with_added(known: tuple[str, ...], added: list[str] | None) -> list[str] | None:
    if not added:
        return None
    names: dict[str, str] = {}
    for name in (*known, *added):
        names.setdefault(name.lower(), name)
    return list(names.values())


def _settings(flags: dict[str, Any], former: Settings) -> Settings:
    settings = load_settings(flags)
    for name in flags:
        variable = f"AGENT_{name.upper()}"
        if os.environ.get(variable) and getattr(settings, name) != getattr(former, name):
            raise InputError(f"{variable} would overrule the new value of {name}. Unset it.")
    if not (settings.forge_api_url and settings.repositories):
        raise InputError(
            "Name a repository and its forge, as in "
            "`agent setup team/shop --forge-api-url https://api.github.com`."
        )
    return settings


def _readable_repositories(settings: Settings) -> list[Repository]:
    """Before anything is saved, so that a slip does not replace what worked."""
    repositories = [Repository.of(name, settings) for name in settings.repositories]
    for repository in repositories:
        if repository.details.get("empty"):
            raise InputError(f"{repository.name} is empty. Push a first commit.")
    return repositories


def _print_slack_manifest(settings: Settings) -> None:
    if not settings.public_url:
        return
    if settings.slack_channel:
        print(f"\nSlack's interactivity URL: {settings.public_url}/webhook/ratchet-slack")
        return
    manifest = (files("ratchet_cli.setup") / "slack-app.yaml").read_text()
    print("\nTo add Slack, create an app from this manifest:\n")
    print(manifest.replace(_EXAMPLE_URL, settings.public_url), end="")


def _print_start(units: list[Path], running: dict[str, bool]) -> None:
    stopped = [name for name, is_running in running.items() if not is_running]
    print(f"\nIt works. Now run {' and '.join(stopped)}." if stopped else "\nIt works.")
    if units:
        print("To have systemd run them instead, now and after each reboot:")
        print(f"  systemctl --user enable --now {shlex.join(map(str, units))}")
        print("  loginctl enable-linger")
