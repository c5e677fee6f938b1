"""Puts the workflows and their credentials into n8n, under fixed ids."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ratchet.settings.load import Settings
from ratchet.text import counted
from ratchet_cli.workflows import health
from ratchet_cli.workflows.programs import SECONDS, call_n8n, started_n8n
from ratchet_cli.workflows.render import PUBLISHER, Rendering

NEEDS_RESTART = 1


def import_beside(n8n: str, rendering: Rendering) -> None:
    """Into an n8n that is running. A second one cannot start, so this is the slow way."""
    with _imported(n8n, rendering):
        for workflow in rendering.workflows:
            call_n8n(n8n, "publish:workflow", f"--id={workflow['id']}")
            print(f"Published {workflow['name']}.", flush=True)


@contextmanager
def own_n8n(n8n: str, settings: Settings, rendering: Rendering) -> Iterator[None]:
    """Imports, and runs an n8n whose workflows are published and answer."""
    with _imported(n8n, rendering) as folder:
        print("Starting n8n for a moment, to publish and check them.", flush=True)
        deadline = time.monotonic() + SECONDS
        hooks = filter(None, (os.environ.get("EXTERNAL_HOOK_FILES"), str(folder / PUBLISHER)))
        with started_n8n(n8n, "start", EXTERNAL_HOOK_FILES=":".join(hooks)) as running:

            def is_starting() -> bool:
                running.require_alive()
                return time.monotonic() < deadline

            health.check(settings, rendering.revision, is_starting)
            yield


@contextmanager
def _imported(n8n: str, rendering: Rendering) -> Iterator[Path]:
    print(f"Importing {counted(len(rendering.workflows), 'workflow')}.", flush=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rendering.write_to(folder)
        call_n8n(n8n, "import:credentials", f"--input={folder / 'credentials.json'}")
        call_n8n(n8n, "import:workflow", f"--input={folder / 'workflows.json'}")
        yield folder
