"""Installs some of the workflows, which is much quicker than all of them."""

import os
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import httpx

from ratchet.settings.load import load_settings
from ratchet_cli.workflows.render import render
from tests.support import slack
from tests.support.real import components
from tests.support.real.stack import TOKEN
from tests.support.repository import AGENT
from tests.support.waiting import free_ports

_STARTED_BY = {"ratchetLearning": "ratchet-learn", "ratchetPractice": "ratchet-practice"}


def install_only(ids, folder, env, n8n_env, every_seconds=None):
    """As `agent workflows` renders them, but perhaps with their schedules cut short."""
    with patch.dict(os.environ, env, clear=True):
        rendering = render(load_settings())
    workflows = [workflow for workflow in rendering.workflows if workflow["id"] in ids]
    for node in (node for workflow in workflows for node in workflow["nodes"]):
        if every_seconds and node["type"].endswith("scheduleTrigger"):
            interval = {"field": "seconds", "secondsInterval": every_seconds}
            node["parameters"]["rule"]["interval"] = [interval]
    replace(rendering, workflows=workflows).write_to(folder)
    for command in (
        ["import:credentials", f"--input={folder / 'credentials.json'}"],
        ["import:workflow", f"--input={folder / 'workflows.json'}"],
        *(["publish:workflow", f"--id={name}"] for name in ids),
    ):
        with (folder / "import.log").open("a") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "timeout": 600}
            subprocess.run([components.N8N, *command], env=n8n_env, check=True, **options)


@contextmanager
def standing(ids, folder, chat, settings):
    """`agent up`, and n8n with these workflows. Gives a client of n8n's webhooks."""
    port = free_ports(8, below=30_000)
    env = (
        os.environ
        | settings
        | {
            "AGENT_PORT": str(port + 2),
            "AGENT_N8N_URL": f"http://127.0.0.1:{port}",
            "AGENT_TOKEN": TOKEN,
            "AGENT_FORGE_API_URL": chat.url,
            "AGENT_FORGE_TOKEN": "never-used",
            "AGENT_REPOSITORIES": "team/shop",
            "AGENT_SLACK_API_URL": chat.url,
            "AGENT_SLACK_TOKEN": chat.token,
            "AGENT_SLACK_CHANNEL": slack.CHANNEL,
            "AGENT_SLACK_APPROVERS": slack.APPROVER,
            "AGENT_SLACK_SIGNING_SECRET": slack.SIGNING_SECRET,
        }
    )
    n8n_env = {"HOME": str(folder), **components.n8n_environment(folder / "n8n", port)}
    install_only(["ratchetRequest", *ids], folder, env, n8n_env)
    hooks, headers = f"{env['AGENT_N8N_URL']}/webhook", {"Authorization": f"Bearer {TOKEN}"}
    paths = [_STARTED_BY[name] for name in ids]
    with (
        httpx.Client(base_url=hooks, headers=headers, timeout=300) as http,
        components.server(
            [AGENT, "up"],
            folder / "up.log",
            lambda: http.get(f"http://127.0.0.1:{port + 2}/healthz"),
            env=env,
        ),
        components.server(
            [components.N8N, "start"],
            folder / "n8n.log",
            lambda: all(httpx.post(f"{hooks}/{path}").status_code == 403 for path in paths),
            env=n8n_env,
        ),
    ):
        yield http
