"""systemd user units that start the services and n8n at boot, as this shell would."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ratchet.settings.load import Settings, agent_home
from ratchet_cli.setup.files import save_private
from ratchet_cli.workflows.programs import WITHOUT_CALL_OUTS

AGENT_UP = (sys.executable, "-P", "-m", "ratchet_cli", "up")
_OF_N8N = ("N8N_", "DB_", "EXECUTIONS_", "QUEUE_", "NODE_", "WEBHOOK_URL", "GENERIC_TIMEZONE")
_OF_SERVICES = {f"AGENT_{name.upper()}" for name in Settings.model_fields}
_UNIT = """# Written by `agent setup`. Make your own changes with `systemctl --user edit`.
[Unit]
Description={description}

[Service]
ExecStart={command}
{environment}
Restart=on-failure
RestartSec=5

[Install]
WantedBy=default.target
"""


def save_units(n8n: str | None) -> list[Path]:
    """With no n8n on this machine, only the services' own."""
    path = {"PATH": os.environ.get("PATH", os.defpath)}
    ours = {name: value for name, value in os.environ.items() if name in _OF_SERVICES}
    ours |= {"AGENT_HOME": str(agent_home())}
    units = [_save("ratchet", "Ratchet's services", AGENT_UP, path | ours)]
    if n8n:
        its = {name: value for name, value in os.environ.items() if name.startswith(_OF_N8N)}
        env = path | WITHOUT_CALL_OUTS | its
        units.append(_save("ratchet-n8n", "n8n, for Ratchet", (n8n, "start"), env))
    return units


def _save(name: str, description: str, command: Sequence[str], env: Mapping[str, str]) -> Path:
    file = agent_home() / "systemd" / f"{name}.service"
    text = _UNIT.format(
        description=description,
        command=" ".join(map(_quoted, command)),
        environment="\n".join(f"Environment={_quoted(f'{key}={env[key]}')}" for key in sorted(env)),
    )
    save_private(file, text)
    return file


def _quoted(text: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"}
    return f'"{text.translate(str.maketrans(escapes))}"'
