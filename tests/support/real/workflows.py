"""Installs some of the workflows, which is much quicker than all of them."""

import os
import subprocess
from dataclasses import replace
from unittest.mock import patch

from ratchet.settings.load import load_settings
from ratchet_cli.workflows.render import render
from tests.support.real import components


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
